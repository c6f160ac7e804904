"""What `replay` says about how it read a file, and what it takes from a configuration."""

import json
import os

import pytest
from places import ROOT
from running import driftd, json_lines
from simulated import START

EXPORTS = ROOT / "tests/fixtures/exports"


def account(*words, **options):
    return driftd("replay", *words, env=os.environ | {"TZ": "EST5"}, **options).stderr.splitlines()


def test_it_says_how_it_read_a_loggers_file():
    assert account(EXPORTS / "hobo_year_first.csv")[:3] == [
        'Time: column "Date Time, GMT+02:00", year first, in UTC+02:00.',
        "Span: 2022-05-09 18:00:00+02:00 to 2022-05-13 06:30:00+02:00 (4 days), usually 30 min apart.",
        "Columns passed over: #.",
    ]
    assert account(EXPORTS / "sensor_community_short_rows.csv")[:2] == [
        'Time: column "Time", in local time.',
        "Span: 2024-09-17 00:00:40-05:00 to 2024-09-17 01:38:10-05:00 (98 min), usually 150 s apart.",
    ]


def test_it_says_how_it_read_a_long_table():
    assert account(EXPORTS / "influx_fields.csv") == [
        'Time: column "_time", in UTC, as written in its cells.',
        "Span: 2025-03-04 08:00:00+00:00 to 2025-03-04 10:25:00+00:00 (2 h), usually 5 min apart.",
        "Devices are named by: _measurement, host, topic.",
        "Channels are named by: _field.",
        "Columns passed over: result, table, _start, _stop.",
        "Channels of mqtt_consumer/pi/air/study: co2, humidity, temperature.",
        "90 rows, 3 channels: 0 alerts and 0 notices.",
    ]


def test_it_says_when_there_is_no_time():
    assert "a second apart" in account("-", stdin="t\n1\n2\n")[0]


def test_it_says_when_times_repeat():
    rows = "".join(f"{START + 60 * (n // 2)},{n}.5\n" for n in range(40))
    assert "Times repeat within a channel in 20 of the first" in account("-", stdin=f"time,t\n{rows}")[2]


@pytest.mark.parametrize(("heading", "zone"), [("time (IST)", ""), ("time", " IST")])
def test_it_says_when_a_zone_is_not_followed(heading, zone):
    said = account("-", stdin=f"{heading},t\n2025-03-04 08:00{zone},1\n")[0]
    assert "in local time, since the zone IST is ambiguous or unknown" in said


def test_the_account_stays_short_and_off_standard_output():
    header = ",".join(["time", "device", *(f"c{n}" for n in range(22))])
    rows = [f"{START + 60 * step},d{n}{',1' * 22}" for n in range(25) for step in range(12 * n, 12 * n + 12)]
    done = driftd("replay", "-", "--json", stdin="\n".join([header, *rows]))
    assert all("kind" in json.loads(line) for line in done.stdout.splitlines())
    assert "c19 and 2 more." in done.stderr and "d19 and 5 more." in done.stderr
    assert len(done.stderr) < 2500


def test_names_in_the_account_cannot_control_the_terminal():
    lines = [json.dumps({"tst": START + n, "topic": "a\x1b[2J", "payload": "1"}) for n in range(12)]
    assert "Channels of a\\x1b[2J: value." in account("-", stdin="\n".join(lines))


def capture(key, name, field, payload):
    return "".join(
        json.dumps({"tst": START + 60 * n, key: name, field: payload(n)}) + "\n" for n in range(60)
    )


def replay(folder, tables, text):
    (folder / "driftd.toml").write_text(tables)
    return account("-", "-c", folder / "driftd.toml", stdin=text)


def mqtt(topic, keys=""):
    return f'[[source]]\ntype = "mqtt"\ntopics = ["{topic}"]\n{keys}\n'


def test_an_ignored_field_raises_nothing(tmp_path):
    text = capture("topic", "s/a", "payload", lambda n: {"t": 20 + n % 3, "spare": n % 2 if n < 30 else -127})
    for keys, alerted in (("", {"spare"}), ('ignore = ["spare"]', set())):
        (tmp_path / "driftd.toml").write_text(mqtt("s/#", keys))
        events = json_lines("replay", "-", "-c", tmp_path / "driftd.toml", stdin=text)
        assert {event["channel"] for event in events} == alerted


@pytest.mark.parametrize(
    ("keys", "payload", "told"),
    [
        ('include = ["t"]', '{"t": 1, "h": 2}', "s/a: t"),
        ('identity = ["room"]', '{"t": 1, "room": "hall"}', "s/a/hall: t"),
        ('time_field = "at"', '{"t": 1, "at": 5}', "s/a: t"),
        ('format = "columns"\ncolumns = ["x", "y"]', "1,2", "s/a: x, y"),
    ],
)
def test_the_first_source_that_takes_a_topic_decodes_it(tmp_path, keys, payload, told):
    tables = mqtt("other/#", 'ignore = ["*"]') + mqtt("s/+", keys) + mqtt("#", 'ignore = ["*"]')
    assert f"Channels of {told}." in replay(
        tmp_path, tables, capture("topic", "s/a", "payload", lambda n: payload)
    )


def test_a_topic_that_no_source_takes_is_left_out_unless_there_is_no_source(tmp_path):
    text = capture("topic", "next/door", "payload", str)
    assert "Left out messages on topics that no [[source]] subscribes to: 60." in replay(
        tmp_path, mqtt("s/#"), text
    )
    assert "Channels of next/door: value." in replay(tmp_path, "", text)


def test_a_port_is_decoded_as_the_source_of_its_name(tmp_path):
    tables = '[[source]]\ntype = "serial"\nport = "/dev/ttyUSB7"\ncolumns = ["x", "y"]\n'
    text = capture("serial", "ttyUSB7", "data", lambda n: "1,2\n")
    assert "Channels of ttyUSB7: x, y." in replay(tmp_path, tables, text)
    told = replay(tmp_path, tables, text.replace("ttyUSB7", "bench"))
    assert "Channels of bench: 0, 1." in told
    assert "Decoded with the defaults, since no [[source]] has their name: bench." in told
