"""One configuration for many nodes, and many nodes for one subscriber."""

import json
import os
import re
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from places import ROOT
from rigs import Client, Mosquitto, wait_for
from running import MQTT_SOURCE, Daemon, driftd, events_of

from agent.base.errors import UsageError
from agent.settings import files
from agent.settings.variables import substitute

LIMITS = '[[channel]]\nmatch = "*/temp"\nlimits = [0, 30]\n'
NODE = """
[agent]
node = "${NODE}"
state_dir = "STATE"
[mqtt]
url = "${BROKER}"
[[source]]
type = "mqtt"
topics = ["${AREA:-sensors}/#"]
"""


def load(folder, main, **additions):
    (folder / "conf.d").mkdir(exist_ok=True)
    (folder / "driftd.toml").write_text(main)
    for name, text in additions.items():
        (folder / f"conf.d/{name}.toml").write_text(text)
    return files.load_for_daemon(str(folder / "driftd.toml"))


def test_a_variable_is_text_unless_its_key_wants_a_number_or_a_flag(tmp_path, monkeypatch):
    monkeypatch.setenv("N", "0300")
    monkeypatch.setenv("EMPTY", "")
    loaded = load(
        tmp_path,
        """
        agent.node = "${N}"
        control.mqtt = "${EMPTY:-true}"
        source = [{type = "serial", port = "/dev/$x$${N}", baud = "${N}"}]
        channel = [{match = "*", limits = ["${UNSET:--2.5}", "${N}"]}]
        """,
    )
    assert (loaded.agent.node, loaded.control.mqtt, loaded.channel[0].limits) == ("0300", True, (-2.5, 300))
    assert (loaded.source[0].port, loaded.source[0].baud) == ("/dev/$x${N}", 300)


@settings(derandomize=True, max_examples=100)
@given(st.text("${}:-A\"'\\\n"))
def test_a_variable_is_never_read_again_and_any_text_can_be_escaped(text):
    assert substitute("${A}", {"A": text}) == text
    assert substitute(text.replace("$", "$$"), {}) == text


def test_additions_merge_tables_and_append_arrays_in_name_order(tmp_path):
    main = '[agent]\nnode = "main"\nmemory = "1 MiB"\n' + MQTT_SOURCE
    later = 'agent.node = "b"\n' + MQTT_SOURCE.replace("sensors", "b")
    loaded = load(tmp_path, main, b=later, a='agent.node = "a"', **{".hidden": "["})
    assert (loaded.agent.node, loaded.agent.memory) == ("b", 2**20)
    assert [source.topics for source in loaded.source] == [("sensors/#",), ("b/#",)]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("[mqtt", "this is not valid TOML"),
        ("mqtt.keepalive = 0", "[mqtt] keepalive: expected"),
        ('mqtt.keepalive = "${UNSET:-soon}"', "[mqtt] keepalive: expected a whole number"),
        ('mqtt.password_file = "/no/such/file"', "[mqtt] password_file: cannot read"),
        ('agent.node = "${UNSET}"', "[agent] node: the variable UNSET is not set"),
        ('agent.node = "${UNSET"', "[agent] node: write ${NAME}"),
        ('[[source]]\ntype = "serial"', "[[source]] number 1, port: this key is required"),
        ("[source]", "source: "),
        ("[nonsense]", "nonsense: unknown key"),
    ],
)
def test_an_error_names_the_file_at_fault(tmp_path, text, error):
    with pytest.raises(UsageError, match=re.escape(f"conf.d/a.toml: {error}")):
        load(tmp_path, 'mqtt.username = "pi"\n' + MQTT_SOURCE, a=text, b=MQTT_SOURCE)


def test_only_the_services_files_get_its_variables(tmp_path, monkeypatch):
    (tmp_path / "environment").write_text("SITE='north barn'\n")
    text = 'agent.node = "${SITE:-none}"\n' + MQTT_SOURCE
    assert load(tmp_path, text).agent.node == "none"
    monkeypatch.setattr(files, "DEFAULT_FILE", str(tmp_path / "driftd.toml"))
    assert load(tmp_path, text).agent.node == "north barn"


def node(folder, broker, name, **variables):
    daemon = Daemon(folder / name, broker.url)
    daemon.config.write_text(NODE.replace("STATE", f"{folder}/${{NODE}}/state") + LIMITS)
    daemon.env = os.environ | {"NODE": name, "BROKER": broker.url} | variables
    daemon.status = lambda: json.loads(driftd("status", "--json", "-c", daemon.config, env=daemon.env).stdout)
    return daemon


def overheat(client, device):
    for _ in range(5):
        client.publish(device, '{"temp": 45}')


def raised(client):
    return {(event["node"], event["device"]) for event in events_of(client, kind="limit", state="raised")}


def test_two_instances_split_a_gateways_topics_and_a_reload_reads_additions(tmp_path):
    with (
        Mosquitto() as broker,
        Client(broker, "driftd/#") as client,
        node(tmp_path, broker, "barn", AREA="barn") as barn,
        node(tmp_path, broker, "house", AREA="house") as house,
    ):
        overheat(client, "barn/loft")
        overheat(client, "house/attic")
        wait_for(lambda: raised(client) == {("barn", "barn/loft"), ("house", "house/attic")})
        assert [each.wait_for_messages(5)["messages"] for each in (barn, house)] == [5, 5]

        (barn.folder / "conf.d").mkdir()
        (barn.folder / "conf.d/yard.toml").write_text(MQTT_SOURCE.replace("sensors", "yard"))
        barn.reload()
        wait_for(lambda: overheat(client, "yard/shed") or ("barn", "yard/shed") in raised(client))


def documented_bridge(name, hub):
    manual = (ROOT / "docs/fleet.md").read_text()
    [bridge] = re.findall(r"```conf\n(connection .*?)```", manual, re.DOTALL)
    return bridge.replace("hub.example.org:1883", f"127.0.0.1:{hub.port}").replace("pi7", name)


@pytest.mark.slow
def test_ten_bridged_nodes_lose_nothing_in_an_outage(tmp_path):
    names = [f"pi{number}" for number in range(10)]
    with ExitStack() as stack:
        enter = stack.enter_context
        hub = enter(Mosquitto())
        subscriber = enter(Client(hub, "driftd/#"))
        brokers = [enter(Mosquitto(documented_bridge(name, hub))) for name in names]
        local = [enter(Client(broker, "driftd/#")) for broker in brokers]
        for name, broker in zip(names, brokers, strict=True):
            enter(node(tmp_path, broker, name))
        expected = set()

        def raise_everywhere(phase):
            for name, client in zip(names, local, strict=True):
                for device in (f"sensors/{phase}{number}" for number in range(3)):
                    overheat(client, device)
                    expected.add((name, device))
            wait_for(lambda: set().union(*map(raised, local)) == expected, 60)

        raise_everywhere("before")
        wait_for(lambda: raised(subscriber) == expected, 60)
        hub.stop()
        raise_everywhere("during")
        brokers[0].stop()  # its queue has to survive on disk
        brokers[0].start()
        assert len(raised(subscriber)) == 30
        hub.start()
        raise_everywhere("after")
        wait_for(lambda: raised(subscriber) == expected, 90)
        for name, client in zip(names, local, strict=True):
            sent = {event["seq"] for event in events_of(client)}
            assert sent == set(range(min(sent), max(sent) + 1))
            wait_for(
                lambda name=name, sent=sent: sent <= {e["seq"] for e in events_of(subscriber, node=name)}
            )
