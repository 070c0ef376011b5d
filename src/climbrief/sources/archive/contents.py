"""The fields and runs in a file, by its attributes, the labels along its axes and the source's `file_name`."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import PurePath

import numpy as np

from climbrief.errors import InputError
from climbrief.facts.headings import means
from climbrief.facts.scenarios import HISTORIES, SCENARIOS
from climbrief.facts.variables import VARIABLES, variable_called
from climbrief.sources.archive.names import (
    DOMAIN,
    FIXED_FIELDS,
    MEMBER,
    Name,
    downscaled,
    experiment_of,
    plain_variable,
)
from climbrief.sources.netcdf.files import opened
from climbrief.sources.netcdf.time_axis import time_of, timed_fields
from climbrief.sources.netcdf.variables import Dataset, Layer, Variable

_SPELLINGS = {
    "model": ("cmip6_source_id", "source_id", "model_id", "rcm_model"),
    "driver": ("driving_source_id", "driving_model_id", "gcm_model"),
    "scenario": ("experiment_id", "driving_experiment_id"),
    "member": ("variant_label", "driving_variant_label", "driving_model_ensemble_member", "gcm_variant"),
    "rerun": ("version_realization", "rcm_version_id", "rcm_variant"),
    "domain": ("domain_id", "CORDEX_domain"),
}
"""What attributes and coordinates call each label of a run."""

Labels = dict[str, str]
"""By the keys of `_SPELLINGS`."""


def labels_by_attributes(dataset: Dataset, named_member: str) -> Labels:
    labels = {role: dataset.text(*names) for role, names in _SPELLINGS.items()}
    indices = [dataset.text(index) for index in ("realization", "initialization_method", "physics_version")]
    # CMIP5's indices give a whole label only if all three are there.
    if not labels["member"] and indices[0] and (not named_member or (all(indices) and "f" not in named_member)):
        labels["member"] = "r{}i{}p{}".format(*(index.removesuffix(".0") or 1 for index in indices))
    return labels | {"member": labels["member"] or named_member, "scenario": experiment_of(labels["scenario"])}


def names_in(path: str, given: Labels) -> list[Name]:
    """A name for each field and run of a file. Empty if it is unreadable, or does not say which run it is.

    `given` is what the source's `file_name` says, which wins over the attributes.
    """
    words = re.split(r"[_.]", PurePath(path).name)
    try:
        with opened(path) as dataset:
            names = list(_names(dataset, words, given))
    except InputError:
        return []
    is_known = all((name.model and name.experiment) or name.variable in ("", *FIXED_FIELDS) for name in names)
    return (names or [Name("", "", "", "")]) if is_known else []


def _names(dataset: Dataset, words: list[str], given: Labels) -> Iterator[Name]:
    def word(shape: str) -> str:
        return next((each for each in words if re.fullmatch(shape, each)), "")

    table, brand = dataset.text("table_id", "frequency"), dataset.text("branding_suffix")
    table, region = re.sub(r"^Table (\w+).*", r"\1", table), dataset.text("region") if brand else ""
    said = labels_by_attributes(dataset, word(MEMBER))
    said["domain"] = said["domain"] or word(DOMAIN)
    # A scenario that was merged onto its history has the history's attributes.
    named = [each for each in map(experiment_of, words) if each in SCENARIOS]
    if said["scenario"] in ("", *HISTORIES) and len(named) == 1:
        said["scenario"] = named[0]
    said["scenario"] = said["scenario"] or word("|".join(HISTORIES))
    timed = timed_fields(dataset)
    for stored in filter(dataset.get, dict.fromkeys([*(timed or [dataset.text("variable_id")]), *FIXED_FIELDS])):
        axes = _run_axes(dataset, field) if stored in timed and (field := dataset.get(stored)) else {}
        # Collections of runs, and files that a user has named, keep to no one's names for variables.
        usual = variable_called(stored) if axes or given else None
        plain = usual if usual in VARIABLES and usual != "sea_level" and not dataset.get(usual) else stored
        for layer, parts in enumerate(product(*axes.values())):
            own = {role: label for part in parts for role, label in part.items()}
            # Models that were stacked keep the attributes of the first.
            stale = ("model", "driver", "member", "rerun") if own.keys() & {"model", "driver"} else ()
            labels = said | dict.fromkeys(stale, "") | ({"driver": ""} if "model" in given else {}) | given | own
            name = Name(
                plain_variable(plain, table, brand, region),
                labels["model"] or labels["driver"],
                experiment_of(labels["scenario"]),
                labels["member"] or "r1i1p1f1",
                table,
                dataset.text("grid_label"),
                stored=stored,
                layer=layer if axes else None,
            )
            is_regional = labels["model"] and (labels["driver"] or labels["domain"])
            yield downscaled(name, labels["driver"], labels["domain"], labels["rerun"]) if is_regional else name


def _run_axes(dataset: Dataset, field: Variable) -> dict[str, list[Labels]]:
    """The dimensions along which a field holds several runs, and the labels at each position."""
    axes, time = {}, time_of(dataset, field).name
    for dimension, size in zip(field.dimensions, field.shape, strict=True):
        found: dict[str, list[str]] = {}
        for name in (*(name for names in _SPELLINGS.values() for name in names), *dataset.names()):
            if (role := _role(name)) and (labels := dataset.get(name)) and labels.dimensions[:1] == (dimension,):
                found.setdefault(role, list(labels.texts()))
        if not found and _role(dimension) == "member":
            found["member"] = [str(position + 1) for position in range(size)]
        if found and dimension != time:
            axes[dimension] = [_parted({role: found[role][at] for role in found}) for at in range(size)]
    return axes


def _role(name: str) -> str | None:
    usual = (role for role in ("model", "scenario", "member") if means(name, role))
    spelt = (role for role, names in _SPELLINGS.items() if name in names)
    return next(spelt, next(usual, "member" if name in ("ensemble", "ens", "number") else None))


def _parted(labels: Labels) -> Labels:
    """A member's label may be a bare number, or start with its model."""
    member = labels.get("member", "")
    if found := re.fullmatch(rf"(.+)[_. ]({MEMBER})", member):
        return ({} if "driver" in labels else {"model": found[1]}) | labels | {"member": found[2]}
    return labels | {"member": f"r{float(member):.0f}"} if re.fullmatch(r"\d+(\.0)?", member) else labels


def main_variable(dataset: Dataset, name: Name) -> Variable:
    """The field of one run."""
    # CMIP7 stores tasmax and tasmin as tas.
    is_branded = dataset.text("branding_suffix") or re.match(r"[^_]+_tm(ax|in)\w*-", PurePath(dataset.path).name)
    wanted = name.stored or name.variable
    field = dataset.get(wanted) or (dataset.get(re.sub("(max|min)$", "", wanted)) if is_branded else None)
    if not field:
        raise InputError(f"it holds no variable '{wanted}'. Check its name.")
    if name.layer is not None:
        axes = _run_axes(dataset, field)
        positions = np.unravel_index(name.layer, [len(labels) for labels in axes.values()])
        for dimension, position in zip(axes, positions, strict=True):
            field = Layer(field, dimension, int(position))
    return field
