"""One running driftd, as its commands and optional parts see it."""

from __future__ import annotations

import time
from collections.abc import Callable

from agent.daemon.connections import Connections
from agent.daemon.privacy import make_private
from agent.settings.places import state_folder
from agent.settings.schema import Settings
from agent.state.restoring import restore
from agent.state.store import Store


class Node:
    def __init__(self, settings: Settings, wake: Callable[[], None]) -> None:
        self.settings = settings
        self.journal = restore(Store(state_folder(settings)), settings, time.time(), wake)
        make_private(state_folder(settings))
        self.pipeline = self.journal.pipeline
        self.connections = Connections(settings.agent.node, self.journal.suffix, self.pipeline)
