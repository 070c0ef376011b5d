# Regional series to ensemble.nc.

from climbrief.config.study import Assembly


def source_facts(wildcards):
    study = STUDIES[wildcards.study]
    return {
        "corrected": getattr(study.source, "corrected", False),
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
    script:
        "../../scripts/assemble.py"
