"""How far the headline has moved since an earlier brief, and why.

The earlier headline is rebuilt from its stored runs and observations, by today's method and settings. Today's
observations are swapped in, and then today's runs. What is left of the whole move is `other`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from climbrief.analysis.evidence import Evidence
from climbrief.analysis.headline import headline_at
from climbrief.analysis.issued import BY_HORIZON, BY_LEVEL, REGIONAL, RUNS, WORLD, Issued, ranges_in
from climbrief.analysis.study import plain_arithmetic, study_inputs
from climbrief.analysis.warming import Pooled, Windows
from climbrief.config.previous import REMEDY, Particulars
from climbrief.config.study import Statistics
from climbrief.ensemble.ledger import Ledger
from climbrief.errors import InputError, concerning
from climbrief.facts.units import between
from climbrief.results.changes import Cases, Comparison
from climbrief.results.study import Results, listed
from climbrief.stats.calibration import RANGE
from climbrief.storage.files import StrPath

Files = Sequence[Mapping[str, Any]]
"""As the `inputs` of provenance.json."""
Headlines = dict[str, pd.DataFrame]
_LABELS = {"changes": BY_HORIZON, "warming_changes": BY_LEVEL}
_ROLES = ("runs", "observations", "global_temperature", "global_observations")
# Of the largest value. Tables keep nine figures.
_ROUNDING = 1e-7


def since_previous(
    results: Results,
    evidence: Evidence,
    settings: Statistics,
    ledgers: Mapping[str, StrPath],
    *,
    folder: StrPath,
    particulars: Mapping[str, Any],
) -> Results:
    """`with_changes`, from what the rule `analyse` is given."""
    files = [
        {"role": role, **file._asdict()}
        for role in _ROLES
        if role in ledgers
        for file in Ledger.model_validate_json(Path(ledgers[role]).read_bytes()).inputs
    ]
    with concerning("previous"):
        return with_changes(results, evidence, settings, Issued.read(Path(folder)), Particulars(**particulars), files)


@plain_arithmetic()
def with_changes(
    results: Results, evidence: Evidence, settings: Statistics, issued: Issued, particulars: Particulars, files: Files
) -> Results:
    """`results` are those of `evidence` and `settings`. `particulars` and `files` are today's too."""
    earlier = issued.provenance.particulars
    particulars.check_same_as(earlier, issued.folder)
    _check_unit(issued, evidence)
    then = issued.beside(evidence, settings.baseline, in_percent=settings.quantity.in_percent)
    _check_place(issued, particulars, then.anomaly, evidence.anomaly)
    swap = _Swap.between(then, evidence, issued, files, same_choice=particulars.chosen == earlier.chosen)

    projections = results.table("projections")
    before = {"changes": issued.projections, "warming_changes": issued.warming_levels}
    now = {"changes": projections, "warming_changes": results.table("warming_levels")}
    # As the table has them, so that the same headline has moved by nothing at all.
    now = {name: ranges_in(now[name], by).map(lambda value: float(f"{value:.9g}")) for name, by in _LABELS.items()}
    shared = {name: table[table.index.isin(before[name].index)] for name, table in now.items()}
    horizons = [each for each in results.horizons if each.label in _cases(shared).horizons]
    asked = {"horizons": horizons, "warming_levels": list(_cases(shared).levels), "planning": None}
    try:
        if (settings.baseline is None and earlier.baseline) or not then.anomaly.count():
            raise InputError("the earlier runs cannot be measured from today's baseline.")
        moves, obstacle = swap.moves(settings.model_copy(update=asked), shared), ""
    except InputError as fault:
        moves, obstacle = {}, str(fault)

    tables = {name: _table(before[name], table, moves.get(name)) for name, table in shared.items() if len(table)}
    if "changes" in tables:
        tables["changes"] = tables["changes"].merge(projections[[*BY_HORIZON, "emulated"]])
    unlike = {"baseline": "baseline", "terms": "is_total", "coverage": "coverage"}
    comparison = Comparison(
        date=issued.provenance.date,
        baseline=earlier.baseline,
        coverage=earlier.coverage,
        unlike=tuple(name for name, key in unlike.items() if getattr(earlier, key) != getattr(particulars, key)),
        only_earlier=_lacking(_cases(before), _cases(now)),
        only_now=_lacking(_cases(now), _cases(before)),
        obstacle=obstacle,
        **swap.account(),
    )
    arrays = {name: listed(table) for name, table in tables.items()}
    return replace(results, arrays={**results.arrays, **arrays}, comparison=comparison)


