"""What a study's tables are made from, and reading it from the files of earlier stages."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from climbrief.files import StrPath
from climbrief.tables import read_table


@dataclass(frozen=True)
class Evidence:
    """Only `anomaly` is needed. All values are changes from the study's baseline."""

    anomaly: xr.DataArray
    """Over scenario, model, member and year, as in ensemble.nc."""
    products: xr.DataArray | None = None
    """Observations, over product and year."""
    errors: Mapping[str, float] = field(default_factory=dict)
    """Each product's stated standard error."""
    instruments: Mapping[str, str | None] = field(default_factory=dict)
    """What each product of sea level measures."""
    units: Mapping[str, str] = field(default_factory=dict)
    """The unit that each product was read in."""
    components: pd.DataFrame | None = None
    """The quantiles of the terms that turn sterodynamic change into total rise."""
    emulated: xr.DataArray | None = None
    """As in emulated.nc."""
    skill: pd.DataFrame | None = None
    """The emulator's, on scenarios held out."""
    runs: pd.DataFrame | None = None
    """The account of the runs so far. By default, each run in `anomaly` is used without remark."""
    notes: list[tuple[str, str]] = field(default_factory=list)
    """Topic and sentence."""


def load_evidence(files: Mapping[str, StrPath]) -> Evidence:
    """`files` are the inputs of the rule `analyse`, by name."""

    def ledger(role: str) -> Any:
        return json.loads(Path(files[role]).read_text(encoding="utf-8")) if role in files else {}

    def cube(name: str) -> xr.DataArray:
        return xr.load_dataset(files[name], engine="netcdf4")["anomaly"]

    products = read_table(files["products"]).set_index(["product", "year"])["anomaly"]
    described = ledger("observations")["products"]
    topics = {"runs": "runs", "observations": "observations", "components": "sea_level", "drivers": "emulator"}
    return Evidence(
        anomaly=cube("ensemble"),
        products=xr.DataArray(products.unstack()) if len(products) else None,
        errors={product["name"]: product["error"] for product in described},
        instruments={product["name"]: product["instrument"] for product in described},
        units={product["name"]: product["unit"] for product in described},
        components=read_table(files["terms"]) if "terms" in files else None,
        emulated=cube("emulated") if "emulated" in files else None,
        skill=read_table(files["skill"]) if "skill" in files else None,
        runs=pd.DataFrame(ledger("runs")["runs"]),
        notes=[(topic, note) for role, topic in topics.items() for note in ledger(role).get("notes", [])],
    )
