"""A NetCDF file and its variables, whichever library reads them, and what their attributes make of their values."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from climbrief.errors import InputError
from climbrief.sources.rules.missing import HUGE, Limits, declared_codes

_DEFAULT_FILLS = {"i1": -127, "i2": -32767, "u2": 65535, "i4": -2147483647, "u4": 4294967295}


class Described(ABC):
    @abstractmethod
    def attribute(self, name: str) -> Any:
        """Text, an array or a number. None if absent."""

    def text(self, *names: str) -> str:
        """The first of these attributes that is there, or nothing."""
        for name in names:
            value = self.attribute(name)
            if isinstance(value, np.ndarray):
                value = value.flat[0] if value.size else None
            if value is not None:
                return _text(value)
        return ""

    def numbers(self, name: str) -> list[float]:
        value = self.attribute(name)
        if value is not None and np.asarray(value).dtype.kind in "SUO":
            return list(declared_codes(re.findall(r"[-+]?\.?\d[\d.]*(?:[eE][-+]?\d+)?", self.text(name))))
        return [] if value is None else np.asarray(value).astype(np.float64).ravel().tolist()


class Variable(Described):
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    @abstractmethod
    def dimensions(self) -> tuple[str, ...]: ...

    @abstractmethod
    def raw(self) -> NDArray[Any]:
        """All the values as they are stored."""

    @cached_property
    def kind(self) -> np.dtype[Any]:
        """That of the stored numbers. Classic files have only signed integers, and mark those meant otherwise."""
        meant = {"true": "u", "false": "i"}.get(self.text("_Unsigned").lower()) if self.dtype.kind in "iu" else None
        return np.dtype(f"{meant or self.dtype.kind}{self.dtype.itemsize}")

    @cached_property
    def packing(self) -> tuple[float, float]:
        """Scale and offset."""
        scale, offset = (self.attribute(name) for name in ("scale_factor", "add_offset"))
        return 1.0 if scale is None else self.numbers("scale_factor")[0], 0.0 if offset is None else self.numbers(
            "add_offset"
        )[0]

    def packed(self, values: Iterable[float]) -> NDArray[np.float64]:
        return (np.array(list(values), np.float64) - self.packing[1]) / self.packing[0]

    def limits(self, missing: Iterable[str] = ()) -> Limits:
        """Which stored numbers stand for none. A user's code may be as it is stored, or as other tools show it."""

        def stored(name: str) -> list[float]:
            given = self.attribute(name)
            if given is not None and np.asarray(given).dtype == self.dtype.newbyteorder("="):
                return list(map(float, np.ravel(given).view(self.kind)))
            return self.numbers(name)

        def valid(name: str) -> list[float]:
            # CF wants these packed, but some files give them in the type and the unit of the unpacked values.
            unpacked = self.kind.kind != "f" and np.asarray(self.attribute(name)).dtype.kind == "f"
            return self.packed(self.numbers(name)).tolist() if unpacked else stored(name)

        declared = declared_codes(missing)
        fills = stored("_FillValue") or [_DEFAULT_FILLS.get(self.kind.str[1:], np.nan)]
        shown = self.packed(declared) if self.kind.kind == "f" else self.packed(declared).round()
        ends = sorted(valid("valid_range")) or [-HUGE, HUGE]
        lowest, highest = max([-HUGE, ends[0], *valid("valid_min")]), min([HUGE, ends[-1], *valid("valid_max")])
        return Limits(np.array([*fills, *stored("missing_value"), *declared, *shown]), (lowest, highest))

    def values(self, limits: Limits) -> NDArray[np.float64]:
        """All of them, unpacked, with NaN for missing ones."""
        stored = self.raw().astype(self.kind, copy=False)
        values = stored.astype(np.float64, copy=False)
        values[~limits.unless_stale(stored).present(stored)] = np.nan
        values *= self.packing[0]
        values += self.packing[1]
        return values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float64]:
        """For coordinates and fixed fields, whose valid range is often stale: tools shift longitudes and keep it."""
        return self.values(Limits(self.limits().codes))

    def texts(self) -> NDArray[np.object_]:
        """As labels."""
        if self.dtype.kind in "fiu":
            return np.array([f"{value:.12g}" for value in np.ravel(self)], dtype=object)
        cells = self.raw()
        if cells.dtype == "S1" and cells.ndim:
            cells = np.ascontiguousarray(cells).view(f"S{cells.shape[-1]}")
        return np.array([_text(cell) for cell in cells.ravel()], dtype=object)


def _text(value: object) -> str:
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip("\0 ")


class Layer(Variable):
    """A variable at one position along a dimension, such as one model of several; or at the first with a value."""

    def __init__(self, whole: Variable, dimension: str, *positions: int) -> None:
        self.whole, self.axis, self.positions = whole, whole.dimensions.index(dimension), list(positions)
        self.name, self.dtype = whole.name, whole.dtype
        self.shape = whole.shape[: self.axis] + whole.shape[self.axis + 1 :]

    def attribute(self, name: str) -> Any:
        return self.whole.attribute(name)

    @property
    def dimensions(self) -> tuple[str, ...]:
        return self.whole.dimensions[: self.axis] + self.whole.dimensions[self.axis + 1 :]

    def first_present(self, layers: list[NDArray[Any]]) -> NDArray[Any]:
        values, limits = layers[0], self.limits()
        for layer in layers[1:]:
            values = np.where(limits.present(values.astype(self.kind)), values, layer)
        return values

    def raw(self) -> NDArray[Any]:
        return self.first_present(list(np.moveaxis(self.whole.raw(), self.axis, 0)[self.positions]))


def final_values(dataset: "Dataset", variable: Variable) -> Variable:
    """ERA5 keeps its preliminary months under another `expver` than the final ones, which have the lowest."""
    if "expver" not in variable.dimensions or not (versions := dataset.get("expver")):
        return variable
    return Layer(variable, "expver", *np.argsort(versions.texts()).tolist())


class Dataset(Described):
    path: str

    @abstractmethod
    def names(self) -> list[str]: ...

    @abstractmethod
    def get(self, name: str) -> Variable | None: ...

    def __getitem__(self, name: str) -> Variable:
        if not (found := self.get(name)):
            raise InputError(f"it holds no variable '{name}'.")
        return found
