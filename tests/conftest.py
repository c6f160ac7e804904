from contextlib import ExitStack, closing

import pytest
from link_owner import Owner
from rigs import Certificates, FakeSerial, Mosquitto
from station import Station

from drivers.broker import Broker


@pytest.fixture
def broker():
    with Mosquitto() as running:
        yield running


@pytest.fixture
def fake_serial():
    with FakeSerial() as plugged:
        yield plugged


@pytest.fixture
def certificates(tmp_path):
    return Certificates(tmp_path / "certificates")


@pytest.fixture
def start(tmp_path):
    """Starts the test's `Station` under a configuration."""
    with ExitStack() as running:
        yield lambda config="", **how: running.enter_context(closing(Station(tmp_path, config, **how)))


@pytest.fixture
def own():
    """Makes an `Owner` with a link."""
    owners = []

    def make(url, topics=("in/#",), options=None, **settings):
        owners.append(Owner(Broker(url, **settings), topics, **(options or {})))
        return owners[-1]

    yield make
    for owner in owners:
        owner.link.close()
