# climbrief run --slurm, or: snakemake --profile workflow/profiles/slurm
executor: slurm
jobs: 100
local-cores: 1
retries: 2
latency-wait: 60

# sacct reports a cancelled job in words that the executor does not know, and it would wait for ever.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10

# For rules that do not size themselves. Compressed inputs grow manyfold in memory.
default-resources:
  mem_mb: attempt * (1000 + 50 * input.size_mb)
  runtime: attempt * (10 + input.size_mb // 10)
