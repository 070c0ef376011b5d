from climbrief.synthetic.recipe import Recipe
from climbrief.synthetic.writing import write_synthetic
from climbrief.workflow.jobs import explained

with explained(snakemake):
    write_synthetic(Recipe.model_validate(snakemake.params.settings), **snakemake.output)
