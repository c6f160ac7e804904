"""The installed daemon and its peers as running processes, and the broker and traffic that feed them."""

import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from itertools import count, islice
from pathlib import Path

from measure import DRIFTD, broker, cpu_seconds, running, wait_until
from paho.mqtt.client import CallbackAPIVersion, Client

# Each field's level and the standard deviation of its noise.
FIELDS = {"temperature": (21, 0.1), "humidity": (55, 0.5), "pressure": (1013, 0.2), "vibration": (3, 0.2)}
WARM_UP = 300  # readings from each device; River's trees score nothing until they have seen 250
Message = tuple[str, str]


def healthy_values() -> Iterator[dict[str, float]]:
    chance = random.Random(1)
    while True:
        yield {name: round(chance.gauss(level, noise), 2) for name, (level, noise) in FIELDS.items()}


def traffic(root: str, channels: int) -> Iterator[Message]:
    """Healthy readings for ever, from each device in turn."""
    devices = channels // len(FIELDS)
    return ((f"{root}/device{n % devices}", json.dumps(each)) for n, each in zip(count(), healthy_values()))


class Program:
    name: str
    process: subprocess.Popen

    def handled(self) -> int:
        raise NotImplementedError

    def cpu(self) -> float:
        return cpu_seconds(self.process.pid)

    def catch_up(self, expected: int) -> None:
        wait_until(lambda: self.handled() >= expected, f"{self.name} to handle {expected} messages", 300)


class Daemon(Program):
    name = "driftd"

    def __init__(self, site: "Site", root: str, memory: str = "16 MiB", tables: str = "") -> None:
        self._stack, self._folder = site.stack, Path(tempfile.mkdtemp(dir=site.folder))
        self._config = self._folder / "driftd.toml"
        self._config.write_text(
            f'[agent]\nstate_dir = "{self._folder}"\nmemory = "{memory}"\n'
            f'[mqtt]\nurl = "mqtt://127.0.0.1:{site.port}"\n'
            f'[[source]]\ntype = "mqtt"\ntopics = ["{root}/#"]\n{tables}'
        )
        self.start()

    def start(self) -> float:
        """Returns the seconds from its launch until it told systemd's socket that it was ready."""
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as supervisor:
            supervisor.bind("")
            supervisor.settimeout(60)
            environment = os.environ | {"NOTIFY_SOCKET": f"@{supervisor.getsockname()[1:].decode()}"}
            log = self._stack.enter_context((self._folder / "log").open("a"))
            command, began = [DRIFTD, "run", "-c", self._config], time.monotonic()
            self.process = self._stack.enter_context(running(command, env=environment, stderr=log))
            supervisor.recv(100)
            seconds = time.monotonic() - began
        wait_until(lambda: self.status()["upstream"]["up"], "driftd to connect")
        return seconds

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def status(self) -> dict:
        result = subprocess.run([DRIFTD, "status", "-c", self._config, "--json"], capture_output=True)
        if result.returncode:
            raise SystemExit(f"driftd does not answer:\n{(self._folder / 'log').read_text()}")
        return json.loads(result.stdout)

    def handled(self) -> int:
        return self.status()["messages"]

    def check_channels(self, channels: int) -> None:
        if (found := self.status()["channels"]) != channels:
            raise SystemExit(f"driftd watches {found} of the {channels} channels")


class Peer(Program):
    """`peer.py`, doing one of its kinds of work."""

    def __init__(self, site: "Site", root: str, work: str, qos: int = 0) -> None:
        self.name = "paho + json.loads only" if work == "none" else f"paho + River {version('river')}"
        script = Path(__file__).with_name("peer.py")
        command = [sys.executable, script, work, f"{root}/#", f"--port={site.port}", f"--qos={qos}"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = site.stack.enter_context(running(command, **pipes))
        if not self.process.stdout.readline():
            raise SystemExit(f"{self.name} did not start")

    def handled(self) -> int:
        print(file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())


class Site:
    """A private broker, a publisher, and whatever is started on them."""

    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.port = stack.enter_context(broker(self.folder))
        self._publisher = self.client()

    def client(self) -> Client:
        client = Client(CallbackAPIVersion.VERSION2)
        client.max_inflight_messages_set(0)
        client.connect("127.0.0.1", self.port)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.loop_start()
        self.stack.callback(client.loop_stop)
        self.stack.callback(client.disconnect)
        return client

    def publish(self, messages: Iterable[Message], rate: float = 0.0, qos: int = 0) -> None:
        """As fast as the broker takes them, unless there is a rate."""
        start = time.monotonic()
        for n, (topic, payload) in enumerate(messages):
            sent = self._publisher.publish(topic, payload, qos)
            if rate:
                time.sleep(max(0, start + (n + 1) / rate - time.monotonic()))
            elif n % 500 == 0:
                sent.wait_for_publish()
        sent.wait_for_publish()

    def warm_up(self, programs: Sequence[Program], messages: Iterator[Message], total: int) -> None:
        expected = [program.handled() + total for program in programs]
        self.publish(islice(messages, total))
        for program, number in zip(programs, expected, strict=True):
            program.catch_up(number)


@contextmanager
def new_site() -> Iterator[Site]:
    with ExitStack() as stack:
        yield Site(stack)
