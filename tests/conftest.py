from contextlib import ExitStack, closing

import pytest
from rigs import Certificates, FakeSerial, Mosquitto
from station import Station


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
