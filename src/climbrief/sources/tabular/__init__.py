"""The one reader of tables, however they were saved, and of the series in tables and NetCDF.

    from climbrief.sources.tabular.table import read

    table = read(path)
    names = table.text(table.require("scenario"))
    values = table.numbers(table.require("value"))

`cells`, `numbers`, `dates` and `table` turn a file into a table. `holders` opens a table (`columns`) or NetCDF
(`netcdf`), and gives its series. Faults are raised as `InputError`.
"""
