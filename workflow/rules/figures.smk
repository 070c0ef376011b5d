# The tables to the figures.

from climbrief.report.figures.look import TABLES_DRAWN, Look


def tables_drawn(wildcards):
    return {name: f"results/{wildcards.study}/tables/{name}.csv" for name in TABLES_DRAWN}


rule figures:
    input:
        unpack(tables_drawn),
        observed=rules.observe.output.account,
    output:
        report(
            directory("results/{study}/figures"),
            patterns=["{figure}.svg"],
            caption="../report/figures.rst",
            category="{study}",
            subcategory="Figures",
            labels={"figure": "{figure}"},
        ),
    log:
        f"{LOGS}/{{study}}/figures.log",
    params:
        look=lambda wildcards: Look.of(STUDIES[wildcards.study]).model_dump(mode="json"),
    script:
        "../../scripts/figures.py"
