import pytest
from places import ROOT
from running import MQTT_SOURCE, driftd, json_lines
from simulated import settings_from

from agent.pipeline.rulebook import Rulebook
from agent.settings.schema import Settings
from agent.settings.tables import SettingError, fill

SERIAL = '[[source]]\ntype = "serial"\nport = "/dev/ttyUSB0"\n'


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("[agent]\nmemroy = 1", "[agent] memroy: unknown key; choose from node, memory"),
        ("[agnet]", "agnet: unknown key; choose from agent, mqtt"),
        ('[agent]\nmemory = "lots"', '[agent] memory: expected a size such as "16 MiB"'),
        ("[agent]\nmemory = 16", '"64 KiB" or more'),
        ('[agent]\nnode = "a/b"', "[agent] node: expected a short name"),
        ('[mqtt]\nurl = "http://x"', '[mqtt] url: url must look like "mqtt://host"'),
        ('[mqtt]\nurl = "mqtt://me:hunter2@x"', "must not hold a user name or password"),
        ('[mqtt]\npassword = "hunter2"', "password_file"),
        ('[mqtt]\nusername = "a"\npassword_file = "/no/such"', "password_file: cannot read /no/such"),
        ('[[channel]]\nmatch = "*"\nlimits = [3, 1]', "[[channel]] number 1, limits: expected two numbers"),
        ('[[channel]]\nmatch = "*"\nvalid = [nan, 1]', "valid: expected two numbers"),
        ("[[channel]]\nlimits = [1, 3]", "match: this key is required"),
        ('[channel]\nmatch = "*"', "[[double brackets]]"),
        ('[[source]]\ntype = "can"', 'type: expected "mqtt" or "serial"'),
        ('[[source]]\ntype = "mqtt"\ntopics = ["a/#/b"]', "# must be the whole last level"),
        (SERIAL + 'baud = "fast"', "baud: expected a whole number"),
        (SERIAL + SERIAL, "another source"),
        ("[agent", "not valid TOML"),
        ("[agent]\nnode = \u201cpi\u201d", "(U+201C) there as a plain quote"),
        ('[agent]\nnode =\u00a0"pi"', "(U+00A0) there"),
        ("[mqtt]\npassword = hunter2", "not valid TOML"),
        ('[agent]\nnode = "p\u200bi"', "without the invisible character U+200B"),
        ('[[source]]\ntype = "mqtt."', "but found 'mqtt.'"),
        ('[[source]]\ntopics = ["a"]', "but it is missing"),
        (SERIAL + 'baud = "9600"', "with no quotes"),
    ],
)
def test_a_bad_file_names_the_key_and_what_would_work(tmp_path, text, told):
    path = tmp_path / "bad.toml"
    path.write_text(f"{text}\n{MQTT_SOURCE}")
    done = driftd("check", "-c", path, check=False)
    assert done.returncode == 2
    assert str(path) in done.stderr
    assert told in done.stderr
    assert "hunter2" not in done.stderr


def test_the_daemon_refuses_a_file_with_nothing_to_watch(tmp_path):
    (tmp_path / "empty.toml").touch()
    done = driftd("run", "-c", tmp_path / "empty.toml", check=False)
    assert (done.returncode, "add a [[source]]" in done.stderr) == (2, True)


@pytest.mark.parametrize("path", sorted((ROOT / "config").rglob("*.toml")), ids=str)
def test_the_shipped_files_are_valid_and_have_room(path):
    [plan] = json_lines("check", "-c", path)
    assert plan["memory"]["channels"] >= 500


@pytest.mark.parametrize(("written", "meant"), [("16 MiB", 2**24), ("16mib", 2**24), ("1.5MB", 1_500_000)])
def test_sizes_are_read_as_people_write_them(written, meant):
    assert settings_from(f'[agent]\nmemory = "{written}"').agent.memory == meant


def test_a_star_crosses_slashes_brackets_are_literal_and_later_tables_win():
    text = """
    [[channel]]
    match = "barn/*"
    valid = [-50, 50]
    limits = [0, 9]
    [[channel]]
    match = "*/t [C]"
    limits = [1, 2]
    """
    book = Rulebook(settings_from(text).channel)
    rules = book.rules_for("barn/loft", "t [C]")
    assert (rules.valid_high, rules.limit_high) == (50, 2)
    assert book.rules_for("barn/loft", "t C").limit_high == 9
    assert not book.rules_for("shed", "t").cannot_wait(1e9)


@pytest.mark.parametrize(
    ("key", "value", "told"),
    [
        ("protocol", "4", r"\[mqtt\] protocol: expected"),
        ("keepalive", 0, r"\[mqtt\] keepalive: expected"),
        ("ca_file", "a", "certificates are used only with mqtts://"),
        ("key_file", "a", "key_file needs cert_file"),
        ("password_file", "a", "a password needs a username"),
    ],
)
def test_broker_settings_that_cannot_work_are_named(key, value, told):
    with pytest.raises(SettingError, match=told):
        fill(Settings, {"mqtt": {key: value}})


GLOBS = [
    '[[channel]]\nmatch = "{}"',
    '[[peers]]\nmatch = "{}"',
    '[[alias]]\nname = "a"\nmatch = "{}"',
    '[summaries]\nmatch = ["a/*", "{}"]',
    '[[learner]]\ndevice = "a"\nfeatures = ["{}"]',
]
DEVICES = ['[[learner]]\ndevice = "{}"', '[[learner]]\ndevice = "a"\nlabel_device = "{}"']


@pytest.mark.parametrize("table", GLOBS + DEVICES)
@pytest.mark.parametrize(("written", "meant"), [("#", "*"), ("barn/+/Na+", "barn/*/Na+"), ("+/a/#", "*/a/*")])
def test_mqtt_wildcards_are_refused_with_what_to_write(table, written, meant):
    with pytest.raises(SettingError) as refusal:
        settings_from(table.format(written))
    assert (f'such as "{meant}"' if table in GLOBS else "one device's full name") in str(refusal.value)


@pytest.mark.parametrize("table", GLOBS + DEVICES)
@pytest.mark.parametrize("name", ["tank/Na+", "pump#2/flow", "+5V/++"])
def test_a_name_may_contain_a_plus_or_a_hash(table, name):
    assert name in repr(settings_from(table.format(name)))
