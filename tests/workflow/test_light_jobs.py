"""An archive is read by one process a model, so what that process imports is paid for many times."""

import subprocess
import sys

IMPORTS = "import sys, climbrief.sources.archive.ingest, climbrief.workflow.jobs; print(*sys.modules)"


def test_reading_a_model_imports_no_heavy_package():
    imported = set(subprocess.check_output([sys.executable, "-c", IMPORTS], text=True).split())
    assert "numpy" in imported
    assert not imported & {"pydantic", "pandas", "xarray", "scipy", "shapely", "matplotlib"}