@dataclass(frozen=True)
class _Swap:
    """Earlier evidence and today's, for the scenarios that both have: which are studied is a setting.

    Data from the same files are no news, even if today's software reads them a little differently.
    """

    then: Evidence
    now: Evidence
    new_runs: bool
    new_records: tuple[str, ...]
    """The fields of the observations that differ."""

    @classmethod
    def between(cls, then: Evidence, now: Evidence, issued: Issued, files: Files, *, same_choice: bool) -> "_Swap":
        def same_files(role: str) -> bool:
            known = _identities(issued.provenance.inputs, role)
            return bool(known) and None not in known and known == _identities(files, role)

        def same_record(name: str, role: str) -> bool:
            one, other = getattr(then, name), getattr(now, name)
            return _alike(one, other) or (same_files(role) and _spans(one) == _spans(other))

        scenarios = set(then.scenarios) & set(now.scenarios)
        then, now = _under(then, scenarios), _under(now, scenarios)
        same_runs = _alike(then.anomaly, now.anomaly) or (
            same_files("runs") and (same_choice or _alike(_held(then.anomaly), _held(now.anomaly)))
        )
        # A network that is trained again on the same runs is no new model.
        same_runs &= _alike(_held(then.emulated, "member"), _held(now.emulated, "member"))
        if now.global_temperature is not None:
            same_runs &= _alike(then.global_temperature, now.global_temperature) or (
                issued.evidence.global_temperature is None or same_files("global_temperature")
            )
        regional = () if same_record("products", "observations") else REGIONAL
        world = () if same_record("global_observed", "global_observations") else WORLD
        return cls(then, now, not same_runs, (*regional, *world))

    @cached_property
    def readjusted(self) -> bool:
        return self.now.is_adjusted and "products" in self.new_records

    def moves(self, settings: Statistics, shared: Headlines) -> dict[str, dict[str, pd.DataFrame]]:
        """By table and cause."""
        nothing = {name: 0 * table for name, table in shared.items()}
        observations = models = nothing
        if (self.new_runs or self.new_records) and (settings.horizons or settings.warming_levels):
            # The same runs, adjusted to new observations, have moved because of those.
            runs = RUNS if self.new_runs or self.readjusted else ()
            last = _headlines(self.now, settings)
            middle = _headlines(self._with_earlier(runs), settings) if self.new_runs else last
            first = _headlines(self._with_earlier((*runs, *self.new_records)), settings) if self.new_records else middle
            observations = {name: nothing[name] + (middle[name] - first[name]) for name in last}
            models = {name: nothing[name] + (last[name] - middle[name]) for name in last}
        return {name: {"observations": observations[name], "models": models[name]} for name in observations}

    def account(self) -> dict[str, Any]:
        then, now = ({str(name) for name in each.anomaly["model"].values} for each in (self.then, self.now))
        return {
            "new_observations": bool(self.new_records),
            "observed_until": (self._last_observed(self.then), self._last_observed(self.now)),
            "new_runs": self.new_runs,
            "models_added": tuple(sorted(now - then)) if self.new_runs else (),
            "models_dropped": tuple(sorted(then - now)) if self.new_runs else (),
            "readjusted": self.readjusted and self.new_runs,
        }

    def _with_earlier(self, fields: Iterable[str]) -> Evidence:
        return replace(self.now, **{name: getattr(self.then, name) for name in fields})

    def _last_observed(self, evidence: Evidence) -> int | None:
        """Of the records that differ."""
        records = [getattr(evidence, name) for name in ("products", *WORLD) if name in self.new_records]
        return max((last for record in records for _, last in _spans(record)), default=None)


def _headlines(evidence: Evidence, settings: Statistics) -> Headlines:
    inputs, found = study_inputs(evidence, settings), {}
    if horizons := settings.horizons:
        found["changes"] = headline_at(inputs, horizons)
    if settings.warming_levels:
        pooled = Pooled.of(inputs, Windows.of(inputs))
        found["warming_changes"] = pooled.by_level(pooled.ranges())
    return {name: each[list(RANGE)].to_dataframe(_LABELS[name])[list(RANGE)] for name, each in found.items()}


