"""The one reader of tables, however they were saved, and of the series in tables and NetCDF.

    from climbrief.sources.tabular.table import read

    table = read(path)
    names = table.text(table.require("scenario"))
    values = table.numbers(table.require("value"))

`table` makes a table from a file's `cells`, by its `header` and `grid`. `holders` opens a table (`clock`, `columns`)
or NetCDF (`netcdf`), and gives its series. Faults are raised as `InputError`.
"""
