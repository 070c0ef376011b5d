"""Which numbers stand for no value, and which cannot be one."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from climbrief.common.arrays import Floats, Mask

HUGE = 1e19
_ROWS_OF_NINES = ["-" + "9" * count for count in range(2, 11)] + ["9" * count for count in range(3, 11)]
USUAL_CODES = np.array(
    [-1000, *(float(nines + end) for nines in _ROWS_OF_NINES for end in ("", "00", ".9", ".99", ".999", ".9999"))]
)
"""These may be true values too, so each is a code only where it lies outside what the values could be."""


def declared_codes(missing: Iterable[str]) -> Floats:
    """The numbers among the `missing` setting, which may hold words too."""
    codes = []
    for code in missing:
        with suppress(ValueError):
            codes.append(float(code.replace(",", ".").replace("−", "-")))
    return np.array(codes)


@dataclass(frozen=True)
class Limits:
    """What values mean, in the unit and the packing that they are stored in."""

    codes: Floats = field(default_factory=lambda: np.empty(0))
    valid: tuple[float, float] = (-HUGE, HUGE)
    """A value outside this is missing, as is one of the `codes`."""
    lowest: float = -np.inf
    highest: float = np.inf
    """A value outside these is impossible."""
    round_off: float = 0
    """How far below `lowest` a value is raised to it, and not taken for impossible."""

    def present(self, values: NDArray[Any]) -> Mask:
        found: Mask = (values >= self.valid[0]) & (values <= self.valid[1])
        for code in self._codes_between(values.min(where=found, initial=0), values.max(where=found, initial=0)):
            found &= values.astype(code.dtype, copy=False) != code
        return found

    def unless_stale(self, values: NDArray[Any]) -> "Limits":
        """Tools convert or unpack values and keep their valid range, which then holds none of them."""
        return self if self.present(values).any() else replace(self, valid=(-HUGE, HUGE))

    def impossible(self, values: NDArray[Any]) -> Mask:
        return np.asarray((values < self.lowest - self.round_off) | (values > self.highest))

    def sound(self, least: np.number[Any], most: np.number[Any]) -> bool:
        """Whether all values between these are present and possible."""
        inside = max(self.lowest, self.valid[0]) <= least and most <= min(self.highest, self.valid[1])
        return bool(inside) and not self._codes_between(least, most).size

    def _codes_between(self, least: np.number[Any], most: np.number[Any]) -> NDArray[Any]:
        # A code may have been through single precision, in the values or in the attribute that declares it.
        kind = np.float32 if least.dtype.kind == "f" else np.float64
        codes = self._ordered_codes.astype(kind)
        return codes[codes.searchsorted(kind(least)) : codes.searchsorted(kind(most), "right")]

    @cached_property
    def _ordered_codes(self) -> Floats:
        return np.sort(self.codes[np.abs(self.codes) < HUGE])


def without_codes(values: Floats, missing: Iterable[str] = ()) -> Floats:
    """NaN for fill values, for the declared codes, and for the usual ones that lie outside the other values.

    >>> without_codes(np.array([-120.0, -99.0, 40.0, -9999.0]))
    array([-120.,  -99.,   40.,   nan])
    """
    values = np.where(Limits(declared_codes(missing)).present(values), values, np.nan)
    others = values[Limits(USUAL_CODES).present(values)]
    if others.size:
        margin = np.ptp(others) / 10
        return np.where((values < others.min() - margin) | (values > others.max() + margin), np.nan, values)
    return values + np.nan
