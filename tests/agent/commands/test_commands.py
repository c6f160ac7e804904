import os
import pty
import select
import subprocess

import pytest
from rigs import DRIFTD, Client, Mosquitto
from running import MQTT_SOURCE, Daemon, driftd, json_lines
from simulated import START

from agent.base.terminal import print_paragraph
from agent.cli import COMMANDS

ROWS = "time,temp,hum\n" + "".join(
    f"{START + 60 * i},{-127 if i == 30 else 20 + i % 3},5{i % 2}\n" for i in range(60)
)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(command):
    assert f"driftd {command}" in driftd(command, "--help").stdout.partition("example:")[2]


def test_the_demo_shows_every_class_of_event():
    assert {event["class"] for event in json_lines("demo")} == {"failure", "anomaly", "drift"}
    assert "ALERT    failure/invalid" in driftd("demo").stdout


def test_replay_gives_the_same_events_whatever_the_file_is_called(tmp_path):
    (tmp_path / "shed.csv").write_text(ROWS)
    raised, cleared = events = json_lines("replay", tmp_path / "shed.csv")
    assert (raised["time"], raised["channel"], raised["kind"]) == (
        "2026-01-01T00:30:00.000Z",
        "temp",
        "invalid",
    )
    assert cleared["since"] == raised["time"]
    assert json_lines("replay", "-", stdin=ROWS) == events
    assert json_lines("replay", "-", "--columns", "hum", stdin=ROWS) == []


def test_replay_reports_rows_that_it_could_not_read():
    assert "1 row could not be read" in driftd("replay", "-", stdin=ROWS + "junk,1,2\n").stderr


def test_a_name_that_the_locale_cannot_spell_is_escaped():
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "t\\xe9mp" in driftd("replay", "-", stdin=ROWS.replace("temp", "témp"), env=ascii_only).stdout


@pytest.mark.parametrize(
    "words", [["replay", "/no/such.csv"], ["replay", "-", "--columns", "x"], ["nope"], []]
)
def test_bad_usage_exits_with_2(words):
    assert driftd(*words, stdin=ROWS, check=False).returncode == 2


def test_names_cannot_control_the_terminal():
    shown = driftd("decode", "--topic", "a\x1b[2J", stdin="21.5").stdout
    assert "21.5" in shown
    assert "\x1b" not in shown


def test_a_long_replay_shows_progress_on_a_terminal():
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": terminal}
    shown = b""
    with subprocess.Popen([*DRIFTD, "replay", "-"], **pipes) as replay:
        while b" rows" not in shown:
            replay.stdin.write(b"1\n" * 5000)
            replay.stdin.flush()
            shown += os.read(screen, 999) if select.select([screen], [], [], 0.01)[0] else b""
    assert shown.startswith(b"\r")


def test_decode_reads_a_message_or_a_stream():
    [reading] = json_lines("decode", "--topic", "a/b", stdin='{"t": 1.5, "h": null, "ts": 1773477000}')
    assert (reading["device"], reading["values"]) == ("a/b", {"t": 1.5, "h": None})
    assert reading["time"] == "2026-03-14T08:30:00.000Z"
    assert [line["values"] for line in json_lines("decode", stdin="a,b\n1,2\n3,4")] == [
        {"a": 1, "b": 2},
        {"a": 3, "b": 4},
    ]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("-c x.toml status", "put options last"),
        ("query -c x.toml stats a/b", "put options last"),
        ("query stats a/b --quantiles median", "such as 0.5,0.99"),
        ("probe --seconds long", "expected a length of time"),
        ("mute a --for soon", "--for: expected a length of time"),
        ("mute a", "one of: --for"),
        ("mute --for 2h", "give a TARGET"),
        ("mute a --for 2h --days sat", "one of: --for"),
    ],
)
def test_a_mistyped_command_says_what_would_work(words, told):
    done = driftd(*words.split(), check=False)
    assert (done.returncode, told in done.stderr) == (2, True), done.stderr


def test_finding_nothing_is_explained():
    assert "No readings were found" in driftd("decode", "--topic", "a", stdin='{"id": 3}').stderr
    assert "A device needs ten" in driftd("replay", "-", stdin="a,b\n1,2\n3,4\n").stderr
    assert "A device needs ten" not in driftd("replay", "-", stdin=ROWS).stderr


def test_the_tally_follows_the_events_in_a_shared_pipe():
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = [*DRIFTD, "replay", "-"]
    shown = subprocess.check_output(command, input=ROWS, stderr=subprocess.STDOUT, text=True, env=buffered)
    assert shown.splitlines()[-1] == "60 rows, 2 channels: 1 alert and 0 notices."


def test_wrapping_never_splits_a_name(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "20")
    text = "the method is naive-bayes on rtl_433/pi/events/Nexus-TH/2/173"
    print_paragraph(text)
    assert capsys.readouterr().out.split() == text.split()


def test_a_daemons_answers_are_put_in_plain_words(tmp_path):
    tables = MQTT_SOURCE + '[[learner]]\ndevice = "sensors/shed"\n'
    with Mosquitto() as broker, Client(broker) as client, Daemon(tmp_path, broker.url, tables) as daemon:

        def said(*words):
            return driftd(*words, "-c", daemon.config).stdout

        for value in [20, 21] * 10 + [-127]:
            client.publish("sensors/shed", f'{{"temp": {value}}}')
        client.publish("sensors/new", "1")
        daemon.wait_for_messages(22)
        status = said("status")
        assert "1 device, 1 channel\n" in status
        assert "1; a new device needs ten readings" in status
        assert "invalid on sensors/shed/temp" in status
        assert said("label", "sensors/shed", "idle", "--since", "1h").startswith("Labelled 21 readings of")
        assert said("label", "sensors/shed", "idle", "--next", "10m").startswith(
            "Readings of sensors/shed in the next 10 min"
        )
        assert "it matches 1 channel." in said("mute", "sensors/shed", "--for", "2h")
        assert said("mute", "sensors/shed", "--off").startswith("Removed the mutes of sensors/shed.")
