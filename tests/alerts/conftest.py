import pytest

from tests.alerts.field import Controller, Farm


@pytest.fixture
def farm(site):
    with Farm(site) as watched:
        yield watched


@pytest.fixture
def controller():
    with Controller() as listening:
        yield listening
