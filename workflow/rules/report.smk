# The tables to the findings, and the findings and figures to the briefs.

from importlib.util import find_spec

from climbrief.config.brief import Voice
from climbrief.layout import TEMPLATES
from climbrief.report.findings.base import TABLES_READ
from climbrief.report.findings.subject import Subject

FORMATS = ["html", "pdf", "md"] + ["docx"] * bool(find_spec("pypandoc"))
PUBLISHED = [f"brief.{suffix}" for suffix in FORMATS] + ["summary.json", "provenance.json"]
PAGE_DESIGNS = sorted((TEMPLATES / "formats").iterdir())


report: "../report/workflow.rst"


include: "figures.smk"


def published():
    return expand("results/{study}/{file}", study=STUDIES, file=PUBLISHED)


def report_targets():
    return [*published(), "results/index.html"]


def tables_read(wildcards):
    names = TABLES_READ + ("emulator_skill",) * bool(STUDIES[wildcards.study].emulator)
    return [f"results/{wildcards.study}/tables/{name}.csv" for name in names]


def voice_files(wildcards):
    return files_of([getattr(STUDIES[wildcards.study], name) for name in Voice.model_fields])


def reported(file, caption, label):
    """A result that `snakemake --report` shows."""
    return report(
        f"results/{{study}}/{file}",
        caption=f"../report/{caption}.rst",
        category="{study}",
        subcategory="Brief",
        labels={"file": label},
    )


rule summary:
    input:
        tables=tables_read,
        provenance=rules.provenance.output[0],
    output:
        reported("summary.json", "summary", "Findings"),
    log:
        f"{LOGS}/{{study}}/summary.log",
    params:
        subject=lambda wildcards: part(Subject.of(wildcards.study, STUDIES[wildcards.study]), Subject),
    script:
        "../../scripts/summary.py"


rule brief:
    input:
        summary="results/{study}/summary.json",
        figures="results/{study}/figures",
        voice=voice_files,
        wording=sorted((TEMPLATES / "brief").iterdir()),
        designs=PAGE_DESIGNS,
    output:
        [reported(f"brief.{suffix}", "brief", f"Brief ({suffix})") for suffix in FORMATS],
    log:
        f"{LOGS}/{{study}}/brief.log",
    params:
        voice=settings(Voice),
    script:
        "../../scripts/brief.py"


if "docx" not in FORMATS:

    rule docx_needs_its_extra:
        input:
            lambda wildcards: sys.exit(
                f"{FAULT_PREFIX}brief.docx needs the 'docx' extra. In a copy of the project, run: pip install \".[docx]\""
            ),
        output:
            "results/{study}/brief.docx",
        log:
            f"{LOGS}/{{study}}/docx.log",


rule index:
    input:
        linked=published(),
        designs=PAGE_DESIGNS,
    output:
        "results/index.html",
    log:
        f"{LOGS}/index.log",
    localrule: True
    script:
        "../../scripts/index.py"
