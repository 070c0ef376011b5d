# Quantiles of the terms that ocean models leave out, to one tidy table.


def components_file(wildcards):
    """The study's own, or else the synthetic one."""
    return files_of(STUDIES[wildcards.study].components) or f"{WORK}/{wildcards.study}/synthetic/components.csv"


rule read_components:
    input:
        components_file,
    output:
        table=f"{WORK}/{{study}}/components.csv",
        ledger=f"{WORK}/{{study}}/components.json",
    log:
        f"{LOGS}/{{study}}/read_components.log",
    localrule: True
    params:
        synthetic=lambda wildcards: STUDIES[wildcards.study].components is None,
    script:
        "../../scripts/read_components.py"
