"""Where the Snakefile, its scripts, the templates and the manual are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel carries them inside the package; a checkout has them at its root.
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline").is_dir() else PACKAGE.parents[1]
SNAKEFILE = PIPELINE / "Snakefile"
TEMPLATES = PIPELINE / "templates"
MANUAL = PIPELINE / "docs"
EXAMPLES = PIPELINE / "config/examples"
# Relative: the user's under the working directory, the demo under PIPELINE.
CONFIG = Path("config/config.yaml")
