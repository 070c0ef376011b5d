from pathlib import Path

from climbrief.config.brief import Presentation
from climbrief.report.findings.audit import Credits
from climbrief.report.findings.summary import Findings, Summary
from climbrief.report.publishing import write_briefs
from climbrief.workflow.jobs import explained

with explained(snakemake):
    chosen = Presentation.model_validate(snakemake.params.presentation)
    findings = Findings.model_validate_json(Path(snakemake.input.findings).read_bytes())
    credits = Credits.model_validate_json(Path(snakemake.input.provenance).read_bytes())
    write_briefs(Summary.issuing(findings, chosen.title, credits), snakemake.input.figures, chosen, snakemake.output)
