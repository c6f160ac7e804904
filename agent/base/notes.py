"""Small things that must survive a restart, such as the owner's mutes."""

from __future__ import annotations

from typing import Any


class Notes(dict[str, Any]):
    """JSON documents by name, saved with the next commit. Replace a document; never change it in place."""

    changed = False

    def keep(self, name: str, document: Any) -> None:
        self[name] = document
        self.changed = True
