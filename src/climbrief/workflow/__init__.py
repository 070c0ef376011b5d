"""What the Snakefile and its jobs need, so that results are never stale, mixed or lost."""
