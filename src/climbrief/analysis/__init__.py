"""An ensemble to its results, by calling `stats`."""

from climbrief.analysis.evidence import Evidence
from climbrief.analysis.study import study_results, study_tables

__all__ = ["Evidence", "study_results", "study_tables"]
