from climbrief.sources.synthetic.recipe import Recipe
from climbrief.sources.synthetic.writing import write_synthetic
from climbrief.workflow.jobs import explained

with explained(snakemake):
    write_synthetic(Recipe.model_validate(snakemake.params.settings), **snakemake.output)
