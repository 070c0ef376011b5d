# Quantiles of the terms that ocean models leave out, to one tidy table.


def components_file(wildcards):
    """The study's own, or else the synthetic one."""
    return files_of(STUDIES[wildcards.study].components) or f"{WORK}/{wildcards.study}/synthetic/components.csv"


def components_study(wildcards):
    study = STUDIES[wildcards.study]
    records = [Path(product.path).name for product in study.observations]
    return {"synthetic": study.components is None, "records": records, "is_global": study.is_global}


rule read_components:
    input:
        components_file,
    output:
        f"{WORK}/{{study}}/components.json",
    log:
        f"{LOGS}/{{study}}/read_components.log",
    localrule: True
    params:
        study=components_study,
    script:
        "../../scripts/read_components.py"
