import pytest
from emulator import made_up

from climbrief.sea_level.emulator.gathering import gather
from climbrief.sea_level.emulator.training import train_emulator


@pytest.fixture(scope="session")
def gathered():
    return gather(made_up.ensemble(), made_up.drivers())


@pytest.fixture(scope="session")
def trained(gathered):
    return train_emulator(gathered.training, made_up.TINY, made_up.BASELINE)
