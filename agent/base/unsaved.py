"""What has changed since the last commit, and so must go into the next."""

from __future__ import annotations

from typing import Any


class Notes(dict[str, Any]):
    """Small JSON documents that survive a restart. Replace a document; never change it in place."""

    changed = False

    def keep(self, name: str, document: Any) -> None:
        self[name] = document
        self.changed = True


class Unsaved:
    def __init__(self) -> None:
        self.devices: set[str] = set()
        self.notes = Notes()
