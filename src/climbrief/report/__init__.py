"""Results to findings, and findings to figures and briefs. The words for all of it are in `templates/`."""
