import pytest

from climbrief.facts.families import family_of


@pytest.mark.parametrize(
    "relatives",
    [
        ["ACCESS.ESM1.5", "access_cm2", "UKESM1-0-LL", "MOHC_HadGEM3-GC31-LL", "KACE-1-0-G", "CSIRO ACCESS1-0"],
        ["CanESM5-p1", "CanESM5-CanOE", "CanESM2"],
        ["inmcm4", "INM-CM5-0"],
        ["CMCC-CM2-SR5", "CESM2-WACCM", "NorESM2-LM", "bcc-csm1-1-m"],
        ["CMCC-CM", "CMCC-CMS", "MPI-ESM1-2-HR", "AWI-CM-1-1-MR", "AWI-ESM-1-1-LR"],
        ["CESM2", "FGOALS-g3", "FGOALS-f3-L", "CAS-ESM2-0", "CMCC-CESM"],
    ],
)
def test_relatives_share_a_family_however_spelt(relatives):
    assert len({family_of(model) for model in relatives}) == 1


@pytest.mark.parametrize(
    ("model", "relative"),
    [
        ("AWI-ESM3-4-2-veg-HR", "EC-Earth3"),  # OpenIFS
        ("ARTS-ESM-L", "INM-CM4-8"),  # INM-AM6
        ("UKCM2-0-LL", "HadGEM3-GC31-LL"),  # the Unified Model
        ("KACE-2-0-G", "HadGEM3-GC31-LL"),
        ("ICON-XPP-1-1", "ICON-ESM-LR"),  # ICON-A
        ("IITM-ESMv3-LR", "IITM-ESM"),  # GFS
        ("KIOST-ESM2", "GFDL-ESM4"),  # AM4
        ("CanESM6-0-MR", "CanESM5"),  # CanAM
    ],
)
def test_a_cmip7_model_is_with_those_that_share_its_atmosphere(model, relative):
    assert family_of(model) == family_of(relative) != model


def test_an_institute_is_not_a_family():
    assert family_of("AWI-ESM3-4-2-veg-HR") != family_of("AWI-ESM-1-1-LR")
    assert family_of("CMCC-CM") != family_of("CMCC-CM2-SR5")
    assert family_of("CSIRO-Mk3-6-0") != family_of("CSIRO_ACCESS-ESM1-5")


@pytest.mark.parametrize("model", ["Canary", "Accessory-2", "MCM-UA-1-0", "模型"])
def test_an_unknown_model_is_its_own_family(model):
    assert family_of(model) == model


def test_the_users_table_wins_and_is_as_tolerant():
    extra = {"noresm2.lm": "Nordic", "Fjord-1": "nordic", "Mine": "hadam", "Yours": "Mine"}
    assert family_of("NorESM2-LM", extra) == family_of("FJORD_1", extra) != family_of("NorESM2-MM", extra)
    assert family_of("Mine", extra) == family_of("Yours", extra) == family_of("UKESM1-0-LL")
