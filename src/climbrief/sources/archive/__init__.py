"""Folders of gridded model output to regional series.

`listing` and `passes` run while the Snakefile is read, and know files by name. Each job then runs `ingest` on one
model: `headers` identify its files, `choice` picks among copies, `reduction` averages each, and `rules` join them.
"""
