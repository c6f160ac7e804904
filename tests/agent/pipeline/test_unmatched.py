"""A table that applies to nothing is pointed out, with what was probably meant."""

from types import SimpleNamespace

import pytest
from rigs import Client
from running import MQTT_SOURCE, Daemon, driftd
from sensors import table
from simulated import DAY, HOUR, Run, settings_from

from agent.daemon.advice import Advice

MISTYPED = table("sensors/frezer/temp", "limits = [-30, -12]")
WARNING = '[[channel]] match "sensors/frezer/temp" matches nothing that is watched; the nearest are '
HOUSE = {"sensors/freezer": {"temp": -20}, "sensors/pump": {"flow": 3, "power": 90}}
LEARNER = '[[learner]]\ndevice = "sensors/pump"\n'


def unmatched(station):
    station.play(15 * 60, 60, HOUSE)
    return station.command("status")["unmatched"]


@pytest.mark.parametrize(
    ("config", "name", "key", "meant"),
    [
        (MISTYPED, "channel", "match", "sensors/freezer/temp"),
        (table("sensors/freezer", 'unit = "C"'), "channel", "match", "sensors/freezer/temp"),
        ('[[peers]]\nmatch = "*/pump/flw"', "peers", "match", "sensors/pump/flow"),
        ('[[alias]]\nmatch = "sensors/pmp"\nname = "well"', "alias", "match", "sensors/pump"),
        (LEARNER.replace("pump", "pmp"), "learner", "device", "sensors/pump"),
        (LEARNER + 'features = ["sensors/pump/flw"]', "learner", "features", "sensors/pump/flow"),
        (LEARNER + 'label = "flw"', "learner", "label", "sensors/pump/flow"),
    ],
)
def test_status_names_the_table_and_the_nearest_path(start, config, name, key, meant):
    [found] = unmatched(start(config))
    assert (found["table"], found["key"], found["nearest"][0]) == (name, key, meant)
    assert found["pattern"] in found["message"] and meant in found["message"]


def test_tables_that_match_are_not_mentioned(start):
    config = table("*/fr??zer/*", 'unit = "C"') + table("*", 'sensitivity = "low"') + LEARNER
    config += '[[peers]]\nmatch = "*/flow"\n[[alias]]\nmatch = "sensors/freezer"\nname = "cold/freezer"\n'
    assert unmatched(start(config)) == []


def test_the_warning_goes_when_the_device_comes(start):
    station = start(MISTYPED)
    assert unmatched(station)
    station.send("sensors/frezer", {"temp": 5})
    assert not unmatched(station)


def test_the_log_says_so_soon_after_the_first_device_an_hour_later_and_a_day_later(caplog):
    run = Run(MISTYPED)
    advice = Advice(SimpleNamespace(settings=settings_from(MISTYPED), pipeline=run.pipeline), 0.0)
    run.play(600, 60, lambda t: HOUSE)
    logged = []
    for now in range(0, 3 * DAY, 10):
        advice.service(now)
        if len(caplog.messages) > len(logged):
            logged.append(now)
    assert logged == [10, 10 + HOUR, 10 + HOUR + DAY]


def test_a_daemon_says_so_in_its_status_and_its_log(tmp_path, broker):
    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url, MQTT_SOURCE + MISTYPED) as daemon:
        for _ in range(10):
            client.publish("sensors/freezer", '{"temp": -20}')
        assert daemon.wait_for_messages(10)["unmatched"][0]["nearest"] == ["sensors/freezer/temp"]
        said = " ".join(driftd("status", "-c", daemon.config).stdout.split())
        assert f"Warning: {WARNING}sensors/freezer/temp." in said
        daemon.reload()
        daemon.wait_for_log(WARNING + "sensors/freezer/temp")


def test_a_replay_says_so_in_its_notes(tmp_path):
    recording, config = tmp_path / "freezer.csv", tmp_path / "driftd.toml"
    recording.write_text("time,temp\n" + "".join(f"2026-01-01T00:{n:02}:00Z,-20\n" for n in range(20)))
    config.write_text(table("*/tmp", "limits = [-30, -12]") + table("*/temp", 'unit = "C"'))
    notes = " ".join(driftd("replay", recording, "-c", config).stderr.split())
    assert '[[channel]] match "*/tmp" matches nothing' in notes
    assert notes.count("matches nothing") == 1
