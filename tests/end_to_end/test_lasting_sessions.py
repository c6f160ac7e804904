"""Whatever changes in the configuration, what a broker queued is read once, and never when it is stale."""

import json
from contextlib import ExitStack

import paho.mqtt.client as paho
import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from rigs import Client, Mosquitto, wait_for
from running import Daemon

from agent.state.store import Batch, Store

pytestmark = pytest.mark.parametrize("protocol", ["5", "3.1.1"])
EXTRAS = "[home_assistant]\ndiscovery = true\n[control]\nmqtt = true\n"
# Overlapping subscriptions then give copies under MQTT 3.1.1 too.
TELLING = "allow_duplicate_messages true\nlog_type all"


class Site:
    """A daemon and two brokers. `home` is upstream at first."""

    def __init__(self, stack, folder, protocol):
        self.home, self.barn = (stack.enter_context(Mosquitto(TELLING)) for _ in range(2))
        self.clients = {each: stack.enter_context(Client(each)) for each in (self.home, self.barn)}
        self.protocol = f'protocol = "{protocol}"\n'
        self.daemon = Daemon(folder, self.home.url)
        self.ends = 0
        stack.callback(lambda: self.daemon.process and self.daemon.kill())

    def source(self, broker, *filters):
        table = f'[[source]]\ntype = "mqtt"\ntopics = {json.dumps([*filters, "end/#"])}\n'
        return table + f'url = "{broker.url}"\n{self.protocol}'

    def configure(self, tables):
        """Start or reload, and wait until each broker that is read has answered the subscription."""
        read = [each for each in self.clients if each.url in tables]
        before = [each.log.count("SUBACK to driftd") for each in read]
        self.daemon.configure(tables, mqtt=self.protocol)
        running = self.daemon.process and self.daemon.process.poll() is None
        self.daemon.reload() if running else self.daemon.start()
        for each, count in zip(read, before, strict=True):
            wait_for(lambda each=each, count=count: each.log.count("SUBACK to driftd") > count)

    def send(self, broker, *topics):
        for topic in topics:
            self.clients[broker].publish(topic, '{"temp": 20}')

    def messages_read(self, *brokers):
        """How many since the start, once all that the brokers hold has come."""
        for broker in brokers:
            self.ends += 1
            self.send(broker, f"end/{self.ends}")
            wait_for(lambda: self._times_heard(f"end/{self.ends}"))
        ends = sum(self._times_heard(f"end/{number + 1}") for number in range(self.ends))
        return self.daemon.status()["messages"] - ends

    def _times_heard(self, topic):
        return self.daemon.ask("query", "topic", topic)[0]["high"]


@pytest.fixture
def site(tmp_path, protocol):
    with ExitStack() as stack:
        yield Site(stack, tmp_path, protocol)


@pytest.mark.parametrize("end", [Daemon.stop, Daemon.kill])
def test_filters_that_change_between_runs(site, end):
    home = site.home
    site.configure(site.source(home, "s/a", "gone/#") + EXTRAS)
    end(site.daemon)
    site.send(home, "s/a", "gone/x", "homeassistant/status", "s/a")
    site.configure(site.source(home, "s/#"))
    site.send(home, "s/a", "s/b", "gone/y")
    assert site.messages_read(home) == 4
    assert not [line for line in home.log.splitlines() if "PUBLISH to driftd" in line and "gone/y" in line]


def test_a_filter_added_by_a_reload_is_removed_after_a_crash(site):
    home = site.home
    site.configure(site.source(home, "s/a"))
    site.configure(site.source(home, "s/+"))
    site.daemon.kill()
    site.send(home, "s/b")
    site.configure(site.source(home, "s/#"))
    site.send(home, "s/a")
    assert site.messages_read(home) == 2


def test_a_filter_removed_during_an_outage_is_removed_after_a_crash(site):
    home = site.home
    site.configure(site.source(home, "s/a"))
    home.stop()
    site.daemon.configure(site.source(home, "s/#"), mqtt=site.protocol)
    site.daemon.reload()
    site.daemon.kill()
    home.start()
    site.configure(site.source(home, "s/#"))
    site.send(home, "s/a")
    assert site.messages_read(home) == 1


def test_a_setting_that_is_undone_replays_nothing(site):
    for extras in ("", EXTRAS, ""):
        site.configure(site.source(site.home, "s/#") + extras)
        site.send(site.home, "s/a")
        read = site.messages_read(site.home)
    assert read == 3


def test_tables_may_be_split_and_reordered_and_the_upstream_may_change(site):
    home, barn = site.home, site.barn
    site.configure(site.source(home, "a", "b") + site.source(barn, "c"))
    site.daemon.stop()
    site.send(home, "a", "b")
    site.send(barn, "c")
    site.daemon.url = barn.url
    named = site.source(home, "b") + 'name = "second"\n'
    site.configure(site.source(barn, "c") + named + site.source(home, "a"))
    assert site.messages_read(home, barn) == 3


@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("which", ["home", "barn"])
def test_a_broker_that_comes_back_brings_no_backlog(site, which, stopped):
    dropped, kept = (site.home, site.barn) if which == "home" else (site.barn, site.home)
    both = site.source(kept, "s/#") + site.source(dropped, "s/#")
    site.configure(both)
    if stopped:
        site.daemon.stop()
    site.configure(site.source(kept, "s/#"))
    site.daemon.kill()
    assert ("UNSUBSCRIBE" in dropped.log) == (dropped is site.barn and not stopped)
    site.send(dropped, "s/stale")
    site.configure(both)
    assert site.messages_read(dropped) == 0
    site.daemon.stop()
    site.send(dropped, "s/queued")
    site.configure(both)
    assert wait_for(lambda: site.daemon.status()["messages"]) == 1


def leave_session(broker, client_id, filters, protocol):
    if protocol == "5":
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, client_id, protocol=paho.MQTTv5)
        lasting = Properties(PacketTypes.CONNECT)
        lasting.SessionExpiryInterval = 3600
        client.connect("127.0.0.1", broker.port, clean_start=False, properties=lasting)
    else:
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, client_id, clean_session=False)
        client.connect("127.0.0.1", broker.port)
    client.subscribe([(each, 1) for each in filters])
    wait_for(lambda: client.loop(0.01) or f"SUBACK to {client_id}" in broker.log)
    client.disconnect()


def test_the_sessions_of_the_first_release_are_taken_over(site, protocol):
    home, barn = site.home, site.barn
    store = Store(site.daemon.state)
    store.commit(Batch(facts={"suffix": "0badf00d"}))
    store.close()
    upstream = ["s/#", "end/#", "homeassistant/status", "driftd/pi/command"]
    leave_session(home, "driftd-pi-0-0badf00d-e5cd4b3d", upstream, protocol)
    leave_session(barn, "driftd-pi-1-0badf00d-45af9544", ["b/+/+", "end/#"], protocol)
    site.send(home, "s/a")
    site.send(barn, "b/x/t")
    site.configure(site.source(home, "s/#") + site.source(barn, "b/+/t", "b/x/+") + EXTRAS)
    assert site.messages_read(home, barn) == 2
