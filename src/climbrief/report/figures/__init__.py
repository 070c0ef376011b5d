"""Results and findings to figures. `writing.write_figures` is the way in; the words are in `templates/figures/`."""
