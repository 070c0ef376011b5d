"""Why the range is wide."""

import math
from typing import Literal, Self

from climbrief.report.findings.base import Finding, Future, Results
from climbrief.report.findings.outlook import Outlook
from climbrief.report.findings.sea_level import SeaLevelTerms


class Share(Finding):
    horizon: str
    source: str
    variance: float
    share: float
    share_lower: float | None
    share_upper: float | None

    @property
    def is_imprecise(self) -> bool:
        """Whether its interval is wide enough to show in whole per cent."""
        return (self.share_upper or 0) - (self.share_lower or 0) >= 0.01

    def rivals(self, largest: "Share") -> bool:
        """Without intervals, nothing shows that two shares differ."""
        return self.share_upper is None or largest.share_lower is None or self.share_upper >= largest.share_lower


class Partition(Finding):
    """The sources of variance at one horizon."""

    horizon: str
    shares: dict[str, Share]
    """By source, the largest first."""
    leaders: list[str]
    """The largest source, and each whose interval overlaps its own."""
    dominant: str | None
    """The only leader, if there is just one."""
    has_intervals: bool
    natural_sd: float | None
    """The square root of the internal variance."""

    @classmethod
    def of(cls, shares: list[Share]) -> Self:
        largest, *others = ranked = sorted(shares, key=lambda each: -each.share)
        leaders = [largest.source] + [each.source for each in others if each.rivals(largest)]
        return cls(
            horizon=largest.horizon,
            shares={each.source: each for each in ranked},
            leaders=leaders,
            dominant=largest.source if len(leaders) == 1 else None,
            has_intervals=all(each.share_lower is not None for each in shares),
            natural_sd=next((math.sqrt(each.variance) for each in shares if each.source == "internal"), None),
        )


class Entropy(Future):
    total: float
    aleatoric: float
    epistemic: float
    epistemic_bits: float
    epistemic_lower: float | None
    epistemic_upper: float | None
    epistemic_fraction: float | None
    model_share: float
    bin_width: float


class EntropyPart(Finding):
    horizon: str
    source: str
    nats: float
    bits: float
    share: float | None


class Uncertainty(SeaLevelTerms):
    emissions: Literal["dominate", "rival", "trail", "not_studied"]
    """At the last horizon, whether the scenarios' share is clearly the largest, may be, or clearly is not."""
    emissions_lead_from: int | None
    """The year from which the scenarios' share of a single year's variance stays the largest."""
    partitions: dict[str, Partition]
    """By horizon."""
    entropy: list[Entropy]
    entropy_split: list[EntropyPart]

    @classmethod
    def of(cls, results: Results, outlook: Outlook, terms: SeaLevelTerms) -> Self:
        partitions, every = {}, Share.each(results, "variance", having="share")
        for horizon in outlook.horizons:
            several = len(outlook.at(horizon)) > 1
            if shares := [each for each in every if each.horizon == horizon and (several or each.source != "scenario")]:
                partitions[horizon] = Partition.of(shares)
        emissions = _role_of_emissions(partitions.get(outlook.far.horizon))
        return cls(
            **dict(terms),
            emissions=emissions,
            emissions_lead_from=_lead_from(results) if emissions == "dominate" else None,
            partitions=partitions,
            entropy=Entropy.each(results, "entropy"),
            entropy_split=EntropyPart.each(results, "entropy_split"),
        )


def _role_of_emissions(partition: Partition | None) -> Literal["dominate", "rival", "trail", "not_studied"]:
    if partition is None or "scenario" not in partition.shares:
        return "not_studied"
    if partition.dominant == "scenario":
        return "dominate"
    return "rival" if "scenario" in partition.leaders else "trail"


def _lead_from(results: Results) -> int | None:
    shares = results.table("variance_by_year").pivot_table("share", "year", "source")
    leads = shares.reindex(columns=["scenario"])["scenario"] == shares.max(axis=1)
    return min(shares.index[leads[::-1].cummin()[::-1]], default=None)
