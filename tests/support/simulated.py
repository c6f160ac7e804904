"""The pipeline, driven by made-up signals."""

import json
import math
import random
import tomllib
from datetime import datetime
from types import SimpleNamespace

from event_schema import checked

from agent.control import dispatch
from agent.pipeline.playback import Playback
from agent.settings.schema import Settings
from agent.settings.tables import fill
from drivers.reading import Reading
from models import codec

HOUR, DAY = 3600, 86400
START = 1_767_225_600  # 2026-01-01


def settings_from(text=""):
    return fill(Settings, tomllib.loads(text))


def room(seed=1, mean=20.0, swing=2.0, noise=0.05):
    """A temperature with a daily cycle, weather and noise, as a function of seconds that only rise."""
    chance, weather, last = random.Random(seed), 0.0, 0.0

    def at(t):
        nonlocal weather, last
        kept = math.exp(-(t - last) / DAY)
        weather, last = kept * weather + chance.gauss(0, 0.2 * swing * math.sqrt(1 - kept * kept)), t
        return mean + swing * math.sin(2 * math.pi * t / DAY) + weather + chance.gauss(0, noise)

    return at


class Run:
    """Feeds the pipeline, and keeps each event with `at`, the seconds since the start."""

    def __init__(self, config=""):
        self.events = []
        self.now = 0.0
        self.playback = Playback(settings_from(config), "source", self._keep)
        self.pipeline = self.playback.pipeline

    def _keep(self, event):
        checked(json.loads(event.to_json()))
        self.events.append(
            event.fields | {"at": datetime.fromisoformat(event.fields["time"]).timestamp() - START}
        )

    def send(self, values, device="dev"):
        self.playback.play([Reading(device, {k: float(x) for k, x in values.items()}, START + self.now)])

    def play(self, seconds, every, signal):
        """`signal(t)` gives a value, {channel: value} or {device: {channel: value}}. None is no reading."""
        start = self.now
        for step in range(round(seconds / every)):
            self.now = start + step * every
            given = signal(self.now)
            if not isinstance(given, dict):
                given = {} if given is None else {"x": given}
            if given and not isinstance(next(iter(given.values())), dict):
                given = {"dev": given}
            for device, values in given.items():
                self.send(values, device)
        self.now = start + seconds
        return self

    def command(self, name, /, **fields):
        """Its events come with the next reading's."""
        return dispatch.obey(SimpleNamespace(pipeline=self.pipeline), {"command": name} | fields)

    def reload(self, config):
        self.pipeline.configure(settings_from(config))

    def restore(self, name="dev"):
        """Put a device through a checkpoint, as a restart would, and return what came back."""
        registry, device = self.pipeline.registry, self.pipeline.devices[name]
        device.listen(self.pipeline.clock.elapsed, True)
        registry.budget.taken -= registry.budget.cost(name, device.channels)
        registry.restore(codec.load(codec.dump(device)))
        self.pipeline.devices[name].listen(self.pipeline.clock.elapsed, True)
        self.pipeline.review_all()
        return self.pipeline.devices[name]

    def found(self, **wanted):
        return [event for event in self.events if wanted.items() <= event.items()]

    def story(self, **wanted):
        return [(event["state"], event["kind"]) for event in self.found(**wanted)]

    def alerts(self):
        return [(e["channel"], e["kind"]) for e in self.found(severity="warning") if e["state"] != "cleared"]
