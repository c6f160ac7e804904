"""The main loop. One thread owns the pipeline and every connection."""

from __future__ import annotations

import logging
import select
import signal
import time
from dataclasses import replace
from functools import partial

from agent.base.errors import UsageError
from agent.base.version import VERSION, build
from agent.control import dispatch
from agent.control.control_socket import ControlServer
from agent.daemon.advice import Advice
from agent.daemon.announcer import Announcer
from agent.daemon.connections import Plan, plan_brokers
from agent.daemon.node import Node
from agent.daemon.systemd import Supervisor
from agent.daemon.waiter import Waiter
from agent.extensions.extension import Extension, start_extensions
from agent.incidents.events import Event
from agent.settings import files, places
from agent.settings.tables import SettingError

log = logging.getLogger("driftd")
TURN = 0.08  # seconds between drains while input is arriving: waking for each message costs far more
LONGEST_SLEEP = 60.0


class Daemon:
    def __init__(self, path: str) -> None:
        self._path = path
        settings = files.load_for_daemon(path)
        self._stopping = self._reloading = False
        self._waiter = Waiter()
        self._supervisor = Supervisor()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)
        signal.signal(signal.SIGHUP, self._ask_to_reload)

        self._node = node = Node(settings, self._waiter.wake)
        node.journal.on_event = self._on_event
        self._origin = time.monotonic() - node.pipeline.clock.elapsed
        self._announcer = Announcer(node)
        self._extensions: list[Extension] = []
        self._connect(plan_brokers(settings))
        self._control = ControlServer(places.daemon_socket(settings), partial(dispatch.answer, node))

    def run(self) -> None:
        restored = len(self._node.pipeline.devices)
        log.info("driftd %s (%s) is watching, with %d devices restored", VERSION, build(), restored)
        self._supervisor.tell("READY=1")
        ready: set[int] = set()
        while not self._stopping:
            if self._reloading:
                self._reload()
            now = time.monotonic()
            ready = self._sleep(now, busy=self._turn(now, ready))
        self._shut_down()

    def _turn(self, now: float, ready: set[int]) -> bool:
        """Returns whether any input had arrived."""
        node = self._node
        connections, outbox = node.connections, node.journal.outbox
        node.pipeline.clock.set(now - self._origin, time.time())
        busy = False
        for each in connections.inputs:
            busy |= each.service(now)
        node.pipeline.tick()
        if ready:
            self._control.service(ready)
        for extension in self._extensions:
            extension.service(now, ready)
        outbox.collect(connections.upstream, now)
        node.journal.service(now, connections.acknowledger())
        outbox.send(connections.upstream)
        self._announcer.service(now)
        self._advice.service(now)
        self._supervisor.feed_watchdog(now)
        return busy

    def _sleep(self, turn_began: float, busy: bool) -> set[int]:
        node, now = self._node, time.monotonic()
        drivers = [each.driver for each in node.connections.inputs]
        seconds = min(
            turn_began + TURN - now if busy else LONGEST_SLEEP,
            node.pipeline.due + self._origin - now,
            self._supervisor.due - now,
            self._advice.due - now,
            max(self._announcer.status_due() - now, TURN),
            node.journal.patience(now),
            *[each.patience(now) for each in (*drivers, *self._extensions)],
        )
        descriptors = self._control.descriptors()
        for extension in self._extensions:
            descriptors += extension.descriptors()
        if not busy:
            descriptors += [(fd, select.POLLIN) for driver in drivers if (fd := driver.fileno()) is not None]
        return self._waiter.wait(seconds, descriptors)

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
            if replace(settings.agent, memory=0) != replace(self._node.settings.agent, memory=0):
                raise UsageError("a new [agent] node or state_dir needs a restart")
            plan = plan_brokers(settings)
        except (UsageError, SettingError) as error:
            log.error("not reloaded, so the old settings stay: %s", error)
            return
        self._node.settings = settings
        self._node.pipeline.configure(settings)
        self._connect(plan)
        log.info("reloaded %s", self._path)

    def _connect(self, plan: Plan) -> None:
        """Bring the optional parts and the connections into line with the settings."""
        node, connections = self._node, self._node.connections
        for extension in self._extensions:
            extension.close()
        self._extensions = start_extensions(node)
        listeners = {topic: call for each in self._extensions for topic, call in each.listeners().items()}
        reconnecting = not connections.serves(plan, listeners)
        if reconnecting and connections.plan:
            self._disconnect(plan)
        connections.set_brokers(plan, listeners)
        connections.set_ports(node.settings)
        node.pipeline.keep_sources(node.settings)
        self._advice = Advice(node, time.monotonic())
        # A filter is on record before a broker has it, so that no crash can leave it behind.
        if reconnecting and node.pipeline.notes.changed:
            node.journal.flush(time.monotonic())

    def _disconnect(self, next_plan: Plan) -> None:
        connections, journal, now = self._node.connections, self._node.journal, time.monotonic()
        journal.flush(now)
        connections.acknowledger()()
        journal.outbox.send(connections.upstream)
        connections.close_brokers(next_plan)
        journal.outbox.collect(connections.upstream, now)

    def _shut_down(self) -> None:
        self._supervisor.tell("STOPPING=1")
        self._control.close()
        for extension in self._extensions:
            extension.close()
        self._node.connections.close_ports()
        self._disconnect(self._node.connections.plan)
        self._node.journal.flush(time.monotonic(), everything=True)
        self._node.journal.close()
        log.info("stopped")
