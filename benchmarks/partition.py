"""How well and how fast the partition works: `python benchmarks/partition.py [accuracy|coverage|real|speed ...]`."""

import os
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr
from known_ensembles import BASELINE, HORIZONS, Design, bias, coverage
from locations import cells, seconds

from climbrief.config.series import SeriesSource
from climbrief.config.study import Assembly
from climbrief.ensemble.assembly import assemble
from climbrief.ensemble.cube import stack
from climbrief.facts.quantities import quantity
from climbrief.sources.regional import read_series
from climbrief.stats._arrays import Array
from climbrief.stats.dissent import outliers, split_ensemble
from climbrief.stats.entropy import entropy, entropy_split
from climbrief.stats.exceedance import exceedance
from climbrief.stats.mixture import mixture_quantiles
from climbrief.stats.response import Method, estimate_response, yearly_response
from climbrief.stats.timing import emergence_timing, parting_timing, threshold_timing
from climbrief.stats.variance import model_share, partition_variance

ACCURACY = {
    "1 member": Design(),
    "3 members": Design(members=(3,)),
    "50 members": Design(members=(50,)),
    "1 to 50 members": Design(members=(1, 1, 2, 1, 3, 1, 5, 10, 1, 50)),
    "white noise": Design(persistence=0),
    "persistence 0.8": Design(persistence=0.8),
    "fast and slow noise": Design(slow_share=0.2),
    "noise of 0.1 K": Design(noise=0.1),
    "noise of 0.7 K": Design(noise=0.7),
    "5 models": Design(n_models=5),
    "random gaps": Design(missing="random"),
    "hottest missing": Design(missing="hottest"),
    "hottest missing, additive": Design(missing="hottest", additive=True),
    "hottest missing, 0.7 K": Design(missing="hottest", noise=0.7),
}
COVERAGE = {
    "6 models": Design(n_models=6),
    "12 models": Design(n_models=12),
    "12 models, 3 members, 0.15 K": Design(n_models=12, members=(3,), noise=0.15),
    "30 models": Design(n_models=30),
    "20 models, random gaps": Design(missing="random"),
    "20 models, 0.7 K": Design(noise=0.7),
}
LARGE_ENSEMBLE = 5


def _worst(errors: Array) -> str:
    """For each source, the error at the horizon where it is largest."""
    return " ".join(f"{column[abs(column).argmax()]:+7.1%}" for column in errors.T)


