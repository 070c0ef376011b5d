"""The geometry of grids and regions: where each cell is, how large, and how much of it a region holds."""
