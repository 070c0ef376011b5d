# The results to the findings and figures, and those to the briefs.

from importlib.util import find_spec

from climbrief.config.brief import Presentation
from climbrief.layout import TEMPLATES
from climbrief.report.findings.subject import Question

FORMATS = ["html", "pdf", "md"] + ["docx"] * bool(find_spec("pypandoc"))
DOCUMENTS = [f"brief.{suffix}" for suffix in FORMATS] + ["factsheet.pdf", "summary.json"]


report: "../report/workflow.rst"


def templates(*folders):
    return [TEMPLATES / "words.toml", *(file for name in folders for file in sorted((TEMPLATES / name).iterdir()))]


def published():
    joint = expand("results/{brief}/{file}", brief=BRIEFS, file=DOCUMENTS)
    return joint + expand("results/{study}/{file}", study=STUDIES, file=[*DOCUMENTS, "provenance.json"])


def report_targets():
    return [*published(), "results/index.html"]


def pictures_of(name):
    """The files of the pictures in the paragraphs of a study or a brief."""
    chosen = STUDIES.get(name) or BRIEFS[name]
    if not files_of(chosen.paragraphs):
        return []
    from climbrief.report.paragraphs import picture_files  # It loads the typesetter.

    return picture_files(chosen)


def left_by_pictures(name):
    return [] if pictures_of(name) else [f"results/{name}/pictures"]


def own_files_of(name):
    chosen = [getattr(STUDIES.get(name) or BRIEFS[name], setting) for setting in Presentation.model_fields]
    return files_of([chosen, pictures_of(name)])


def own_files(wildcards):
    return own_files_of(wildcards.study)


def reported(file, caption, label, folder="{study}"):
    """A result that `snakemake --report` shows."""
    return report(
        f"results/{folder}/{file}",
        caption=f"../report/{caption}.rst",
        category=folder,
        subcategory="Brief",
        labels={"file": label},
    )


rule findings:
    input:
        results=rules.analyse.output.results,
        map=map_files,
        fonts=lambda wildcards: files_of(STUDIES[wildcards.study].fonts),
        templates=templates("figures"),
    output:
        findings=f"{WORK}/{{study}}/findings.json",
        figures=report(
            directory("results/{study}/figures"),
            patterns=["{figure}.svg"],
            caption="../report/figures.rst",
            category="{study}",
            subcategory="Figures",
            labels={"figure": "{figure}"},
        ),
    log:
        f"{LOGS}/{{study}}/findings.log",
    group:
        "report"
    params:
        question=lambda wildcards: part(Question.of(wildcards.study, STUDIES[wildcards.study]), Question),
        display_units=lambda wildcards: STUDIES[wildcards.study].display_units,
    script:
        "../../scripts/findings.py"


rule pictures:
    input:
        own_files,
    output:
        directory("results/{study}/pictures"),
    log:
        f"{LOGS}/{{study}}/pictures.log",
    localrule: True
    params:
        presentation=settings(Presentation),
    script:
        "../../scripts/pictures.py"


rule brief:
    input:
        findings=rules.findings.output.findings,
        figures="results/{study}/figures",
        provenance=rules.provenance.output[0],
        own=own_files,
        pictures=lambda wildcards: [f"results/{wildcards.study}/pictures"] if pictures_of(wildcards.study) else [],
        templates=templates("brief", "abridged", "formats"),
    output:
        [reported(f"brief.{suffix}", "brief", f"Brief ({suffix})") for suffix in FORMATS],
        reported("factsheet.pdf", "factsheet", "Factsheet"),
        reported("summary.json", "summary", "Findings"),
    log:
        f"{LOGS}/{{study}}/brief.log",
    group:
        "report"
    params:
        presentation=settings(Presentation),
    script:
        "../../scripts/brief.py"


if "docx" not in FORMATS:

    rule docx_needs_its_extra:
        input:
            lambda wildcards: sys.exit(FAULT_PREFIX + "brief.docx " + needs_extra("docx")),
        output:
            "results/{study}/brief.docx",
        log:
            f"{LOGS}/{{study}}/docx.log",


rule index:
    input:
        linked=published(),
        templates=templates("formats"),
    output:
        "results/index.html",
    log:
        f"{LOGS}/index.log",
    localrule: True
    script:
        "../../scripts/index.py"
