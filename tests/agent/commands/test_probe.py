"""`driftd probe` against a real broker and a pseudo-terminal."""

import json
import os
import signal
import subprocess
import termios
import time
import tomllib
from contextlib import contextmanager
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rigs import DRIFTD, Client, FakeSerial, Mosquitto, free_port, wait_for
from running import driftd, json_lines

from agent import cli
from agent.probe import port, survey
from agent.probe.broker import propose_filters
from agent.settings.sources import read_source
from agent.settings.writing import toml_value
from drivers.broker import matches
from drivers.reading import Reading


@contextmanager
def probing(*words):
    command = [*DRIFTD, "probe", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "Listening" in process.stderr.readline()
            yield process
        finally:
            process.kill()


def interrupt(process):
    process.send_signal(signal.SIGINT)
    out, errors = process.communicate(timeout=20)
    assert process.returncode == 0, errors
    return out


def send_until_recorded(send, record, mark):
    wait_for(lambda: send() or time.sleep(0.05) or mark in record.read_text())


def test_a_broker_is_surveyed_configured_and_recorded(tmp_path):
    config, record = tmp_path / "driftd.toml", tmp_path / "heard.jsonl"
    with Mosquitto() as broker, Client(broker) as client:
        client.publish("old/shed", "3", retain=True)
        with probing(broker.url, "--json", "--output", config, "--record", record) as process:
            send_until_recorded(lambda: client.publish("home/shed", '{"t": 21.5}'), record, "home/shed")
            client.publish("junk/x", "{broken")
            client.publish("cmnd/plug/POWER", "1")
            client.publish("driftd/pi/status", '{"messages": 3}')
            client.publish("tele/plug/LWT", "Online")
            client.publish("tele/plug/SENSOR", '{"ENERGY": {"Power": 40}}')
            wait_for(lambda: "SENSOR" in record.read_text())
            found = json.loads(interrupt(process))
    values = {each["device"]: each["values"] for each in found["devices"]}
    assert values == {"home/shed": {"t": 21.5}, "tele/plug/SENSOR": {"ENERGY.Power": 40}}
    assert found["availability"] == ["tele/plug/LWT"]
    why = {name: each["reason"].split(":")[0] for each in found["skipped"] for name in each["examples"]}
    assert why == {
        "old/shed": "retained",
        "junk/x": "unreadable",
        "cmnd/plug/POWER": "ignored",
        "driftd/pi/status": "ignored",
    }
    assert json_lines("check", "-c", config)[0]["sources"][0]["reads"] == "home/#, tele/#"
    first = json.loads(record.read_text().splitlines()[0])
    assert (first["topic"], first["payload"]) == ("home/shed", '{"t": 21.5}')
    assert datetime.fromisoformat(first["tst"]).tzinfo
    assert replayed_limits(tmp_path, record, "home/shed/t") == {"home/shed"}


def replayed_limits(folder, record, path):
    config = folder / "limits.toml"
    config.write_text(f'[[channel]]\nmatch = "{path}"\nlimits = [0, 1]\n')
    return {each["device"] for each in json_lines("replay", record, "-c", config) if each["kind"] == "limit"}


def test_credentials_come_from_options_or_a_file_and_names_stay_text(tmp_path):
    config, record, secret = tmp_path / "driftd.toml", tmp_path / "heard.jsonl", tmp_path / "password"
    secret.write_text("hunter2\n")
    with (
        Mosquitto(users={"me": "hunter2"}) as broker,
        Client(broker, username="me", password="hunter2") as me,
    ):
        assert "user name or password" in driftd("probe", broker.url, check=False).stderr
        login = ("--username", "me", "--password-file", secret)
        with probing(broker.url, *login, "--record", record, "--output", config) as process:
            send_until_recorded(lambda: me.publish('a"\\b/\u202ex', '{"t": 1}'), record, "topic")
            shown = interrupt(process)
        assert "\\u202ex" in shown and shown.replace("\n", "").isprintable()
        assert "hunter2" not in config.read_text()
        assert json_lines("check", "-c", config)[0]["sources"][0]["reads"] == 'a"\\b/#'
        done = driftd("probe", "-c", config, "--seconds", 0.1, check=False)
        assert (done.returncode, "no readings were heard" in done.stderr) == (1, True)
    elsewhere = driftd("probe", f"mqtt://127.0.0.1:{free_port()}", "-c", config, check=False)
    assert (elsewhere.returncode, "has no settings for" in elsewhere.stderr) == (2, True)


def test_the_baud_rate_is_found(tmp_path):
    record = tmp_path / "heard.jsonl"
    with FakeSerial() as board, probing(board.path, "--name", "bench", "--record", record) as process:
        line = os.open(board.path, os.O_RDONLY | os.O_NOCTTY)

        def speak():
            in_tune = termios.tcgetattr(line)[4] == termios.B19200
            board.write(b"t=21.5 h=40\r\n" * 20 if in_tune else b"\x00\xf8\x80x\xfe\n\x86\x98")

        send_until_recorded(speak, record, "t=21.5")
        shown = interrupt(process)
        os.close(line)
    assert "bench: " in shown and "21.5" in shown
    [source] = tomllib.loads(shown[shown.index("[mqtt]") :])["source"]
    assert source == {"type": "serial", "name": "bench", "port": board.path, "baud": 19200}
    assert replayed_limits(tmp_path, record, "bench/t") == {"bench"}


def test_mistakes_are_explained_and_no_file_is_overwritten(tmp_path):
    mine = tmp_path / "mine"
    mine.write_text("mine")
    nobody = f"mqtt://127.0.0.1:{free_port()}"
    with FakeSerial() as board:
        for words, status, said in [
            ((nobody, "--record", tmp_path / "empty"), 1, nobody),
            ((nobody, "--topics", "a/#/b"), 2, "--topics: "),
            ((nobody, "--output", mine), 2, "exists already"),
            ((nobody, "--record", mine), 2, "exists already"),
            ((nobody, "--output", tmp_path / "no/driftd.toml"), 2, "there is no folder"),
            ((nobody, "--output", tmp_path / "a", "--record", tmp_path / "a"), 2, "would overwrite"),
            ((nobody, "--baud", 9600), 2, "--baud is only for a port"),
            ((board.path, "--topics", "a"), 2, "--topics is only for a broker"),
            (("localhost",), 2, "such as mqtt://localhost"),
            ((tmp_path / "missing",), 1, "does not exist"),
            ((board.path, "--baud", 0), 2, "--baud: "),
            ((board.path, "--seconds", 0.1), 1, "was silent"),
        ]:
            done = driftd("probe", *words, check=False)
            assert (done.returncode, said in done.stderr) == (status, True), done.stderr
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"


def test_ports_go_by_their_stable_names(tmp_path):
    with FakeSerial() as board:
        device, link = os.path.realpath(board.path), tmp_path / "usb-Arduino"
        link.symlink_to(device)
        assert port.list_ports(tmp_path)[0] == {"port": str(link), "device": device, "description": ""}
        assert port.stable_name(device, tmp_path) == str(link)


def test_a_port_with_one_name_is_listed_by_it_once(monkeypatch, capsys):
    ports = [{"port": "/dev/ttyS0", "device": "/dev/ttyS0", "description": "UART"}]
    monkeypatch.setattr(port, "list_ports", lambda: ports)
    monkeypatch.setattr("sys.argv", ["driftd", "probe"])
    assert cli.main() == 0
    assert capsys.readouterr().out.split() == ["/dev/ttyS0", "UART"]


def test_a_flood_of_names_is_counted_but_not_kept():
    tally = survey.Survey()
    for n in range(survey.MAX_DEVICES + 50):
        tally.add(Reading(f"d{n}", {f"c{k}": 1.0 for k in range(11)}), n)
    assert len(tally.devices) == survey.MAX_DEVICES
    assert sum(len(each.channels) for each in tally.devices.values()) == survey.MAX_CHANNELS
    assert len(tally.skipped[survey.UNLISTED].examples) == survey.MAX_EXAMPLES


@pytest.mark.parametrize(("times", "interval"), [([5], None), ([0, 10, 20, 30], 10)])
def test_the_rate_is_the_mean_gap(times, interval):
    tally = survey.Survey()
    for now in times:
        tally.add(Reading("d", {"t": 1.0}), now)
    assert tally.devices["d"].interval == interval


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text('ab/"\\ é\u202e\u00a0', min_size=1, max_size=8), min_size=1, max_size=5))
def test_proposed_filters_are_valid_and_cover_what_was_heard(topics):
    tally = survey.Survey()
    for topic in topics:
        tally.add(Reading(topic, {"t": 1.0}), 0.0, topic)
    source = read_source(
        tomllib.loads(f'type = "mqtt"\ntopics = {toml_value(propose_filters(tally, ["#"]))}')
    )
    assert all(any(matches(each, topic) for each in source.topics) for topic in topics)
