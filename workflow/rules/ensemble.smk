# Regional series to ensemble.nc.

from climbrief.config.study import Assembly


def source_facts(wildcards):
    study = STUDIES[wildcards.study]
    return {
        "synthetic": study.synthetic,
        "emulated": [name for name in study.scenarios or [] if name in study.emulated_scenarios],
    }


rule assemble:
    input:
        lambda wildcards: readings(wildcards.study),
    output:
        ensemble="results/{study}/ensemble.nc",
        ledger=f"{WORK}/{{study}}/ledger.json",
    log:
        f"{LOGS}/{{study}}/assemble.log",
    group:
        "ensemble"
    params:
        settings=settings(Assembly),
        source=source_facts,
        corrected=lambda wildcards: getattr(STUDIES[wildcards.study].source, "corrected", False),
    script:
        "../../scripts/assemble.py"
