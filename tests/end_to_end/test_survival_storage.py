"""The daemon outlasts full, slow and damaged storage, and leaves alone what is not its own."""

import fcntl
import os
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import termios
import time
import zlib
from contextlib import closing

import pytest
from rigs import Client, wait_for
from running import Daemon, driftd, events_of, serial_source
from simulated import settings_from
from survival import CONFIG, RULES, Mounts, caused_by, contents, cool, overheat, stories, wait_for_story

from agent.state import journal as journal_module
from agent.state.restoring import restore
from agent.state.store import FILE_NAME, Batch, Letter, Store
from drivers.reading import Reading

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="mounting needs root")
PAGE = 4096


@pytest.fixture
def client(broker):
    with Client(broker, "driftd/#") as connected:
        yield connected


@pytest.fixture
def daemon(tmp_path, broker, client):
    """Stopped, with an incident open on "old"."""
    with Daemon(tmp_path, broker.url, CONFIG) as daemon:
        overheat(client, "old")
        wait_for_story(client, "old", "raised")
    return daemon


def ride_out(daemon, client, mend):
    """With the disk failing, events go out; once it is mended, all of it is saved."""
    overheat(client, "new")
    wait_for_story(client, "new", "raised")
    wait_for(lambda: events_of(client, channel="disk", state="raised"))
    mend()
    wait_for(lambda: events_of(client, channel="disk", state="cleared"))
    daemon.kill()
    daemon.start(connected=False)
    names = list(stories(client))
    cool(client, *names)
    wait_for(lambda: stories(client) == {name: ["raised", "cleared"] for name in names})
    assert [event["state"] for event in events_of(client, channel="disk")] == ["raised", "cleared"]


@pytest.mark.parametrize("when", ["running", pytest.param("start", marks=pytest.mark.slow)])
def test_a_disk_that_refuses_writes(daemon, client, when):
    def limit(size):
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    daemon.env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    daemon.wrapper = ["prlimit", "--fsize=4000:"] if when == "start" else []
    with daemon.start():
        daemon.wrapper = []
        limit(4000)
        ride_out(daemon, client, lambda: limit(resource.RLIM_INFINITY))


@pytest.mark.slow
@needs_root
@pytest.mark.parametrize("before", ["no folder", "stop", "kill", "running"])
@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_a_real_disk_that_is_full_or_read_only(tmp_path, broker, client, fault, before):
    if (fault, before) == ("read-only", "running"):
        pytest.skip("Linux does not remount a disk read-only while a file is open for writing")
    disk = tmp_path / "disk"
    disk.mkdir()
    with Mounts() as mounts:
        mounts.run("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk)
        daemon = Daemon(tmp_path, broker.url, wrapper=mounts.wrapper)
        daemon.state = disk / "state"
        daemon.configure(CONFIG)

        def start():
            daemon.start(connected=False).wait_for_log("connected")
            time.sleep(0.3)  # to subscribe

        if before != "no folder":
            start()
            overheat(client, "old")
            wait_for_story(client, "old", "raised")
            if before != "running":
                getattr(daemon, before)()
        if fault == "full":
            mounts.run("dd", "if=/dev/zero", f"of={disk}/ballast", "bs=4k", check=False)
            mend = ["rm", disk / "ballast"]
        else:
            mounts.run("mount", "-o", "remount,ro", disk)
            mend = ["mount", "-o", "remount,rw", disk]
        if before != "running":
            start()

        def mend_and_find_the_socket():
            mounts.run(*mend)
            wait_for(lambda: not mounts.run("sh", "-c", 'ls -l "$0" | grep -q ^s', daemon.state, check=False))

        with daemon:
            ride_out(daemon, client, mend_and_find_the_socket)


@pytest.mark.slow
@needs_root
@pytest.mark.parametrize("seed", range(3))
def test_a_power_cut_keeps_every_published_event(tmp_path, broker, client, seed):
    live, cut = tmp_path / "live.img", tmp_path / "cut.img"
    subprocess.run(
        ["mkfs.ext4", "-q", "-E", "lazy_itable_init=0,lazy_journal_init=0", live, "32M"], check=True
    )
    names = [str(i) for i in range(random.Random(seed).randrange(5, 60))]
    with Mounts() as mounts:
        daemon = Daemon(tmp_path, broker.url, CONFIG, wrapper=mounts.wrapper)
        daemon.state.mkdir()
        mounts.run("mount", "-o", "loop,commit=300", live, daemon.state)
        with daemon.start(connected=False):
            daemon.wait_for_log("connected")
            time.sleep(0.3)  # to subscribe
            for name in names:
                overheat(client, name)
                time.sleep(0.02)
            wait_for(lambda: len(stories(client)) == len(names))
            daemon.kill()
            shutil.copy(live, cut)  # holds only what reached the device
            mounts.run("umount", daemon.state)
            mounts.run("mount", "-o", "loop", cut, daemon.state)
            daemon.start(connected=False)
            assert f"with {len(names)} devices restored" in daemon.log
            cool(client, *names)
            wait_for(lambda: stories(client) == {name: ["raised", "cleared"] for name in names})
    assert not caused_by(client, "damaged")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("strace"), reason="strace delays the syncs")
