from contextlib import ExitStack, closing

import pytest
from station import Station


@pytest.fixture
def start(tmp_path):
    """Starts the test's `Station` under a configuration."""
    with ExitStack() as running:
        yield lambda config="", **how: running.enter_context(closing(Station(tmp_path, config, **how)))
