"""What the analysis of a study found: saved once, and all that the report reads."""
