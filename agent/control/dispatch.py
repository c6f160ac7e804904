"""Answers the commands that reach a running daemon."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agent.base.errors import UsageError
from agent.control import status
from agent.control.control_socket import Json
from agent.control.corrections import Accept, Forget, Relearn
from agent.control.labelling import Label
from agent.control.muting import Mute
from agent.control.query import Query
from agent.daemon.node import Node
from agent.settings.tables import SettingError, fill, setting

log = logging.getLogger("driftd")


@dataclass(frozen=True, kw_only=True)
class Status:
    history: list[list[str]] | None = setting(status.channel_paths, None)

    def obey(self, node: Node) -> Json:
        return status.details(node) if self.history is None else status.histories(node, self.history)


# A request is a JSON object: `command`, and the fields of its class.
COMMANDS: dict[str, Callable[..., Any]] = {
    "status": Status,
    "label": Label,
    "query": Query,
    "accept": Accept,
    "mute": Mute,
    "relearn": Relearn,
    "forget": Forget,
}
READ_ONLY = ("status", "query")


def answer(node: Node, request: bytes) -> Json:
    try:
        fields = json.loads(request)
    except (ValueError, RecursionError):
        fields = None
    return obey(node, fields)


def obey(node: Node, request: object) -> Json:
    fields = dict(request) if isinstance(request, dict) else {}
    kind: Any = COMMANDS.get(str(fields.pop("command", "")))
    if kind is None:
        return {"error": f"expected a JSON object whose `command` is one of {', '.join(COMMANDS)}"}
    try:
        result: Json = fill(kind, fields).obey(node)
    except (SettingError, UsageError) as error:
        return {"error": str(error)}
    except Exception as error:
        log.error("a command failed", exc_info=error)
        return {"error": f"internal error: {error!r}"}
    return result
