from climbrief.analysis import study_results
from climbrief.analysis.evidence import load_evidence
from climbrief.config.study import Statistics
from climbrief.workflow.jobs import explained

with explained(snakemake):
    settings = Statistics.model_validate(snakemake.params.settings)
    evidence = load_evidence(dict(snakemake.input.items()), is_global=snakemake.params.is_global)
    results = study_results(evidence, settings)
    results.save(snakemake.output.results)
    results.export(dict(snakemake.output.items()))
