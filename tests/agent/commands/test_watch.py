"""`driftd watch`, against a real broker."""

import json
import signal
import subprocess
from contextlib import contextmanager

import pytest
from rigs import DRIFTD, Client, Mosquitto, wait_for
from running import Daemon, driftd

EVENT = {
    "time": "2026-03-14T08:30:00.000Z",
    "node": "barn",
    "device": "shed/freezer",
    "channel": "t",
    "class": "failure",
    "kind": "stuck",
    "state": "raised",
    "severity": "warning",
    "message": "t is stuck",
}


def send(client, name, **changes):
    event = EVENT | {"id": name} | changes
    client.publish(f"driftd/{event['node']}/alerts/failure/device", json.dumps(event))


@pytest.fixture
def broker():
    with Mosquitto() as broker, Client(broker) as broker.client:
        broker.client.publish("driftd/barn/status", '{"state": "offline"}', retain=True)
        yield broker


@contextmanager
def watching(folder, *words):
    out, err = folder / "out", folder / "err"
    with out.open("w") as stdout, err.open("w") as stderr:
        process = subprocess.Popen([*DRIFTD, "watch", *words], stdout=stdout, stderr=stderr)
    try:
        wait_for(lambda: "barn" in out.read_text() or process.poll() is not None)
        yield lambda text: wait_for(lambda: text in (shown := out.read_text()) and shown)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 0, err.read_text()
    finally:
        process.kill()
        process.wait()


def test_filters_and_resends(broker, tmp_path):
    filters = ("--alerts", "--node", "b*", "--device", "*zer", "--class", "failure", "--kind", "stuck")
    with watching(tmp_path, broker.url, "--json", *filters) as shown:
        send(broker.client, "first")
        send(broker.client, "first")
        for key, other in {"severity": "info", "node": "x", "device": "x", "class": "x", "kind": "x"}.items():
            send(broker.client, key, **{key: other})
        send(broker.client, "last")
        lines = [json.loads(line) for line in shown("last").splitlines()]
    assert [line.get("id") or line["state"] for line in lines] == ["offline", "first", "last"]


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_malformed_messages_are_skipped_and_names_stay_text(broker, tmp_path, options):
    with watching(tmp_path, broker.url, *options) as shown:
        for payload in (b"\xff", b"[]", b"{}", b"[" * 100_000, b'{"state": []}'):
            broker.client.publish("driftd/x/status", payload)
            broker.client.publish("driftd/x/alerts", payload)
        send(broker.client, "a", time="soon")
        send(broker.client, "b", channel=[1])
        send(broker.client, "c", device="\x1b[2J\ud800", message="\x1b[2J the end")
        assert "\x1b" not in shown("the end")
    assert (tmp_path / "err").read_text().count("Skipped") == 12


def test_a_node_that_dies_is_shown_even_after_an_outage(broker, tmp_path):
    daemon = Daemon(tmp_path, broker.url)
    with watching(tmp_path, "-c", daemon.config) as shown:
        broker.stop()
        broker.start()
        with daemon:
            shown("online   pi")
            daemon.kill()
        assert "OFFLINE  pi" in shown("Offline now: barn, pi")


def test_mistakes_are_explained(broker):
    assert "choose from" in driftd("watch", broker.url, "--kind", "stuk", check=False).stderr
    broker.stop()
    assert driftd("watch", broker.url, check=False).returncode == 1
