"""Families of CMIP5, CMIP6 and CMIP7 models that share atmospheric code.

After the genealogy of Kuma, Bender and Jönsson (2023). Two of its trunks are cut into their branches: ARPEGE,
ECHAM and IFS; and GISS and MRI. A model is known by the stem of its name, so that new versions need no new row.
CMIP7 models are placed by the atmosphere that the WCRP's Essential Model Documentation gives them.
"""

from collections.abc import Mapping

from climbrief.common.patterns import name_parts, spelling_key
from climbrief.facts._rows import rows

_STEMS = {spelling_key(stem): row["family"] for row in rows(__file__) for stem in row["stems"].split("|")}
_FAMILIES = {spelling_key(family): family for family in _STEMS.values()}


def _listed(model: str) -> str | None:
    """The family of the longest stem that starts the name, or else a later word of it, as after an institute."""
    words = name_parts(model)
    for skipped in range(len(words)):
        if stems := list(filter("".join(words[skipped:]).startswith, _STEMS)):
            return _STEMS[max(stems, key=len)]
    return None


def family_of(model: str, extra: Mapping[str, str] | None = None) -> str:
    """A model's family, whatever the case and punctuation of its name. An unknown model is its own family.

    `extra` maps models to families and wins over the table. It may name a relative in place of the family.

    >>> family_of("ACCESS.ESM1.5"), family_of("Mine"), family_of("Mine", {"mine": "CESM2"})
    ('HadAM', 'Mine', 'CCM')
    """
    given = {spelling_key(name): family for name, family in (extra or {}).items()}
    spellings = {spelling_key(family): family for family in sorted(given.values())} | _FAMILIES
    name = given.get(spelling_key(model), model)
    # A relative may itself have been placed by `extra`.
    name = given.get(spelling_key(name), name)
    return _FAMILIES.get(spelling_key(name)) or _listed(name) or spellings.get(spelling_key(name), name)
