"""The installed command, run once or as a daemon."""

import json
import signal
import subprocess

from event_schema import checked
from rigs import DRIFTD, wait_for


def driftd(*words, stdin=None, check=True, env=None):
    done = subprocess.run(
        [*DRIFTD, *map(str, words)], input=stdin, capture_output=True, text=True, env=env, timeout=300
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def json_lines(*words, stdin=None):
    lines = [json.loads(line) for line in driftd(*words, "--json", stdin=stdin).stdout.splitlines()]
    return [checked(line) if "seq" in line or "incident" in line else line for line in lines]


def events_of(client, **wanted):
    """The events that a client has received, once each, whose fields are as wanted."""
    found = {}
    for topic, payload in list(client.messages):
        if topic.split("/")[2] in ("alerts", "notices"):
            event = checked(json.loads(payload)) | {"topic": topic}
            found.setdefault((event["id"], topic), event)
    return [event for event in found.values() if wanted.items() <= event.items()]


MQTT_SOURCE = '[[source]]\ntype = "mqtt"\ntopics = ["sensors/#"]\n'


def serial_source(port, name="bench"):
    return f'[[source]]\ntype = "serial"\nname = "{name}"\nport = "{port.path}"\nbaud = 115200\n'


class Daemon:
    """`driftd run` as node "pi", with its files in `folder`. `agent` and `mqtt` add keys to those tables."""

    def __init__(self, folder, url, rest=MQTT_SOURCE, *, agent="", mqtt="", env=None, wrapper=()):
        folder.mkdir(exist_ok=True)
        self.folder, self.url, self.env, self.wrapper = folder, url, env, wrapper
        self.config, self.state = folder / "driftd.toml", folder / "state"
        self.process = None
        self.configure(rest, agent=agent, mqtt=mqtt)

    def configure(self, rest=MQTT_SOURCE, *, agent="", mqtt=""):
        head = (
            f'[agent]\nnode = "pi"\nstate_dir = "{self.state}"\n{agent}\n[mqtt]\nurl = "{self.url}"\n{mqtt}\n'
        )
        self.config.write_text(head + rest)

    @property
    def log(self):
        """What it has logged since it last started."""
        return (self.folder / "log").read_text()

    def start(self, connected=True):
        with (self.folder / "log").open("w") as log:
            command = [*self.wrapper, *DRIFTD, "run", "-c", self.config]
            self.process = subprocess.Popen(command, stderr=log, env=self.env)
        self.wait_for_log("is watching")
        if connected:
            self.wait_for_log("connected")
            self.status()  # by the time it answers, it has subscribed
        return self

    def wait_for_log(self, text, times=1):
        wait_for(lambda: self.log.count(text) >= times or self.process.poll() is not None)
        assert self.process.poll() is None, self.log

    def ask(self, *words):
        return json_lines(*words, "-c", self.config)

    def status(self):
        return self.ask("status")[0]

    def wait_for_messages(self, count):
        return wait_for(lambda: (status := self.status())["messages"] >= count and status)

    def reload(self):
        done = self.log.count("reloaded")
        self.process.send_signal(signal.SIGHUP)
        self.wait_for_log("reloaded", done + 1)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(20) == 0, self.log
        assert "Traceback" not in self.log, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self if self.process else self.start()

    def __exit__(self, failure, *_):
        if self.process.poll() is None and not failure:
            self.stop()
        self.kill()
