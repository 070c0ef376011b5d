"""The fictional models: their names, and the habits in which real ones differ."""

from dataclasses import dataclass
from itertools import product

from climbrief.synthetic.climate import Climate
from climbrief.synthetic.grids import GRIDS, ModelGrid
from climbrief.synthetic.recipe import Recipe

_TREES = (
    "Alder Birch Cedar Damson Elm Fir Ginkgo Hazel Ironwood Juniper Kapok Larch Maple Nutmeg Oak Pine Quince Rowan "
    "Spruce Teak"
)
_KINDS = ("", "Red", "White", "Black", "Grey", "Silver", "Golden", "Blue", "Green", "Wild")
_CALENDARS = ("noleap", "proleptic_gregorian", "360_day", "standard", "365_day")


@dataclass(frozen=True)
class Model(Climate):
    grid: ModelGrid
    calendar: str
    split_year: int | None
    """Where its scenario files are cut in two."""
    zos_holds_global_rise: bool
    step: float


def fictional_models(recipe: Recipe) -> list[Model]:
    options = recipe.options
    names = [f"{kind}{tree}-ESM" for kind, tree in product(_KINDS, _TREES.split())]
    return [
        Model(
            options.seed,
            name,
            options.pattern,
            GRIDS[position % len(GRIDS)],
            _CALENDARS[position % len(_CALENDARS)],
            split_year=2060 if position % 12 == 2 else None,
            zos_holds_global_rise=position % 2 == 0,
            step=options.step if position == 0 else 0.0,
        )
        for position, name in enumerate(names[: options.models])
    ]


def member_label(member: int) -> str:
    return f"r{member + 1}i1p1f1"
