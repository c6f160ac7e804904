"""The main loop. One thread owns the pipeline and every connection."""

from __future__ import annotations

import json
import logging
import select
import signal
import time
from dataclasses import replace
from functools import partial

from agent import topics
from agent.control_socket import ControlServer
from agent.daemon import control, status
from agent.daemon.connections import Connections, plan_brokers
from agent.daemon.extensions import Listener, start_extensions
from agent.daemon.privacy import make_private
from agent.daemon.refusals import Refusals
from agent.daemon.retained import Retained
from agent.daemon.systemd import Supervisor
from agent.daemon.waiter import Waiter
from agent.errors import UsageError
from agent.pipeline.events import Event
from agent.pipeline.reconcile import reconcile
from agent.pipeline.states import changed_states
from agent.settings import files
from agent.settings.tables import SettingError
from agent.state.journal import Journal
from agent.state.store import Store
from agent.version import VERSION, build

log = logging.getLogger("driftd")
TURN = 0.08  # seconds between drains while input is arriving: waking for each message costs far more
STATUS_EVERY = 60.0
STATUS_AT_MOST_EVERY = 1.0


class Daemon:
    def __init__(self, path: str) -> None:
        self._path = path
        self.settings = files.load_for_daemon(path)
        self.refusals = Refusals()
        self._stopping = self._reloading = False
        self._waiter = Waiter()
        self._supervisor = Supervisor()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        signal.signal(signal.SIGHUP, self._ask_to_reload)

        store = Store(files.state_folder(self.settings))
        self.journal = Journal(store, self.settings, time.time(), self._waiter.wake)
        make_private(files.state_folder(self.settings))
        self.pipeline = self.journal.pipeline
        self._origin = time.monotonic() - self.pipeline.clock.elapsed
        self.retained = Retained()
        self._extensions = start_extensions(self)
        self.journal.on_event = self._on_event
        self.connections = Connections(
            self.settings, self.journal.suffix, self.pipeline, self.refusals, self._listeners()
        )
        reconcile(self.pipeline)
        self._control = ControlServer(files.daemon_socket(self.settings), partial(control.answer, self))
        self._status_sent_at = 0.0
        self._status_covers = (0, 0)

    def run(self) -> None:
        log.info(
            "driftd %s (%s) is watching, with %d devices restored",
            VERSION,
            build(),
            len(self.pipeline.devices),
        )
        self._supervisor.tell("READY=1")
        ready: set[int] = set()
        while not self._stopping:
            if self._reloading:
                self._reload()
            now, messages = time.monotonic(), self.connections.messages
            self._turn(now, ready)
            ready = self._sleep(now, busy=self.connections.messages != messages)
        self._shut_down()

    def _turn(self, now: float, ready: set[int]) -> None:
        connections, outbox = self.connections, self.journal.outbox
        self.pipeline.clock.set(now - self._origin, time.time())
        for each in connections.inputs:
            each.service(now)
        self.pipeline.tick()
        if ready:
            self._control.service(ready)
        for extension in self._extensions:
            extension.service(now, ready)
        outbox.collect(connections.upstream, now)
        self.journal.service(now, connections.acknowledger())
        outbox.send(connections.upstream)
        self._publish_status(now)
        self._publish_states()
        self._supervisor.feed_watchdog(now)

    def _sleep(self, turn_began: float, busy: bool) -> set[int]:
        now = time.monotonic()
        drivers = [each.driver for each in self.connections.inputs]
        seconds = min(
            turn_began + TURN - now if busy else STATUS_EVERY,
            self.pipeline.due + self._origin - now,
            self._supervisor.due - now,
            max(self._status_due() - now, TURN),
            self.journal.patience(now),
            *(each.patience(now) for each in (*drivers, *self._extensions)),
        )
        descriptors = self._control.descriptors()
        for extension in self._extensions:
            descriptors += extension.descriptors()
        if not busy:
            descriptors += [(fd, select.POLLIN) for driver in drivers if (fd := driver.fileno()) is not None]
        return self._waiter.wait(seconds, descriptors)

    def _status_due(self) -> float:
        upstream = self.connections.upstream
        if not upstream.up:
            return float("inf")
        stale = self._status_covers != (upstream.connections, self.pipeline.incidents.seq)
        return self._status_sent_at + (STATUS_AT_MOST_EVERY if stale else STATUS_EVERY)

    def _publish_status(self, now: float) -> None:
        if now >= self._status_due():
            upstream, topic = self.connections.upstream, topics.of_node(self.settings.agent.node, "status")
            if upstream.publish(topic, json.dumps(status.summary(self)).encode(), retain=True):
                self._status_sent_at = now
                self._status_covers = (upstream.connections, self.pipeline.incidents.seq)

    def _publish_states(self) -> None:
        for device, state in changed_states(self.pipeline).items():
            self.retained.set(topics.state(self.settings.agent.node, device), state)
        if school := self.pipeline.school:
            for device, request in list(school.requests.items()):
                topic = topics.of_device(self.settings.agent.node, "requests", device)
                if self.connections.upstream.publish(topic, json.dumps(request).encode()):
                    del school.requests[device]
        self.retained.send(self.connections.upstream)

    def _listeners(self) -> dict[str, Listener]:
        return {topic: call for each in self._extensions for topic, call in each.listeners().items()}

    def _on_event(self, event: Event) -> None:
        for extension in self._extensions:
            extension.on_event(event)

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _ask_to_reload(self, *_: object) -> None:
        self._reloading = True

    def _reload(self) -> None:
        self._reloading = False
        try:
            settings = files.load_for_daemon(self._path)
            if replace(settings.agent, memory=0) != replace(self.settings.agent, memory=0):
                raise UsageError("a new [agent] node or state_dir needs a restart")
            plan = plan_brokers(settings)
        except (UsageError, SettingError) as error:
            log.error("not reloaded, so the old settings stay: %s", error)
            return
        self.settings = settings
        self.pipeline.configure(settings)
        for extension in self._extensions:
            extension.close()
        self._extensions = start_extensions(self)
        listeners, topics_before = self.connections.listeners, set(self.connections.listeners)
        listeners.clear()
        listeners.update(self._listeners())
        if plan != self.connections.plan or set(listeners) != topics_before:
            self._disconnect()
            self.connections.open_brokers(plan)
            self.journal.outbox.start_again(self.connections.upstream)
            self._status_covers = (0, 0)
        self.connections.set_ports(settings)
        sources = self.pipeline.silence.sources
        for name in sources.keys() - {source.title for source in settings.source}:
            del sources[name]
        reconcile(self.pipeline)
        log.info("reloaded %s", self._path)

    def _disconnect(self) -> None:
        upstream, now = self.connections.upstream, time.monotonic()
        self.journal.flush(now)
        self.connections.acknowledger()()
        self.journal.outbox.send(upstream)
        self.connections.close_brokers()
        self.journal.outbox.collect(upstream, now)

    def _shut_down(self) -> None:
        self._supervisor.tell("STOPPING=1")
        self._control.close()
        for extension in self._extensions:
            extension.close()
        self.connections.close_ports()
        self._disconnect()
        self.journal.flush(time.monotonic(), everything=True)
        self.journal.close()
        log.info("stopped")
