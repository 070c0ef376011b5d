"""The one set of rules for every file, whether it holds maps, series or a table, and runs or a record.

In order: `stamps` places each step (with `calendars`), `missing` masks, `values` converts and applies physical limits,
`joining` makes one series of several files and months of days, and `years` forms the years, through the `screen`.
"""
