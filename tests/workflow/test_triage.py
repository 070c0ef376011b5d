import pytest

from climbrief.errors import InputError
from climbrief.workflow.triage import sound_part

STUDY = {"variable": "tas", "source": "atlas", "region": {"ar6": "WNA"}, "horizons": 2050}


def test_a_brief_goes_with_a_study_that_it_joins_and_not_the_other_way():
    studies = {"a": STUDY, "b": STUDY, "bad": STUDY | {"coverage": 7}}
    briefs = {"whole": {"studies": ["a", "b"]}, "part": {"studies": ["a", "bad"]}, "odd": {"studies": ["a", "z"]}}
    plan, _, aside = sound_part({"studies": studies, "briefs": briefs}, lambda plan: None)
    assert plan.config.folders == ["a", "b", "whole"]
    assert list(aside) == ["bad", "part", "odd"]
    assert "it joins 'bad'" in aside["part"][0]


@pytest.mark.parametrize("rest", [{"date": "soon"}, {"defaults": {"seed": -1}}])
def test_a_fault_of_the_whole_config_stops_all_and_hides_no_other(rest):
    with pytest.raises(InputError, match=rf"(?s)(?=.*studies.bad.coverage)(?=.*{next(iter(rest))})"):
        sound_part({"studies": {"a": STUDY, "bad": STUDY | {"coverage": 7}}} | rest, lambda plan: None)


def test_a_study_that_reads_one_at_fault_is_told_so_though_the_file_was_never_made(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    heir = {"variable": "tas", "source": {"series": "results/bad/ensemble.nc"}, "horizons": 2050}
    *_, aside = sound_part({"studies": {"a": STUDY, "bad": STUDY | {"coverage": 7}, "heir": heir}}, lambda plan: None)
    assert "the study 'bad' has a fault" in aside["heir"][0]
