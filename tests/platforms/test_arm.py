"""Debian 12's Python for ARM, under qemu. Tests run there cannot start another Python."""

import json
import os
import subprocess
import zipfile

import pytest
from places import ROOT
from rigs import Client, Mosquitto, wait_for
from running import MQTT_SOURCE, Daemon, events_of, serial_source

# qemu is about 15 times slower, so most tests of the learners are left to `make test`.
SUITES = {
    "stored-state": ["tests/agent/state/test_stored_state.py", "-k", "opens or continues"],
    "formats": [
        "tests/models/test_codec.py",
        "tests/drivers/test_formats.py",
        "tests/drivers/test_payloads.py",
    ],
    "synopses": ["tests/models/test_synopses.py"],
    "change": ["tests/models/test_change.py"],
    "learners": [
        "tests/models/learners/test_trees.py",
        "-k",
        "naive_bayes or brute_force or words or exactly_the_window",
    ],
}
ARM64 = pytest.param(("arm64", "build/wheels/driftd-*.whl"), marks=pytest.mark.platforms, id="arm64")
ARMHF = pytest.param(("armhf", "build/wheels/driftd-*.whl"), marks=pytest.mark.platforms, id="armhf")
COMPILED = pytest.param(("arm64", "dist/driftd-*_aarch64.whl"), marks=pytest.mark.wheel, id="compiled")
SENTINEL = [21 + i % 7 / 10 for i in range(60)] + [-127] * 5


@pytest.fixture
def python(request, tmp_path, monkeypatch):
    """Unpacks a wheel, and returns a function that runs an ARM Python which sees it. So does a Daemon."""
    arch, pattern = request.param
    [wheel] = ROOT.glob(pattern)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    program = ROOT / "build" / arch / "python"
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setattr("running.DRIFTD", [program, "-m", "agent"])

    def run(*words):
        env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH")}
        done = subprocess.run([program, *words], cwd=ROOT, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def on(*builds):
    return pytest.mark.parametrize("python", builds, indirect=True)


@on(ARM64, ARMHF)
@pytest.mark.parametrize("suite", SUITES)
def test_interpreted(python, tmp_path, suite):
    print(python("-m", "pytest", "-q", f"--basetemp={tmp_path / 'tests'}", *SUITES[suite]))


@on(ARM64, ARMHF, COMPILED)
def test_the_daemon_alerts_on_serial_and_mqtt_and_keeps_its_state(python, tmp_path, broker, fake_serial):
    config = MQTT_SOURCE + serial_source(fake_serial)
    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url, config) as daemon:
        daemon.wait_for_log("open at")
        for value in SENTINEL:
            client.publish("sensors/shed", json.dumps({"temp": value}))
            fake_serial.write(f"temp={value}\n")
        wait_for(lambda: len(events_of(client, kind="invalid", value=-127)) == 2)
        daemon.stop()
        assert {device["device"] for device in daemon.start().status()["watched"]} == {
            "bench",
            "sensors/shed",
        }


@on(ARM64, ARMHF, COMPILED)
def test_the_daemon_connects_over_tls(python, tmp_path, certificates):
    with Mosquitto(certificates.listener_config()) as broker:
        url = f"mqtts://127.0.0.1:{broker.port}"
        with Daemon(tmp_path, url, mqtt=f'ca_file = "{certificates.ca_file}"'):
            assert "New client connected" in broker.log


@on(COMPILED)
def test_the_wheel_is_compiled(python):
    assert "compiled" in python("-m", "agent", "--version")


@on(COMPILED)
def test_the_wheel_replays_a_recording(python, tmp_path):
    rows = (f"{1_700_000_000 + 60 * i},{value}\n" for i, value in enumerate(SENTINEL))
    (tmp_path / "shed.csv").write_text("time,temp\n" + "".join(rows))
    printed = python("-m", "agent", "replay", "--json", tmp_path / "shed.csv")
    [event] = map(json.loads, printed.splitlines())
    assert (event["kind"], event["value"]) == ("invalid", -127)


@on(COMPILED)
def test_the_wheel_continues_from_state_written_on_x86(python, tmp_path):
    print(python("-m", "pytest", "-q", f"--basetemp={tmp_path / 'tests'}", *SUITES["stored-state"]))
