"""What climbrief keeps for itself under results/."""

from pathlib import Path

RESULTS = Path("results")
# Study names cannot start with a dot, so this never collides with one.
WORK = RESULTS / ".work"
REFERENCES = WORK / ".references"
"""The observed days that models are adjusted to."""
DOWNLOADS = WORK / "downloads"
CATALOGUES = WORK / ".catalogues"
"""Those that were fetched from a URL."""
LOGS = WORK / "logs"
RECEIPTS = WORK / ".receipts"
STAGES = WORK / ".stages"
"""Where jobs write, until they have succeeded."""
LINKS = WORK / ".links"
"""To inputs whose names Snakemake cannot take."""
EARLIER = WORK / ".earlier"
"""Results that had no receipts."""
