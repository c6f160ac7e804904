"""A new detector takes one file and one line. They are added to a copy of the source, which is then run."""

import json
import os
import shutil
import subprocess
import sys

from places import ROOT

OF_A_CHANNEL = """
from models.signals.detector import Detector
from models.signals.kinds import Kind


class Frost(Detector):
    SAVED_AS = "frost/1"
    KINDS = (Kind("frost", "anomaly"),)
    SENTENCES = {"frost": "{name} has fallen to {value}"}

    def __init__(self):
        self.value = 0.0

    def observe(self, sample, baseline):
        self.value = sample.value
        return self.value < 0.0

    def state(self, sample, baseline):
        if self.value < 0.0:
            sample.alert("frost", "frost", sample.time).value = self.value
"""
OF_A_DEVICE = """
from models.signals.device_detector import DeviceDetector
from models.signals.kinds import Kind


class Backflow(DeviceDetector):
    SAVED_AS = "backflow/1"
    KINDS = (Kind("backflow", "failure"),)
    SENTENCES = {"backflow": "{name} is running backwards"}

    def __init__(self):
        self.backwards = False

    def observe(self, sample, channels):
        self.backwards = channels["inlet"].latest() < channels["outlet"].latest()
        return self.backwards

    def state(self, sample, channels):
        if self.backwards:
            sample.alert("backflow", "backflow", sample.time)
"""
STORY = """
import json, pathlib

import event_schema

event_schema.checked = lambda event: event  # the published schema lists only the kinds that are released

from sensors import steady, table
from station import Station

station, outlet = Station(pathlib.Path("state")), steady(2)


def play(level):
    inlet = steady(level)
    station.play(3600, 60, {"pipe": lambda t: {"inlet": inlet(t), "outlet": outlet(t)}})


play(5)
play(-3)
station.restart()
play(-3)
station.reload(table("*", 'disable = ["frost", "backflow"]'))
station.reload("")
play(5)
print(json.dumps(station.events))
"""


def add(signals, catalogue, name, source):
    (signals / f"{name.lower()}.py").write_text(source)
    listed = (signals / catalogue).read_text()
    line = f'    "{name.lower()}:{name}",\n'
    (signals / catalogue).write_text(listed.replace("_LISTED = (\n", "_LISTED = (\n" + line))


def test_it_is_told_saved_disabled_and_cleared_like_any_other(tmp_path):
    for package in ("agent", "drivers", "models"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("*.so"))
    add(tmp_path / "models/signals", "catalogue.py", "Frost", OF_A_CHANNEL)
    add(tmp_path / "models/signals", "device_catalogue.py", "Backflow", OF_A_DEVICE)
    (tmp_path / "state").mkdir()
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT / "tests/support")])}
    done = subprocess.run(
        [sys.executable, "-c", STORY], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    events = json.loads(done.stdout)
    for kind, group, channel, words in [
        ("frost", "anomaly", "inlet", "inlet has fallen to -3"),
        ("backflow", "failure", None, "pipe is running backwards"),
    ]:
        told = [event for event in events if event["kind"] == kind]
        assert [event["evidence"]["cause"] for event in told] == [kind, "unwatched", kind, "recovered"]
        assert (told[0]["class"], told[0]["channel"], told[0]["severity"]) == (group, channel, "warning")
        assert told[0]["message"].startswith(words)
