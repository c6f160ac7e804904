"""What the tests of outages and failing disks share."""

import subprocess
from collections import defaultdict

from rigs import wait_for
from running import MQTT_SOURCE, events_of

# Under these rules a device's first reading can raise an incident.
RULES = '[[channel]]\nmatch = "*"\nlimits = [0, 30]\n'
CONFIG = MQTT_SOURCE + RULES


def overheat(client, *names):
    for name in names:
        client.publish(f"sensors/{name}", '{"temp": 99}')


def cool(client, *names):
    for name in names:
        for step in range(30):
            client.publish(f"sensors/{name}", f'{{"temp": {20 + step % 7 / 10}}}')


def stories(client):
    """For each device, the states of its `limit` events in order of arrival."""
    found = defaultdict(list)
    for event in events_of(client, kind="limit"):
        found[event["device"].removeprefix("sensors/")].append(event["state"])
    return dict(found)


def wait_for_story(client, name, *states):
    wait_for(lambda: stories(client).get(name) == list(states), 40)


def caused_by(client, cause):
    return [event for event in events_of(client) if event["evidence"]["cause"] == cause]


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


class Mounts:
    """A private mount namespace, whose mounts vanish with it. `wrapper` runs a command inside."""

    def __enter__(self):
        command = ["unshare", "-m", "sh", "-c", "echo; read line"]
        self._holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline()
        self.wrapper = ["nsenter", "-m", "-t", str(self._holder.pid)]
        return self

    def run(self, *words, check=True):
        return subprocess.run([*self.wrapper, *map(str, words)], check=check).returncode

    def __exit__(self, *_):
        self._holder.communicate()
