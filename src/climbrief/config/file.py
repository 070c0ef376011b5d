"""A whole config: its studies, what they share, and the briefs that join them."""

import re
from datetime import date as Date
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from climbrief.config.base import OneOrMore, Settings, UnknownKeys, by_usual_key, check_given_once, keys_of
from climbrief.config.brief import Paragraphs, Presentation
from climbrief.config.defaults import with_defaults
from climbrief.config.study import Study
from climbrief.errors import suggest
from climbrief.facts.units import DEGREE_DAYS

MOST_JOINED = 20
_FOLDER_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}"
_TAKEN_FROM_STUDIES = ("place", "organisation", "logo", "display_units", "paper", "likelihood_words")


class Brief(Presentation):
    """Several studies in one document. What it does not set, it takes from them where they all agree. See
    [several-studies.md](several-studies.md)."""

    studies: OneOrMore[str]
    """Their names, in the order in which they are to be read."""

    @field_validator("studies")
    @classmethod
    def _each_once(cls, names: list[str]) -> list[str]:
        if not names:
            raise ValueError("it is empty. Name the studies to join, as in [heat, rain].")
        if len(names) > MOST_JOINED:
            raise ValueError(f"it has {len(names)} studies, and the limit is {MOST_JOINED}. Make several briefs.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"'{twice[0]}' is listed twice. Keep one.")
        return names


class Config(Settings):
    """A whole config file."""

    studies: dict[str, Study] = Field(min_length=1)
    """The studies by name. Each writes `results/<name>/`."""
    defaults: dict[str, Any] = {}
    """Settings for every study. A study's own replaces the default whole, and `null` lifts it."""
    briefs: dict[str, Brief] = {}
    """Documents that join studies, by name. Each writes `results/<name>/`."""
    date: Date | None = None
    """The date on the briefs. By default that of `SOURCE_DATE_EPOCH`, or else none."""

    @model_validator(mode="wrap")
    @classmethod
    def _with_defaults(cls, given: Any, validated: Any) -> Any:
        top = by_usual_key(given)
        defaults = by_usual_key(top.get("defaults"))
        if not (defaults and isinstance(top.get("studies"), dict)):
            return validated(given)
        # An unknown one is reported once, below.
        known = {key: value for key, value in defaults.items() if key in Study.model_fields}
        studies = {name: with_defaults(study, known) for name, study in top["studies"].items()}
        return validated({key: studies if value is top["studies"] else value for key, value in given.items()})

    @field_validator("defaults", "briefs", mode="before")
    @classmethod
    def _may_be_empty(cls, given: Any) -> Any:
        return {} if given is None else given

    @field_validator("defaults")
    @classmethod
    def _are_settings_of_a_study(cls, defaults: dict[str, Any]) -> dict[str, Any]:
        if unknown := [key for key in keys_of(defaults) if key not in Study.model_fields]:
            raise UnknownKeys(unknown, Study.model_fields, "of a study")
        check_given_once(defaults)
        return defaults

    @field_validator("studies", "briefs")
    @classmethod
    def _folder_names(cls, named: dict[str, Any]) -> dict[str, Any]:
        for name in named:
            if not re.fullmatch(_FOLDER_NAME, name):
                raise ValueError(f"'{name}' cannot name a folder in results/. Use letters, digits, '-' and '_'.")
            if sum(name.lower() == other.lower() for other in named) > 1:
                raise ValueError(f"'{name}' differs from another name only by case. Rename one.")
        return named

    @model_validator(mode="after")
    def _briefs_fit_studies(self) -> Self:
        for name, brief in self.briefs.items():
            if same := [study for study in self.studies if study.lower() == name.lower()]:
                raise ValueError(f"briefs.{name}: the study '{same[0]}' writes to that folder too. Rename one.")
            for study in brief.studies:
                if study not in self.studies:
                    raise ValueError(f"briefs.{name}.studies: '{study}' is no study. {suggest(study, self.studies)}")
            units = {self.studies[study].display_units for study in brief.studies}
            if len(units) > 1 and "display_units" not in brief.model_fields_set:
                raise ValueError(f"briefs.{name}: its studies differ in 'display_units'. Set its own: metric or us.")
            unsaid = [study for study in brief.studies if self.studies[study].quantity.level_unit == DEGREE_DAYS]
            if unsaid and brief.display_units == "us":
                raise ValueError(
                    f"briefs.{name}: 'display_units' is us, but the study '{unsaid[0]}' does not say whether its "
                    "degree days are Celsius or Fahrenheit. In its 'variable.units', write 'degC days' or 'degF days'."
                )
        return self

    @property
    def folders(self) -> list[str]:
        """In results/."""
        return [*self.studies, *self.briefs]

    def brief(self, name: str) -> Brief:
        """With what it takes from its studies."""
        brief = self.briefs[name]
        studies = [self.studies[study] for study in brief.studies]
        paragraphs = _completed(brief.paragraphs, [study.paragraphs for study in studies], *Paragraphs.model_fields)
        fonts = dict.fromkeys(file for each in (brief, *studies) for file in each.fonts)
        taken = _completed(brief, studies, *_TAKEN_FROM_STUDIES)
        return brief.model_copy(
            update=taken | {"paragraphs": brief.paragraphs.model_copy(update=paragraphs), "fonts": list(fonts)}
        )


def _completed(own: Settings, others: list[Any], *settings: str) -> dict[str, Any]:
    """Of the settings that `own` leaves out, those on which the others agree."""
    values = {name: [getattr(other, name) for other in others] for name in settings if name not in own.model_fields_set}
    return {name: each[0] for name, each in values.items() if each.count(each[0]) == len(each)}
