import pytest

from tests.sharing.team import Team


@pytest.fixture
def team(tmp_path, home):
    return Team(tmp_path, home)
