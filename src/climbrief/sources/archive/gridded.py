"""One gridded file of observations, through the same reduction as the models."""

from pathlib import Path

from climbrief.config.archive import Region, region_settings
from climbrief.errors import InputError, suggest
from climbrief.facts.variables import Variable
from climbrief.files import StrPath
from climbrief.sources.archive.merging import Piece, merge
from climbrief.sources.archive.netcdf import Dataset, opened
from climbrief.sources.archive.reduction import reduce_file
from climbrief.sources.archive.request import Request
from climbrief.sources.archive.time_axis import read_dates, timed_fields
from climbrief.sources.archive.weights import Geography
from climbrief.sources.readings import Segment


def read_gridded(path: StrPath, *, variable_name: str | None, region: Region, least_cover: float = 0.0) -> Segment:
    """The regional mean, monthly or annual, of whichever cells have values at each step.

    Values stay in the file's own unit, which the segment names, and may be anomalies. `variable_name` may be None if
    the file has one field. A step is dropped if it has less than `least_cover` of the region's usual coverage.
    """
    file_name = Path(path).name
    try:
        with opened(str(path)) as dataset:
            name = _field_name(dataset, variable_name)
            variable = dataset.get(name)
            assert variable
            dates = read_dates(dataset, variable)
            request = Request(name, region_settings(region))
            [reduced] = reduce_file(dataset, variable, Variable("observed", name), [request], Geography())
        if isinstance(reduced, InputError):
            raise reduced
        segment = Segment(name, "observed", file_name, "")
        merge(segment, [Piece(file_name, dates, reduced)], least_cover=least_cover)
    except InputError as fault:
        raise InputError(f"'{file_name}': {fault}") from None
    return segment


def _field_name(dataset: Dataset, wanted: str | None) -> str:
    names = timed_fields(dataset)
    if not names:
        raise InputError("it has no variable with a time axis.")
    if wanted:
        if found := [name for name in names if name == wanted] or [n for n in names if n.lower() == wanted.lower()]:
            return found[0]
        raise InputError(f"it has no field '{wanted}'. {suggest(wanted, names)}")
    ranks = {name: len(variable.shape) for name in names if (variable := dataset.get(name))}
    fields = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    if len(fields) > 1:
        raise InputError(f"it has several fields. Set 'column' to one of: {', '.join(fields)}.")
    return fields[0]