def test_a_card_that_takes_a_second_to_sync_holds_up_no_serial_input(tmp_path, broker, client, fake_serial):
    trace = tmp_path / "trace"
    slow = ["strace", "-Df", "--seccomp-bpf", "-o", trace, "-e", "trace=fsync,fdatasync"]
    slow += ["-e", "inject=fsync,fdatasync:delay_enter=1s"]
    with Daemon(tmp_path, broker.url, serial_source(fake_serial) + RULES, wrapper=slow) as daemon:
        daemon.wait_for_log("open at")
        fake_serial.write("\n")
        fullest = 0
        for step in range(100):  # 11 kB a second, as at 115200 baud
            fake_serial.write(f"c{step // 5:02}={99:<105}\n" * 10)
            time.sleep(0.1)
            waiting = fcntl.ioctl(fake_serial._ends[1], termios.FIONREAD, bytes(4))
            fullest = max(fullest, int.from_bytes(waiting, sys.byteorder))
        assert daemon.wait_for_messages(1000)["messages"] == 1000
        wait_for(lambda: len(events_of(client, kind="limit")) == 20)
    print("most bytes waiting:", fullest)
    assert fullest < 4095  # where a real port would start to drop them
    assert trace.read_text().count("DELAYED") > 5


def alter(path, statement, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, values).fetchone()


def scribble(path, page):
    with path.open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(b"\xa5" * PAGE)


@pytest.mark.parametrize("part", ["header", "outbox", "facts", "checkpoint"])
def test_a_damaged_file_is_set_aside_and_the_rest_is_kept(daemon, client, part):
    path = daemon.state / FILE_NAME
    if part == "checkpoint":
        alter(path, "INSERT INTO checkpoints VALUES ('device/other', x'00')")
    else:
        scribble(path, (alter(path, "SELECT rootpage FROM sqlite_master WHERE name = ?", part) or [1])[0])
    damaged = path.read_bytes()
    with daemon.start():
        wait_for(lambda: caused_by(client, "damaged"))
        assert (daemon.state / f"{FILE_NAME}.damaged-1").read_bytes() == damaged
        daemon.stop()
        status = daemon.start().status()
        assert status["devices"] == status["open_incidents"] == (part != "header")
        assert all(device["quiet_seconds"] >= 0 for device in status["watched"])
    assert len(caused_by(client, "damaged")) == 1


def test_damage_while_running_loses_nothing_learned(daemon, client):
    with daemon.start():
        for page in range(2, 9):
            scribble(daemon.state / FILE_NAME, page)
        overheat(client, "new")
        wait_for(lambda: caused_by(client, "damaged"))
        daemon.kill()
        daemon.start()
        cool(client, "old", "new")
        wait_for(lambda: stories(client) == {name: ["raised", "cleared"] for name in ("old", "new")})
    assert len(list(daemon.state.glob("*.damaged-?"))) == 1


def test_one_bad_page_costs_only_its_own_events(tmp_path):
    letters = [Letter(2 * i + 10**6, True, "topic", f'"{"x" * 400}"') for i in range(500)]
    store = Store(tmp_path)
    store.commit(Batch(letters=letters))
    store.close()
    scribble(store.path, 30)
    with closing(Store(tmp_path)) as store:
        kept = store.letters_after(-1, 1000)
        assert store.damage
    assert set(kept) < set(letters)
    assert len(kept) >= len(letters) - PAGE // 400 - 1


@pytest.mark.parametrize("end", ["db.close()", "os._exit(0)"])  # a crash leaves the change in the log
@pytest.mark.parametrize("newer", ["format", "model"])
def test_state_from_a_newer_release_is_refused_untouched(daemon, newer, end):
    model = zlib.compress(b'{"layouts":[["device/999"]],"tags":"m","atoms":[0]}\n').hex()
    change = "PRAGMA user_version = 999" if newer == "format" else f"UPDATE checkpoints SET body = x'{model}'"
    script = (
        f"import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2]); {end}"
    )
    subprocess.run([sys.executable, "-c", script, daemon.state / FILE_NAME, change], check=True)
    before = contents(daemon.state)
    refusal = driftd("run", "-c", daemon.config, check=False)
    assert refusal.returncode == 1
    assert "written by a newer driftd" in refusal.stderr
    assert contents(daemon.state) == before


def test_a_second_daemon_is_refused_and_changes_nothing(daemon):
    with daemon.start():
        before = contents(daemon.state)
        assert "another driftd" in driftd("run", "-c", daemon.config, check=False).stderr
        assert contents(daemon.state) == before
        assert daemon.status()["devices"] == 1


def test_a_burst_is_dumped_over_many_turns_and_committed_as_one(tmp_path, monkeypatch):
    monkeypatch.setattr(journal_module, "SLICE", 0.0002)
    store, batches, acknowledged = Store(tmp_path), [], []
    commit = store.commit
    monkeypatch.setattr(store, "commit", lambda batch: batches.append(batch) or commit(batch))
    with closing(restore(store, settings_from(CONFIG), 1.8e9, lambda: None)) as journal:
        source = journal.pipeline.add_source("source")
        for i in range(100):
            journal.pipeline.feed(Reading(f"d{i}", {"temp": 99.0}), source)
        journal.service(0.0, lambda: acknowledged.append(store.depth))
        assert journal.pipeline.unsaved.devices
        wait_for(lambda: journal.service(0.0, lambda: acknowledged.append(store.depth)) or acknowledged)
    assert acknowledged[0] == 100
    assert len(batches[0].letters) == len(batches[0].incidents) == 100
    assert list(batches[0].checkpoints) == [
        f"{part}/d{i}" for i in range(100) for part in ("device", "synopses")
    ]
