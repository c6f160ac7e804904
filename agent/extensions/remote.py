"""Takes commands from the broker, and replies there."""

from __future__ import annotations

import json
from collections import deque
from contextlib import suppress

from agent.base import topics
from agent.control import dispatch
from agent.control.control_socket import Json, encode
from agent.control.request_server import MOST_REQUEST_BYTES
from agent.daemon.inputs import Listener
from agent.daemon.node import Node
from agent.extensions.extension import Extension

IDS_REMEMBERED = 100
LONGEST_ID = 128
MOST_WAITING = 50  # commands or replies; any more are dropped
MOST_REPLY_BYTES = 200_000


class RemoteControl(Extension):
    """A retained command is ignored. A redelivered one is obeyed only if its `id` shows that it is new."""

    def __init__(self, node: Node) -> None:
        super().__init__(node)
        self._commands: deque[tuple[bytes, bool]] = deque()
        self._replies: deque[bytes] = deque(maxlen=MOST_WAITING)

    def listeners(self) -> dict[str, Listener]:
        return {topics.of_node(self.node.settings.agent.node, "command"): self._on_command}

    def patience(self, now: float) -> float:
        return 0.0 if self._commands else super().patience(now)

    def service(self, now: float, ready: set[int]) -> None:
        if self._commands:  # one a turn, so that a flood of them does not hold up the readings
            self._reply(self._obey(*self._commands.popleft()))
        topic = topics.of_node(self.node.settings.agent.node, "reply") if self._replies else ""
        while self._replies and self.node.connections.upstream.publish(topic, self._replies[0]):
            self._replies.popleft()

    def _on_command(self, _topic: str, payload: bytes, retained: bool) -> None:
        if payload and not retained and len(self._commands) < MOST_WAITING:
            self._commands.append(
                (payload[: MOST_REQUEST_BYTES + 1], self.node.connections.upstream.redelivered)
            )

    def _obey(self, payload: bytes, redelivered: bool) -> Json:
        fields = None
        with suppress(ValueError, RecursionError):
            fields = json.loads(payload) if len(payload) <= MOST_REQUEST_BYTES else None
        identity = fields.pop("id", None) if isinstance(fields, dict) else None
        if identity is None:
            if redelivered:
                return {"error": "this was redelivered, and may have been obeyed; send it again, with an id"}
            return dispatch.obey(self.node, fields)
        if not isinstance(identity, str | int) or len(str(identity)) > LONGEST_ID:
            return {"error": f"an id is a whole number, or text of at most {LONGEST_ID} characters"}
        notes = self.node.pipeline.notes
        seen = notes.get("command_ids", [])
        if identity in seen:
            return {"id": identity, "error": "a command with this id has been obeyed already"}
        answer = dispatch.obey(self.node, fields)
        if "error" not in answer and fields and fields.get("command") not in dispatch.READ_ONLY:
            notes.keep("command_ids", [*seen, identity][-IDS_REMEMBERED:])
        return {"id": identity} | answer

    def _reply(self, answer: Json) -> None:
        payload = encode({"ok": "error" not in answer} | answer)
        if len(payload) > MOST_REPLY_BYTES:
            self._reply({"id": answer.get("id"), "error": "the answer is too large for MQTT; ask for less"})
        else:
            self._replies.append(payload)
