"""Sterodynamic sea level for scenarios that have only the drivers. Needs the `emulator` extra."""

import os

# XLA splits its sums by the number of cores, so the weights would depend on it. It reads this at its first computation.
os.environ["PJRT_NPROC"] = "1"