def accuracy() -> None:
    print("Mean error at the worst horizon (scenario, model, internal): auto | members | smooth")
    for name, design in ACCURACY.items():
        repeats = 60 if max(design.members) > 10 else 200
        members = _worst(bias(design, repeats // 4, "members")) if max(design.members) > 1 else "needs two members"
        smooth = _worst(bias(design, repeats // 4, "smooth"))
        print(f"  {name:28}{_worst(bias(design, repeats))} | {members:>23} | {smooth}", flush=True)


def intervals() -> None:
    print("Coverage of 90% intervals, mean (least to most): shares | mutual information")
    for name, design in COVERAGE.items():
        held = (f"{each.mean():.0%} ({each.min():.0%} to {each.max():.0%})" for each in coverage(design, 300))
        print(f"  {name:30}{' | '.join(held)}", flush=True)


def large_ensembles(data: Path) -> xr.DataArray:
    """Global temperature in the models and scenarios that have five or more members."""
    files = sorted(map(str, (data / "cmip6-global-members").glob("*/*.nc")))
    layout = {"series": files, "units": "K", "member": "realisation", "file_name": "*_{model}_{scenario}_gmst.nc"}
    segments = read_series(SeriesSource.model_validate(layout), "tas")
    anomaly = xr.Dataset(stack(assemble(segments, Assembly(variable="tas")), quantity("tas")))["anomaly"]
    return anomaly.where(anomaly.sel(year=2090, drop=True).count("member") >= LARGE_ENSEMBLE).dropna("model", how="all")


def one_member_against_all(anomaly: xr.DataArray, method: Method) -> tuple[Array, Array]:
    """Estimates from one member a model, over those from the members' mean and spread.

    Returns that ratio for the partition (horizon, source), and for the median model's internal variance (horizon).
    Each model's first five members take the part in turn.
    """
    members = estimate_response(anomaly, HORIZONS, method="members", baseline=BASELINE)
    n = members["n_members"].where(members["n_members"] > 1)
    internal = members["internal"] * n / (n - 1)
    reference = partition_variance(members.assign(internal=internal, forced_error=internal / n))["variance"]
    rank = anomaly.sel(year=2090, drop=True).notnull()
    rank = rank.copy(data=rank.values.cumsum(-1) * rank.values)
    found, own = [], []
    for turn in range(1, LARGE_ENSEMBLE + 1):
        response = estimate_response(anomaly.where(rank == turn), HORIZONS, method=method, baseline=BASELINE)
        found.append(partition_variance(response)["variance"].values)
        own.append(response["internal"].values)
    by_model = np.nansum(np.mean(own, axis=0), axis=1) / np.nansum(internal.values, axis=1)
    return np.mean(found, axis=0) / reference.values, np.median(by_model, axis=-1)


def real() -> None:
    anomaly = large_ensembles(Path(os.environ["CLIMBRIEF_DATA"]))
    print(f"One member over all members, {anomaly.sizes['model']} CMIP6 models (scenario, model, internal)")
    for method in ("auto", "smooth"):
        for horizon, row, typical in zip(HORIZONS, *one_member_against_all(anomaly, method), strict=True):
            print(f"  {method:8}{horizon} {row.round(2)}, the median model's internal {typical:.2f}")


def _every_year(anomaly: xr.DataArray, method: Method) -> xr.Dataset:
    return partition_variance(yearly_response(anomaly, method=method, baseline=(1971, 2000)))


def _at_horizons(anomaly: xr.DataArray, method: Method) -> xr.Dataset:
    return partition_variance(estimate_response(anomaly, HORIZONS[2:], method=method, baseline=(1971, 2000)))


def _whole_study(anomaly: xr.DataArray) -> None:
    response = estimate_response(anomaly, [(2030, 2030), *HORIZONS], baseline=BASELINE)
    for with_interval in (partition_variance, entropy):
        with_interval(response, coverage=0.9)
    for plain in (model_share, entropy_split, outliers, split_ensemble):
        plain(response)
    exceedance(response, [1.5, 2, 3, 4])
    mixture_quantiles(response, [0.05, 0.5, 0.95])
    yearly = yearly_response(anomaly, baseline=BASELINE)
    partition_variance(yearly)
    mixture_quantiles(yearly, [0.05, 0.5, 0.95])
    threshold_timing(yearly["forced"], [1.5, 2, 3, 4], after=BASELINE[1])
    for timing in (emergence_timing, parting_timing):
        timing(yearly, after=BASELINE[1])


def speed() -> None:
    from xclim.ensembles import hawkins_sutton

    warnings.simplefilter("ignore")
    grid = cells(2500, Design(n_models=13), n_scenarios=4)
    print("CPU seconds for the partition of 4 scenarios, 13 models and 151 years, and xclim's time over that")
    for name, anomaly, repeats in [("one series", grid.isel(location=0, drop=True), 20), ("2,500 cells", grid, 3)]:
        dated = anomaly.squeeze("member").rename(year="time")
        dated["time"] = xr.date_range("1950", periods=151, freq="YS")
        theirs = seconds(partial(hawkins_sutton, dated), repeats)
        print(f"  {name}: xclim, every year {theirs:.4f}")
        for method in ("smooth", "auto"):
            for when, partition in {"every year": _every_year, "two horizons": _at_horizons}.items():
                ours = seconds(partial(partition, anomaly, method), repeats)
                print(f"    {method:7}{when:13}{ours:8.4f}{theirs / ours:6.1f}", flush=True)
    study = Design(n_models=40, members=(10,), missing="random").draw(0)[0]
    print(f"Raw statistics of 40 models, 4 scenarios, 10 members: {seconds(partial(_whole_study, study), 3):.2f} s")


def main() -> None:
    parts = {"accuracy": accuracy, "coverage": intervals, "real": real, "speed": speed}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
