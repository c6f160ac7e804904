"""A state folder that the first release wrote, with every kind of incident open. See support/farm.py."""

import json
import shutil
import sqlite3
from contextlib import closing

import farm
import pytest
from farm import DAY, END, STEP
from places import FIXTURES
from simulated import START, settings_from
from station import Station

from agent.state import store as store_module
from agent.state.restoring import restore
from agent.state.store import FILE_NAME, Store

SITE = FIXTURES / "site-1"
CONFIG = (SITE / "driftd.toml").read_text()
EXPECTED = json.loads((SITE / "expected.json").read_text())
TOLD = {each["id"]: each for each in EXPECTED["incidents"] if each["id"]}
SLOW = ("level", "spread", "calibration", "relation")


@pytest.fixture
def folder(tmp_path):
    shutil.copy(SITE / FILE_NAME, tmp_path)
    return tmp_path


def start(folder, config=CONFIG):
    return Station(folder, config, now=END, problems=farm.link_problems(END))


def news(station):
    """The events since the upgrade, leaving out those that were waiting in the outbox."""
    return [event for event in station.events if event["seq"] > EXPECTED["seq"]]


def carry_on(station, seconds, repaired):
    for t in range(END, END + seconds, STEP):
        for name in ("mqtt", "radio", "spare", "barn"):
            station.link(name, farm.link_problems(t, repaired).get(name, ""))
        for device, online in farm.announcements(t, repaired).items():
            station.announce(device, online)
        for each in farm.readings(t, repaired):
            station.send(each.device, each.values, source=each.source, texts=each.texts)
        station.wait(STEP)


def assert_whole(station):
    status = station.command("status")
    keys = ("device", "channel", "kind", "severity", "since")
    listed = {(each["incident"], *(each[key] for key in keys)) for each in status["incidents"]}
    # A mute was holding back one notice that the alert on its channel now explains.
    wanted = [each for each in EXPECTED["incidents"] if each["id"] or each["severity"] != "info"]
    assert {(each["id"], *(each[key] for key in keys)) for each in wanted} <= listed
    assert station.command("mute")["mutes"] == EXPECTED["mutes"]
    assert [{key: each[key] for key in EXPECTED["learners"][0]} for each in status["learners"]] == EXPECTED[
        "learners"
    ]
    watched = {each["device"]: each for each in status["watched"]}
    assert {name: each["modes"] for name, each in watched.items() if each["modes"]} == EXPECTED["modes"]
    assert watched.keys() == EXPECTED["channels"].keys()
    for device, channels in EXPECTED["channels"].items():
        for found, (name, saved) in zip(watched[device]["channels"], channels.items(), strict=True):
            assert (found["channel"], found["warm"], found["signal"]) == (
                name,
                saved["warm"],
                saved["signal"],
            )
            stats = station.command("query", ask="stats", name=f"{device}/{name}", quantiles=[0.25, 0.95])
            assert (stats["count"], stats["mean"]) == (saved["readings"], saved["mean"])
            assert [each["value"] for each in stats["quantiles"]] == [
                saved["quantiles"][q] for q in ("0.25", "0.95")
            ]


def test_it_opens_whole_and_stays_so_once_saved_in_the_new_format(folder):
    with closing(start(folder)) as station:
        assert_whole(station)
        letters = {json.loads(each["payload"])["id"] for each in EXPECTED["letters"]}
        assert letters <= {event["id"] for event in station.events}
        assert news(station) == []
        station.crash()
        assert_whole(station)
        station.restart()
        assert_whole(station)
        assert news(station) == []


