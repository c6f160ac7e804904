"""A daemon in simulated time and in this process, seen as its owner sees it: by events and answers.

Everything that knows driftd's insides is in the last part of `Station`, and follows `agent/daemon/daemon.py`.
"""

import json
from types import SimpleNamespace

import pytest
from event_schema import checked
from simulated import START, settings_from

from agent.control import dispatch
from agent.control.control_socket import encode
from agent.daemon.intake import Intake
from agent.state.restoring import restore
from agent.state.store import Store
from drivers.formats.messages import MessageDecoder
from drivers.reading import Reading

ANY_TOPIC = '\n[[source]]\ntype = "mqtt"\ntopics = ["#"]\n'


class Station:
    """`now` is true seconds since the start: it runs on while the daemon is off, and is never stepped.

    `events` has what reached the broker, once each, with `at`, the `now` at which it did. A configuration
    with no `[[source]]` gets one, named "mqtt".

    Every change to an incident is committed, as in a daemon. The hourly checkpoints would take most of a
    test's time, so they are made only while `autosave` is set. Set it some hours before a `crash`.
    """

    def __init__(self, folder, config="", *, now=0.0, autosave=False, problems=()):
        self.folder, self.now, self.autosave = folder, now, autosave
        self.events = []
        self._config = config
        self._clock_error = 0.0
        self._problems = dict(problems)  # by source, as `link` sets them
        self._seen = set()
        self._decoder = MessageDecoder(lambda *refusal: pytest.fail(str(refusal)))
        self._start()

    @property
    def wall(self):
        """What the node's clock says."""
        return START + self.now + self._clock_error

    # What happens to it

    def send(self, device, values, stamp=None, source=None, texts=None):
        """A number stands for {"temperature": number}. `stamp` is the device's own, in epoch seconds."""
        values = values if isinstance(values, dict) else {"temperature": values}
        self._receive(Reading(device, {name: float(x) for name, x in values.items()}, stamp, texts), source)

    def publish(self, topic, payload):
        """An MQTT message, as text or as what JSON makes of it."""
        text = payload if isinstance(payload, str) else json.dumps(payload)
        for reading in self._decoder.decode(topic, text.encode()):
            self._receive(reading, None)

    def announce(self, device, online, source=None):
        """An availability topic speaks for a device and those under it."""
        reading = Reading(device, {})
        reading.online = online
        self._receive(reading, source)

    def play(self, seconds, every, signals, source=None):
        """Send, then wait, for this long. `signals` has for each device its values, or a function of `now`
        that gives them. None is no message."""
        end = self.now + seconds
        while self.now < end:
            for device, signal in signals.items():
                if (values := signal(self.now) if callable(signal) else signal) is not None:
                    self.send(device, values, source=source)
            self.wait(min(every, end - self.now))

    def wait(self, seconds):
        end = self.now + seconds
        while (due := self._due()) < end:
            self.now = max(self.now, due)
            self._turn()
        self.now = end
        self._turn()

    def link(self, source, problem):
        """The source is down, and what is sent to it is lost, until the problem is ""."""
        self._problems[source] = problem
        self._turn()

    def step_clock(self, seconds):
        self._clock_error += seconds
        self._turn()

    def reload(self, config):
        self._config = config
        self._reconfigure()

    def restart(self, off_for=0.0, config=None):
        self._save(everything=True)
        self.crash(off_for, config)

    def crash(self, off_for=0.0, config=None):
        """Lose what was not committed, and start again."""
        self.close()
        self.now += off_for
        self._config = self._config if config is None else config
        self._start()

    def command(self, name, /, **fields):
        """The answer, which must not be an error."""
        answer = self._obey({"command": name, **fields})
        assert "error" not in answer, answer
        return answer

    # What its owner has heard. `about` is text anywhere in an event, and `wanted` are exact fields.

    def found(self, since=0.0, about="", **wanted):
        return [
            event
            for event in self.events
            if event["at"] >= since and wanted.items() <= event.items() and about in json.dumps(event)
        ]

    def alerts(self, since=0.0, about="", **wanted):
        """The alerts that were raised, raised again or told once."""
        found = self.found(since, about, **wanted)
        return [event for event in found if event["severity"] != "info" and event["state"] != "cleared"]

    def standing(self, about="", **wanted):
        """The latest such alert of each incident that has not cleared."""
        cleared = {event["incident"] for event in self.found(state="cleared")}
        latest = {event["incident"]: event for event in self.alerts(0.0, about, state="raised", **wanted)}
        return [event for incident, event in latest.items() if incident not in cleared]

    # The daemon

    def _start(self):
        settings = self._settings()
        self._journal = restore(Store(self.folder), settings, self.wall, lambda: None)
        self._pipeline = self._journal.pipeline
        self._origin = self.now - self._pipeline.clock.elapsed
        self._upstream = _Broker(self._hear)
        self._connect(settings)
        self._save()

    def _settings(self):
        return settings_from(self._config + ("" if "[[source]]" in self._config else ANY_TOPIC))

    def _reconfigure(self):
        settings = self._settings()
        self._pipeline.configure(settings)
        self._connect(settings)

    def _connect(self, settings):
        pipeline = self._pipeline
        connections = SimpleNamespace(intake=Intake(), upstream=self._upstream, brokers=[])
        self._node = SimpleNamespace(
            settings=settings, journal=self._journal, pipeline=pipeline, connections=connections
        )
        self._sources = {s.title: pipeline.add_source(s.title, s.type == "serial") for s in settings.source}
        pipeline.keep_sources(settings)
        self._turn()

    def _receive(self, reading, source):
        source = source or next(iter(self._sources))
        if not self._problems.get(source):
            self._pipeline.feed(reading, self._sources[source])
            self._turn()

    def _obey(self, request):
        answer = json.loads(encode(dispatch.obey(self._node, request)))
        self._turn()
        return answer

    def _due(self):
        # A millisecond late, or rounding could leave the pipeline for ever just short of its deadline.
        return self._pipeline.due + self._origin + 0.001

    def _turn(self):
        pipeline, journal = self._pipeline, self._journal
        pipeline.clock.set(float(self.now - self._origin), self.wall)
        for name, source in self._sources.items():
            pipeline.set_link(source, self._problems.get(name, ""))
        pipeline.tick()
        if self.autosave:
            journal._checkpoints.mark_due()
        if journal._has_changes():
            self._save()

    def _save(self, everything=False):
        """Commit, and deliver until the outbox is empty."""
        journal = self._journal
        journal.flush(self.now, everything)
        journal.outbox.send(self._upstream)
        assert not journal.problem
        assert not self._pipeline.crashes.count
        if self._upstream.results:
            journal.outbox.collect(self._upstream, self.now)
            self._save()

    def _hear(self, payload):
        event = checked(json.loads(payload))
        if event["id"] not in self._seen:
            self._seen.add(event["id"])
            self.events.append(event | {"at": self.now})

    def close(self):
        self._journal.close()


class _Broker:
    """Stands for the link to a broker that takes everything at once."""

    up, problem, connection = True, "", 1

    def __init__(self, hear):
        self.results = []
        self._hear = hear

    def publish(self, topic, payload, token):
        self._hear(payload)
        self.results.append((token, ""))
        return True

    def take_results(self):
        results, self.results = self.results, []
        return results
