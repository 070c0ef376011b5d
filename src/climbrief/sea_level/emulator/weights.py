"""The trained emulator as a NetCDF file of plain arrays, with a format number."""

from dataclasses import dataclass

import equinox as eqx
import jax
import numpy as np
import pandas as pd
import xarray as xr

from climbrief.config.emulator import Training
from climbrief.errors import InputError
from climbrief.sea_level.emulator.fitting import Fit, Scales
from climbrief.sea_level.emulator.network import Transformer
from climbrief.sea_level.emulator.skill import Trial
from climbrief.storage.files import StrPath, atomic

FORMAT_VERSION = 1
_FORMAT = "climbrief_emulator_format"
_LINEAR = {
    "coefficients": ("model", "network", "term"),
    "covariance": ("model", "term", "other_term"),
    "regression": ("model", "regression_term"),
    "autocovariance": ("model", "lag"),
}
_SCALES = {"means": ("driver",), "cells": ("cell",), "level": ()}


@dataclass(frozen=True)
class Trained:
    fit: Fit
    """On every scenario."""
    record: pd.DataFrame
    """A row for each `Trial` of the fits that left one scenario out."""
    training: Training


def _named_arrays(network: Transformer) -> dict[str, jax.Array]:
    leaves = jax.tree.leaves_with_path(eqx.filter(network, eqx.is_array))
    return {f"network_{jax.tree_util.keystr(path, simple=True, separator='_')}": array for path, array in leaves}


def save(trained: Trained, target: StrPath) -> None:
    fit = trained.fit
    file = xr.Dataset(coords={"model": fit.models}, attrs={_FORMAT: FORMAT_VERSION, **trained.training.model_dump()})
    for name, dimensions in _LINEAR.items():
        file[name] = dimensions, getattr(fit, name)
    for name, dimensions in _SCALES.items():
        file[f"scale_{name}"] = dimensions, getattr(fit.scales, name)
    networks = [_named_arrays(network) for network in fit.networks]
    for name, array in networks[0].items():
        axes = [f"{name}_axis_{axis}" for axis in range(array.ndim)]
        file[name] = ("network", *axes), np.array([network[name] for network in networks])
    for name in Trial._fields:
        file[f"trial_{name}"] = "trial", trained.record[name].tolist()
    with atomic(target) as partial:
        file.to_netcdf(partial, engine="netcdf4")


def load(path: StrPath) -> Trained:
    try:
        file = xr.load_dataset(path, engine="netcdf4")
    except OSError:
        raise InputError(f"'{path}' cannot be read as emulator weights. Delete it to train again.") from None
    if (found := file.attrs.get(_FORMAT, "none")) != FORMAT_VERSION:
        raise InputError(
            f"'{path}' has the weights format {found}, and this climbrief reads format {FORMAT_VERSION}. "
            "Upgrade climbrief, or delete the file to train again."
        )
    training = Training(**{name: int(file.attrs[name]) for name in Training.model_fields})
    channels = file.sizes["driver"] + file.sizes["cell"]
    blank = Transformer(channels, file.sizes["model"], training.width, jax.random.key(0))
    arrays, structure = eqx.partition(blank, eqx.is_array)
    networks = [
        jax.tree.unflatten(jax.tree.structure(arrays), [file[name].values[number] for name in _named_arrays(blank)])
        for number in range(training.networks)
    ]
    fit = Fit(
        file["model"].values.tolist(),
        Scales(**{name: file[f"scale_{name}"].values for name in _SCALES}),
        [eqx.combine(network, structure) for network in networks],
        **{name: file[name].values for name in _LINEAR},
    )
    return Trained(fit, pd.DataFrame({name: file[f"trial_{name}"].values.tolist() for name in Trial._fields}), training)
