"""Where the Snakefile, its scripts and the templates are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout has them at its root.
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline").is_dir() else PACKAGE.parents[1]
SNAKEFILE = PIPELINE / "Snakefile"
TEMPLATES = PIPELINE / "templates"
# Relative: the user's under the working directory, the demo under PIPELINE.
CONFIG = Path("config/config.yaml")
