"""Settings for the made-up archive."""

from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from climbrief.config.base import OneOrMore, ScenarioName, Settings, change_in
from climbrief.errors import suggest
from climbrief.facts.scenarios import SCENARIOS


class Synthetic(Settings):
    """A seeded archive with a known truth."""

    seed: int = Field(default=0, ge=0)
    """The same seed gives the same archive."""
    models: int = Field(default=12, ge=1, le=200)
    """How many fictional models."""
    members: int = Field(default=1, ge=1, le=100)
    """Members of each model."""
    components: bool = False
    """Sea level only: also write ice, land water and land motion, so that the study gives total rise."""
    step: Annotated[float, change_in("m")] = Field(default=0.0, ge=-1, le=1)
    """Sea level only: a fault of this many metres in the first model's `zostoga`, for the pipeline to mend."""
    step_year: int = Field(default=2015, ge=1951, le=2100)
    """The first year that has the step."""
    pattern: bool = False
    """Sea level only: also write `tas`, with a spatial pattern that moves sea level but not the global mean."""
    drivers_only: OneOrMore[ScenarioName] = []
    """Sea level only: scenarios that get `tas` but no sea level, for the emulator to fill in."""

    @field_validator("drivers_only")
    @classmethod
    def _known_scenarios(cls, names: list[str]) -> list[str]:
        for name in names:
            if name not in SCENARIOS:
                raise ValueError(f"'{name}' is not a known scenario. {suggest(name, SCENARIOS)}")
        return names


class SyntheticSource(Settings):
    """Fictional models, for trying the pipeline or testing a method."""

    synthetic: Annotated[Synthetic, BeforeValidator(lambda given: {} if given is True else given)]
    """Write an archive and matching observations, then read them like any others."""