def _table(before: pd.DataFrame, now: pd.DataFrame, moves: Mapping[str, pd.DataFrame] | None) -> pd.DataFrame:
    before = before.reindex(now.index)
    total, unknown = now - before, np.nan * now
    observations, models = (
        moves[cause].reindex(now.index) if moves else unknown for cause in ("observations", "models")
    )
    causes = {"observations": observations, "models": models, "other": total - observations - models}
    causes["total"] = total.join(before.add_prefix("earlier_"))
    rows = [table.assign(cause=cause).reset_index() for cause, table in causes.items()]
    return pd.concat(rows).sort_index(kind="stable").reset_index(drop=True)


def _cases(headlines: Headlines) -> Cases:
    horizons, scenarios = (tuple(headlines["changes"].index.unique(name)) for name in BY_HORIZON)
    return Cases(horizons, scenarios, tuple(map(float, headlines["warming_changes"].index)))


def _lacking(one: Cases, other: Cases) -> Cases:
    pairs = zip(vars(one).values(), vars(other).values(), strict=True)
    return Cases(*(tuple(label for label in own if label not in others) for own, others in pairs))


def _check_unit(issued: Issued, today: Evidence) -> None:
    then, now = (each.anomaly.attrs.get("units") or "1" for each in (issued.evidence, today))
    if (between(then, now) or (0, 0))[0] != 1:
        raise InputError(f"'{issued.folder}' is in another unit: '{then}', where this study has '{now}'. {REMEDY}")


def _check_place(issued: Issued, particulars: Particulars, then: xr.DataArray, now: xr.DataArray) -> None:
    """A series does not say where it is of. If it is named or picked otherwise, one run at least must be as it was."""
    earlier = issued.provenance.particulars
    apart = abs(then - now).reduce(np.fmax.reduce, "year", initial=np.nan)
    if (apart <= 0.01 * now.std()).any():
        return
    if particulars.may_be_elsewhere(earlier):
        raise InputError(
            f"'{issued.folder}' is of another region: {earlier.where}, where this study has {particulars.where}, and "
            f"no run is as it was. {REMEDY} If it is the same region, keep its earlier name."
        )
    if apart.count() and earlier.picked and particulars.picked and earlier.picked != particulars.picked:
        raise InputError(
            f"'{issued.folder}' is of another series: {earlier.picked}, where this study's source has "
            f"{particulars.picked}, and no run is as it was. {REMEDY}"
        )


def _under(evidence: Evidence, scenarios: set[str]) -> Evidence:
    def chosen(runs: xr.DataArray | None) -> xr.DataArray | None:
        return None if runs is None else runs.isel(scenario=runs.get_index("scenario").isin(scenarios))

    if not evidence.anomaly.get_index("scenario").isin(scenarios).any():
        return evidence
    parts: dict[str, Any] = {name: chosen(getattr(evidence, name)) for name in RUNS}
    parts["anomaly"] = parts["anomaly"].dropna("model", how="all")
    for name in ("baseline", "emulated"):
        parts[name] = parts[name] if parts[name] is not None and parts[name].count() else None
    return replace(evidence, **parts)


def _identities(files: Files, role: str) -> set[tuple[str, str] | None]:
    """None for a file that has nothing to know it by."""
    marks = [(file["sha256"] or file["tracking_id"], file["version"]) for file in files if file["role"] == role]
    return {(mark, version) if mark else None for mark, version in marks}


def _alike(one: xr.DataArray | None, other: xr.DataArray | None) -> bool:
    if one is None or other is None:
        return one is other
    one, other = xr.align(one, other.transpose(*one.dims), join="outer")
    return bool(np.allclose(one, other, rtol=0, atol=_ROUNDING * float(abs(other).max().fillna(0)), equal_nan=True))


def _held(runs: xr.DataArray | None, *pooled: str) -> xr.DataArray | None:
    """1 for each run that there is."""
    return None if runs is None else runs.notnull().any(["year", *pooled]).where(lambda held: held).astype(float)


def _spans(record: xr.DataArray | None) -> list[tuple[int, int]]:
    """The first and the last year of each product."""
    if record is None:
        return []
    years = record["year"].values
    held = np.atleast_2d(record.transpose(..., "year").notnull())
    return sorted((int(years[row].min()), int(years[row].max())) for row in held if row.any())