def test_faults_that_go_on_stay_open_and_are_not_raised_anew(folder):
    with closing(start(folder)) as station:
        carry_on(station, DAY, repaired=False)
        cleared = [
            TOLD[e["incident"]] for e in news(station) if e["state"] == "cleared" and e["incident"] in TOLD
        ]
        assert [each for each in cleared if each["severity"] != "info" and not each["waiting_to_clear"]] == []
        before = {
            (each["device"], each["channel"], each["kind"])
            for each in TOLD.values()
            if not each["waiting_to_clear"]
        }
        raised = [e for e in news(station) if e["state"] == "raised" and e["incident"] not in TOLD]
        assert [e for e in raised if (e["device"], e["channel"], e["kind"]) in before] == []
        assert [e for e in raised if e["device"] in farm.HEALTHY and e["severity"] != "info"] == []
        assert "farm/incubator" in [e["device"] for e in raised if e["kind"] == "limit"]  # its mute has ended


def test_repairs_clear_under_the_same_ids_and_a_new_fault_needs_no_warm_up(folder):
    with closing(start(folder)) as station:
        carry_on(station, 2 * DAY + STEP, repaired=True)
        cleared = {event["incident"] for event in news(station) if event["state"] == "cleared"}
        assert [each for key, each in TOLD.items() if key not in cleared and each["kind"] not in SLOW] == []
        assert [e for e in news(station) if e["state"] == "raised" and e["severity"] != "info"] == []
        station.play(3 * farm.HOUR, STEP, {"farm/kitchen": lambda t: 45 + t % 7 / 10})
        assert station.standing(device="farm/kitchen", kind="shift")


@pytest.mark.parametrize("failing_table", ["checkpoints", "incidents", "facts"])
def test_an_interrupted_migration_changes_nothing(folder, monkeypatch, failing_table):
    put = store_module._put

    def interrupted(db, table, bodies):
        put(db, table, bodies)
        if table == failing_table:
            raise OSError("the power is cut")

    def contents():
        with closing(sqlite3.connect(folder / FILE_NAME)) as db:
            return db.execute("PRAGMA user_version").fetchone(), list(db.iterdump())

    before = contents()
    with monkeypatch.context() as patch:
        patch.setattr(store_module, "_put", interrupted)
        with closing(restore(Store(folder), settings_from(CONFIG), START + END, lambda: None)) as journal:
            journal.flush(0.0, everything=True)
            assert journal.problem
    assert contents() == before
    with closing(start(folder)) as station:
        assert_whole(station)
    assert contents()[0] == (2,)


def test_a_budget_that_was_full_loses_no_device_to_larger_models(folder, tmp_path_factory):
    copy = tmp_path_factory.mktemp("measured")
    shutil.copy(SITE / FILE_NAME, copy)
    with closing(restore(Store(copy), settings_from(CONFIG), START + END, lambda: None)) as journal:
        needed = journal.pipeline.registry.budget.taken
    for kib in range(1000, 3000, 8):  # the first budget that is only 5% too small
        config = CONFIG.replace('"6 MiB"', f'"{kib} KiB"')
        with closing(
            restore(Store(tmp_path_factory.mktemp("empty")), settings_from(config), START, lambda: None)
        ) as empty:
            if empty.pipeline.registry.budget.room > 0.95 * needed:
                break
    with closing(start(folder, config)) as station:
        for _ in range(2):
            assert station.command("status")["devices"] == len(EXPECTED["channels"])
            assert "memory" in [each["channel"] for each in station.command("status")["incidents"]]
            station.restart()


def test_fields_that_were_only_ever_null_are_let_go_and_a_failed_one_is_kept(tmp_path):
    """The first release saw `voltage` and `phase2` only as null, and `temperature` turn null."""
    shutil.copy(FIXTURES / "nulls-1.db", tmp_path / FILE_NAME)
    with closing(Station(tmp_path)) as station:
        closed = {(e["channel"], e["evidence"]["cause"]) for e in station.found(state="cleared")}
        assert closed == {("voltage", "unwatched"), ("value", "unwatched")}
        station.crash()
        status = station.command("status")
        assert [(each["channel"], each["kind"]) for each in status["incidents"]] == [
            ("temperature", "invalid")
        ]
        [cellar] = status["watched"]
        assert [each["channel"] for each in cellar["channels"]] == ["temperature", "humidity"]
