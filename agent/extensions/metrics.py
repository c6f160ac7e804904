"""The daemon's counts, served over HTTP in Prometheus's text format."""

from __future__ import annotations

import math
import socket
from collections import Counter
from collections.abc import Iterator

from agent.base.version import VERSION, build
from agent.control import status
from agent.control.request_server import RequestServer
from agent.daemon.node import Node
from agent.extensions.extension import Extension
from agent.incidents.events import SEVERITIES
from models.signals.device_catalogue import KINDS

RETRY_AFTER = 5.0  # seconds
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})

Samples = list[tuple[dict[str, str], int]]


class Metrics(Extension):
    def __init__(self, node: Node) -> None:
        super().__init__(node)
        assert node.settings.metrics.listen
        host, port = node.settings.metrics.listen
        title = f"metrics cannot be served on {host} port {port}"
        self._server = RequestServer(title, lambda: _listen(host, port), self._answer, RETRY_AFTER)

    def service(self, now: float, ready: set[int]) -> None:
        self._server.service(ready)

    def descriptors(self) -> list[tuple[int, int]]:
        return self._server.descriptors()

    def patience(self, now: float) -> float:
        return math.inf if self._server.retry_at is None else self._server.retry_at - now

    def close(self) -> None:
        self._server.close()

    def _answer(self, request: bytes) -> bytes | None:
        if b"\r\n\r\n" not in request:
            return None
        if not request.startswith((b"GET /metrics ", b"GET /metrics?")):
            return _response("404 Not Found", "Only GET /metrics is served.\n")
        return _response("200 OK", "".join(line for each in _families(self.node) for line in _lines(*each)))


def _listen(host: str, port: int) -> socket.socket:
    family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    return socket.create_server(address, family=family)


def _response(outcome: str, text: str) -> bytes:
    body = text.encode()
    return (
        f"HTTP/1.1 {outcome}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    ).encode() + body


def _families(node: Node) -> list[tuple[str, str, int | Samples]]:
    """Every label's values are fixed or configured, so nothing that a sensor sends adds a series."""
    summary, pipeline = status.summary(node, 0), node.pipeline
    opened = Counter((incident.kind, incident.severity) for incident in pipeline.incidents)
    incidents = [
        ({"class": kind.group, "kind": kind.name, "severity": severity}, opened[kind.name, severity])
        for kind in KINDS.values()
        for severity in SEVERITIES
    ]
    skipped = [({"reason": reason}, count) for reason, count in summary["skipped"].items()]
    sources = [({"source": name}, int(not each.problem)) for name, each in pipeline.silence.sources.items()]
    about = {"node": summary["node"], "version": VERSION, "build": build()}
    return [
        ("build_info", "The node, and what it runs.", [(about, 1)]),
        ("messages_total", "MQTT messages and serial readings received.", summary["messages"]),
        ("readings_total", "Readings given to the pipeline.", summary["readings"]),
        ("skipped_total", "Input that was refused or dropped.", skipped),
        ("events_total", "Events queued for the broker.", pipeline.incidents.seq),
        ("devices", "Devices being watched.", summary["devices"]),
        ("channels", "Channels being watched.", summary["channels"]),
        ("memory_budget_bytes", "The limit on what is learned or buffered.", summary["memory"]["budget"]),
        ("memory_used_bytes", "How much of the budget is taken.", summary["memory"]["used"]),
        ("outbox_events", "Events that the broker has not yet confirmed.", summary["outbox"]),
        ("upstream_up", "1 while connected to the broker that takes events.", int(summary["upstream"]["up"])),
        ("source_up", "0 while a source has a problem, else 1.", sources),
        ("open_incidents", "Incidents raised and not yet cleared.", incidents),
    ]


def _lines(name: str, meaning: str, samples: int | Samples) -> Iterator[str]:
    yield f"# HELP driftd_{name} {meaning}\n"
    yield f"# TYPE driftd_{name} {'counter' if name.endswith('_total') else 'gauge'}\n"
    if isinstance(samples, int):
        yield f"driftd_{name} {samples}\n"
        return
    for labels, value in samples:
        pairs = ",".join(f'{label}="{text.translate(_ESCAPES)}"' for label, text in labels.items())
        yield f"driftd_{name}{{{pairs}}} {value}\n"
