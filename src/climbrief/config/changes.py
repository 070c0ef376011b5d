"""Settings that are changes, in a unit that only the study's variable gives."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, ValidationInfo, WrapValidator, model_validator

from climbrief.config.base import Settings, as_change, changes_in, unknown_keys_in
from climbrief.config.variable import quantity_of
from climbrief.facts.units import Amount, between

_GREATEST_WARMING = 20


class Bins(Settings):
    """Fixed bins for the entropy."""

    lower: float
    """The lowest edge, as for `thresholds`."""
    upper: float
    """The highest edge."""
    count: int = Field(ge=2, le=100_000)
    """How many bins."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.lower >= self.upper:
            raise ValueError("'lower' must be below 'upper'. Swap them.")
        return self


def _threshold(given: object, info: ValidationInfo) -> float:
    # A fault in 'variable' is reported there.
    if "variable" not in info.data:
        return 0
    unit = quantity_of(info.data["variable"]).unit
    if fault := no_change_of(change := as_change(given, unit), unit, typed=str(given)):
        raise ValueError(fault)
    return change


def no_change_of(threshold: float, unit: str, typed: str = "") -> str | None:
    """Why a threshold must have been meant as a temperature, if it must."""
    if not between(unit, "K") or abs(Amount(threshold, unit).change("K")) <= _GREATEST_WARMING:
        return None
    return (
        f"{typed or f'{threshold:g}'} looks like a temperature, but a threshold is a change from the baseline, of "
        f"{_GREATEST_WARMING} K at most. Subtract the baseline's temperature, as in 'thresholds: [2 degC]'. To count "
        "the days above a temperature in daily data, use 'variable: {index: hot_days, threshold: 32 degC}'."
    )


def with_changes(*keys: str) -> WrapValidator:
    """For a group of settings in which these are in the unit of the study's changes."""

    def converted(given: object, validated: Any, info: ValidationInfo) -> object:
        if "variable" in info.data:
            return validated(changes_in(quantity_of(info.data["variable"]).unit, given, *keys))
        try:
            return validated(given)
        except ValidationError as invalid:  # With no unit, only its keys can be judged.
            raise ValidationError.from_exception_data("group", unknown_keys_in(invalid)) from None

    return WrapValidator(converted)


Threshold = Annotated[float, BeforeValidator(_threshold)]
