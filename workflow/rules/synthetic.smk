# A made-up archive, with observations and the truth behind both.

from climbrief.synthetic.recipe import Recipe


rule synthesise:
    input:
        lambda wildcards: files_of(STUDIES[wildcards.study].region),
    output:
        archive=directory(f"{WORK}/{{study}}/synthetic/archive"),
        observations=f"{WORK}/{{study}}/synthetic/observations.csv",
        components=f"{WORK}/{{study}}/synthetic/components.csv",
        truth=f"{WORK}/{{study}}/synthetic/truth.nc",
    log:
        f"{LOGS}/{{study}}/synthesise.log",
    group:
        "ensemble"
    params:
        settings=settings(Recipe),
    script:
        "../../scripts/synthesise.py"
