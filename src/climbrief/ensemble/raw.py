"""A user's own xarray objects to an `Ensemble`, under the same rules as files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from climbrief.common.arrays import DIMENSIONS
from climbrief.common.periods import Span
from climbrief.config.study import Assembly
from climbrief.ensemble.assembly import assemble, entry
from climbrief.ensemble.cube import stack
from climbrief.ensemble.dataset import Ensemble, Product
from climbrief.ensemble.observations import as_changes
from climbrief.errors import InputError, concerning, listed
from climbrief.facts.headings import means
from climbrief.facts.quantities import quantity
from climbrief.facts.scenarios import canonical
from climbrief.results.notes import StudyNote
from climbrief.sources.rules.joining import join
from climbrief.sources.rules.stamps import Dates, decode, from_moments
from climbrief.sources.rules.values import Wanted, converted, scale_of, series_of
from climbrief.sources.rules.years import to_years
from climbrief.sources.series import Series

_PLACES = ("location", "lat", "lon")


def from_xarray(
    runs: xr.DataArray,
    *,
    variable: str | None = None,
    history: xr.DataArray | None = None,
    observed: xr.DataArray | None = None,
    baseline: Span | None = (1995, 2014),
    season: str | Sequence[int] = "annual",
    units: str | None = None,
    dims: Mapping[str, str] | None = None,
) -> Ensemble:
    """Join each run to its history, form years, and take its baseline. `Ensemble.runs` names what was left out.

    The arrays have a time axis of days, months or years. `scenario`, `model`, `member` and the record's `product` may
    be dimensions or coordinates, under their usual names or those in `dims`, such as `{"model": "source"}`. Values
    may also be by `location`, or by `lat` and `lon`; a model's year then needs all the places that the model has.
    `variable` is by default the array's name, and `units` serves arrays without that attribute.

    >>> labels = {"experiment": ["historical", "ssp245"], "source_id": ["a"], "year": [2013, 2014, 2015]}
    >>> runs = xr.DataArray([[[288.0, 288.5, np.nan]], [[np.nan, np.nan, 289.0]]], labels, name="tas")
    >>> ensemble = from_xarray(runs, baseline=(2013, 2014))
    >>> ensemble.anomaly.values.ravel().tolist(), ensemble.baseline.item()
    ([-0.25, 0.25, 0.75], 288.25)
    """
    if not (variable := variable or str(runs.name or "")):
        raise InputError("the runs have no name. Say what they are, as in variable='tas'.")
    settings = Assembly.model_validate({"variable": variable, "baseline": baseline, "season": season})
    wanted = Wanted(settings.variable, season=settings.season, changes=baseline is None)
    given = [_named(runs, dims or {}, "scenario", "model", "member")]
    if history is not None:
        past = _named(history, dims or {}, "scenario", "model", "member")
        given.append(past if "scenario" in past.coords else past.assign_coords(scenario="historical"))
    places = (
        given[0].isel({name: 0 for name in given[0].dims if name not in _PLACES}, drop=True).reset_coords(drop=True)
    )

    pieces = [piece for array in given for piece in _pieces(array, places, "scenario", "model", "member")]
    held = {labels[1]: np.zeros(places.size, bool) for labels, *_ in pieces}
    for labels, _, values, _ in pieces:
        held[labels[1]] |= np.isfinite(values).any(axis=0)
    parts: dict[tuple[str, ...], list[Series]] = {}
    for (scenario, model, member), dates, values, unit in pieces:
        if not (scenario and model):
            raise InputError("the runs do not say their model or scenario. Name it, as in dims={'model': 'source'}.")
        series = _series(dates, values[:, held[model]] if places.ndim else values[:, 0], unit or units, wanted)
        series = replace(series, scenario=canonical(scenario), model=model, member=member or "r1")
        parts.setdefault((series.scenario, model, series.member), []).append(series)
    made = assemble([join(each) for each in parts.values()], settings)

    usable = [_at_all_places(run, held[run.model]) if places.ndim else run for run in made if run.usable]
    cube = xr.Dataset(
        stack(usable, quantity(settings.variable, usable[0].unit), range(places.size * bool(places.ndim)))
    )
    cube = xr.Dataset({name: _unflattened(values, places) for name, values in cube.items()})
    ensemble = Ensemble(cube["anomaly"], baseline=cube.get("baseline"), runs=tuple(map(entry, made)))
    if observed is None:
        return ensemble
    with concerning("the observations"):
        return _observing(ensemble, _named(observed, dims or {}, "product"), places, units, wanted, settings)


def _named(array: xr.DataArray, dims: Mapping[str, str], *roles: str) -> xr.DataArray:
    """With `time` and the labels under their own names."""
    array = array.rename({own: role for role, own in dims.items() if own in {*array.dims, *array.coords}})
    for role, usual in {"time": ("time", "year"), **{role: (role,) for role in roles if role in DIMENSIONS}}.items():
        names = [str(name) for name in (*array.dims, *array.coords) if means(str(name), *usual)]
        if role not in names and names:
            array = array.rename({names[0]: role})
    if "time" not in array.dims or "time" not in array.coords:
        raise InputError(f"there is no time axis among {listed(map(str, array.dims))}. Name it: dims={{'time': ...}}.")
    known = {"time", *_PLACES}.union(*(array[role].dims for role in roles if role in {*array.dims, *array.coords}))
    array = array.squeeze([name for name, size in array.sizes.items() if size == 1 and name not in known])
    for name in set(array.dims) - known:
        raise InputError(
            f"the dimension '{name}' is none of {', '.join(roles)} and location. Say which, as in "
            f"dims={{'{roles[-1]}': '{name}'}}."
        )
    return array


def _pieces(
    array: xr.DataArray, places: xr.DataArray, *roles: str
) -> Iterator[tuple[list[str], Dates, np.ndarray, str | None]]:
    """Each series that has any value: its labels, its dates, its values by step and place, and its unit."""
    if set(array.dims) & set(_PLACES) != set(places.dims):
        raise InputError("the arrays differ in their dimensions of place. Give all of them the same.")
    dates, array = _dates(array["time"]), array.reindex(places.indexes).transpose(..., "time", *places.dims)
    outer = array.dims[: array.ndim - places.ndim - 1]
    sizes = {name: array.sizes[name] for name in outer}
    labels = [(array[role].variable if role in {*outer, *array.coords} else xr.Variable((), "")) for role in roles]
    texts = [each.set_dims(sizes).values for each in labels]  # type: ignore[no-untyped-call]
    values = np.asarray(array, float)
    for at in np.ndindex(*sizes.values()):
        if np.isfinite(own := values[at].reshape(dates.months.size, -1)).any():
            yield [str(each[at]) for each in texts], dates, own, array.attrs.get("units")


def _dates(time: xr.DataArray) -> Dates:
    if time.dtype.kind in "iuf" and "since" not in time.attrs.get("units", ""):
        return from_moments(time.values.astype(float))
    stored = xr.coders.CFDatetimeCoder().encode(xr.Variable("time", time.values, time.attrs))
    dates = decode(stored.values, stored.attrs["units"], stored.attrs.get("calendar"))
    return replace(dates, frequency=dates.frequency or "year")


def _series(dates: Dates, values: np.ndarray, unit: str | None, wanted: Wanted) -> Series:
    if values.ndim == 1:
        return series_of(dates, values, unit, None, wanted)
    scale = scale_of(unit, None, dates, float(np.nanmedian(values)), wanted)
    empty, impossible = np.isnan(values), np.asarray(scale.limits.impossible(values).any(axis=1))
    lost = {"some places have no value": empty.any(axis=1) & ~empty.all(axis=1)}
    return converted(dates, values.clip(min=scale.limits.lowest), impossible, scale, wanted, lost)


def _at_all_places(run: Series, held: np.ndarray) -> Series:
    def spread(values: np.ndarray) -> np.ndarray:
        return np.where(held, values[..., held.cumsum() - 1], np.nan)

    return replace(run, values=spread(run.values), baseline=None if run.baseline is None else spread(run.baseline))


def _unflattened(array: xr.DataArray, places: xr.DataArray) -> xr.DataArray:
    """From the numbered `location`, which is last, to the dimensions of the places."""
    other = array.isel(location=0, drop=True, missing_dims="ignore")
    values = array.values.reshape((*other.shape, *places.shape))
    return xr.DataArray(values, {**other.coords, **places.coords}, (*other.dims, *places.dims), attrs=array.attrs)


def _observing(
    ensemble: Ensemble, array: xr.DataArray, places: xr.DataArray, units: str | None, wanted: Wanted, settings: Assembly
) -> Ensemble:
    """Each place has a record of its own, with gaps of its own."""
    places = places if set(array.dims) & set(_PLACES) else xr.DataArray()
    records: dict[tuple[str, int], Series] = {}
    for (name,), dates, values, unit in _pieces(array, places, "product"):
        for at in np.flatnonzero(np.isfinite(values).any(axis=0)).tolist():
            record = to_years(join([_series(dates, values[:, at], unit or units, wanted)]), settings.season)
            if not record.usable:
                raise InputError(f"no year has every month of the season. {'; '.join(record.remarks)}.")
            records[name or "Observations", at] = as_changes(record, settings, f"'{name or 'Observations'}'")
    if not records:
        raise InputError("they have no values at the places of the runs. Label them alike.")
    names = list(dict.fromkeys(name for name, _ in records))
    years = np.unique(np.concatenate([record.years for record in records.values()]))
    values = np.full((len(names), years.size, places.size), np.nan)
    for (name, at), record in records.items():
        values[names.index(name), np.searchsorted(years, record.years), at] = record.values
    products = xr.DataArray(values, {"product": names, "year": years}, ("product", "year", "location"))
    remarks = dict.fromkeys(f"{name}: {text}." for (name, _), record in records.items() for text in record.remarks)
    return replace(
        ensemble,
        products=_unflattened(products, places),
        described={name: Product(unit=record.unit) for (name, _), record in records.items()},
        notes=tuple(StudyNote.saying("observations", text) for text in remarks),
    )
