# Snakemake reads this for every run.

# These two let a killed run resume with the same command. Snakemake's own lock would outlive it, so the workflow
# takes one that the system releases: see climbrief.storage.turns.
rerun-incomplete: true
nolock: true

# The jobs are alike, so solving for their best order would cost more than it saves.
scheduler: greedy
