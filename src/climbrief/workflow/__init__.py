"""What the Snakefile and its jobs need: files located, changes seen, faults reported, inputs recorded."""
