"""NetCDF, of maps or of series: opening `files`, their `variables` and `time_axis`, and reading `chunks` quickly."""

import os

# Cluster file systems deny locks, and the library reads this as it loads.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")
