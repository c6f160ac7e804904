import json
import math
import pkgutil
import random
from importlib import import_module

import pytest

from agent.settings.sources import read_source
from drivers.formats import limits, parsers
from drivers.formats.messages import MessageDecoder
from drivers.formats.options import DecodeOptions
from drivers.formats.registry import PARSERS
from drivers.formats.streams import StreamDecoder

MOMENT = 1773477000.0  # 2026-03-14T08:30:00Z


class Refusals(list):
    def __call__(self, device, reason):
        self.append((device, reason))


def message(payload):
    refused = Refusals()
    data = payload if isinstance(payload, bytes) else payload.encode()
    return MessageDecoder(refused).decode("shed", data), refused


def stream(*chunks):
    """Feed the chunks in turn; None stands for the port being opened."""
    refused = Refusals()
    decoder = StreamDecoder("bench", refused)
    readings = []
    for chunk in chunks:
        if chunk is None:
            decoder.opened()
        else:
            readings += decoder.feed(chunk)
    return [values(reading) for reading in readings + decoder.finish()], refused


def values(reading):
    return {name: None if math.isnan(value) else value for name, value in reading.values.items()}


GOOD = [
    (b'{"a": {"b": 1.5, "c": [2, true]}, "d": null}', {"a.b": 1.5, "a.c.0": 2, "a.c.1": 1, "d": None}),
    (b'{"rpm": " 900 ", "relay": "OFF", "fw": "1.2.3"}', {"rpm": 900, "relay": 0}),
    (b'{"a": nan, "b": -inf, "c": ovf, "nan": 4}', {"a": None, "b": None, "c": None, "nan": 4}),
    (b'{"a": NaN, "b": 1e999, "c": ' + b"9" * 5000 + b"}", {"a": None, "b": None, "c": None}),
    (b'{"serial": "0416E1234567", "lot": "1_000", "t": 3}', {"t": 3}),
    (b'\xef\xbb\xbf{"t": 3}\0', {"t": 3}),
    (b"[4, 5]", {"0": 4, "1": 5}),
    (b"-12.5", {"value": -12.5}),
    (b'"12.5"', {"value": 12.5}),
    (b"On", {"value": 1}),
    (b"false", {"value": 0}),
    (b"-nan", {"value": None}),
    ("21.5 °C".encode(), {"value": 21.5}),
    (b"Wind: 4.2 m/s\tGust: 7 m/s", {"Wind": 4.2, "Gust": 7}),
    (b"Temp: 20.5 C Humidity: 40 %", {"Temp": 20.5, "Humidity": 40}),
    (b"Air temp: 20 Soil temp: 14", {"Air temp": 20, "Soil temp": 14}),
    (b"v = 1 a = 2", {"v": 1, "a": 2}),
    (b"t=20.5C h=40% pm=12ug/m3", {"t": 20.5, "h": 40, "pm": 12}),
    (b"depth: 3 fathoms, pump: ON", {"depth": 3, "pump": 1}),
    (b"Temp: 18.5\xb0C", {"Temp": 18.5}),
    (b"Probe 2: temp=21 hum=50", {"Probe 2.temp": 21, "Probe 2.hum": 50}),
    (b"a:ovf,b:,c:1e3,d:0x1F", {"a": None, "c": 1000}),
    (b"a=1,5;b=2,5", {"a": 1.5, "b": 2.5}),
    (b"1.5,2,nan", {"0": 1.5, "1": 2, "2": None}),
    (b"1  2 3", {"0": 1, "1": 2, "2": 3}),
    (b"\t2\t3\t", {"1": 2, "2": 3}),
]


@pytest.mark.parametrize(("payload", "expected"), GOOD, ids=range(len(GOOD)))
def test_formats_are_recognised_on_both_inputs(payload, expected):
    (reading,), refused = message(payload)
    assert (reading.device, values(reading), reading.time, refused) == ("shed", expected, None, [])
    assert stream(payload + b"\r\n") == ([expected], [])


@pytest.mark.parametrize(
    ("payload", "texts"),
    [
        ('{"mode": "eco", "t": 1, "bell": "\\u0007"}', {"mode": "eco"}),
        ("t=1, mode=warming up", {"mode": "warming up"}),
        ("heating", {"value": "heating"}),
        ("1,2,idle", {"2": "idle"}),
    ],
)
def test_words_go_to_texts(payload, texts):
    assert message(payload)[0][0].texts == texts


def test_a_message_may_hold_a_pair_on_each_line():
    assert values(message("t: 1 C\r\nh: 2 %\n")[0][0]) == {"t": 1, "h": 2}


def test_an_empty_message_is_neither_a_reading_nor_an_error():
    assert message("") == ([], [])


@pytest.mark.parametrize(
    ("field", "time"),
    [
        ({"Time": "2026-03-14T09:30:00+01:00"}, MOMENT),
        ({"time": "2026-03-14T08:30:00.250000000Z"}, MOMENT + 0.25),
        ({"ts": MOMENT}, MOMENT),
        ({"timestamp": str(int(MOMENT * 1000))}, MOMENT),
        ({"meta": {"ts": MOMENT}}, MOMENT),
        ({"ts": MOMENT, "meta": {"ts": MOMENT - 60}}, MOMENT),
        ({"Time": "2026-03-14T09:30:00"}, None),
        ({"time": "1970-01-01T00:00:09Z"}, None),
        ({"ts": 86400}, None),
        ({"ts": None}, None),
    ],
)
def test_only_an_unambiguous_time_is_used_and_none_is_a_channel(field, time):
    (reading,), _ = message(json.dumps(field | {"t": 1}))
    assert (reading.time, reading.values, reading.texts) == (time, {"t": 1}, None)


def test_a_nested_duration_is_a_channel():
    assert message('{"cycle": {"time": 42}}')[0][0].values == {"cycle.time": 42}


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        pytest.param(b"1" * (limits.MAX_MESSAGE_BYTES + 1), "larger than", id="size"),
        pytest.param(b"1" * (limits.MAX_LINE_BYTES + 1), "longer than", id="line"),
        pytest.param("[" * 17 + "1" + "]" * 17, "nested", id="nesting"),
        pytest.param("[" * 100_000, "nested", id="recursion"),
        pytest.param(json.dumps([0] * (limits.MAX_FIELDS + 1)), "fields", id="array"),
        pytest.param("1," * (limits.MAX_FIELDS + 1), "fields", id="columns"),
        pytest.param("a=1," * (limits.MAX_FIELDS + 1), "fields", id="pairs"),
        pytest.param("n" * (limits.MAX_NAME_LENGTH + 1) + "=1", "name is longer", id="name"),
        ('{"\\ud800": 1}', "unprintable"),
        ('{"a\\u001b[2J": 1}', "unprintable"),
        ('{"a": 1', "bad JSON"),
        ("{}", "no values"),
        ("accel: 1,2,3", "no name"),
        (b"\xff\x007\xfe", "not JSON"),
    ],
)
def test_a_bad_message_is_refused_once(payload, reason):
    readings, [(device, given)] = message(payload)
    assert (readings, device) == ([], "shed")
    assert reason in given


@pytest.mark.parametrize("line", [b"Starting", b"3 sensors found", b"retry, 3", b"Error: sensor not found"])
def test_log_text_on_a_stream_is_neither_a_reading_nor_an_error(line):
    assert stream(line + b"\nt=1\n") == ([{"t": 1}], [])


@pytest.mark.parametrize("line", [b'7.1,"rh":40}', b"\xf8rl\x9c7"])
def test_noise_on_a_stream_is_refused_and_harms_nothing(line):
    readings, refused = stream(line + b"\nt=1\n")
    assert (readings, len(refused)) == ([{"t": 1}], 1)


def test_every_line_ending_works_and_the_last_line_needs_none():
    assert stream(b"1\n2\r", b"\n3\r4") == ([{"value": n} for n in (1, 2, 3, 4)], [])


def test_an_endless_line_is_refused_once():
    readings, refused = stream(*[b"7" * 4096] * 50, b"7\n8\n")
    assert (readings, refused) == ([{"value": 8}], [("bench", limits.LINE_TOO_LONG)])


def test_a_line_cut_by_opening_the_port_is_no_reading():
    assert stream(b"21.5\n21", None, b"1.", b"5\n22\n") == ([{"value": 21.5}, {"value": 22}], [])
    assert stream(None, b"\n22\n") == ([{"value": 22}], [])


def test_a_header_names_columns_and_outlives_a_reopen():
    readings, refused = stream(None, b"soil,lux\r\n1,2\r\n", None, b"il,lux\n3,4\nsoil,lux\n5,\n")
    assert (readings, refused) == ([{"soil": 1, "lux": 2}, {"soil": 3, "lux": 4}, {"soil": 5}], [])


def test_a_header_may_name_a_time_and_a_text_column():
    decoder = StreamDecoder("bench", Refusals())
    (reading,) = decoder.feed(b"time,t,mode\n2026-03-14T08:30:00Z,4,idle\n")
    assert (reading.time, reading.values, reading.texts) == (MOMENT, {"t": 4}, {"mode": "idle"})


def test_a_log_message_does_not_rename_columns():
    assert stream(b"1,2\nTimeout, retrying\n3,4\n")[0] == [{"0": 1, "1": 2}, {"0": 3, "1": 4}]
    assert stream(b"Sensor ready\n1,2\n")[0] == [{"0": 1, "1": 2}]


def test_a_short_row_is_refused_until_the_header_proves_stale():
    readings, refused = stream(b"a,b,c\n1,2,3\n" + b"4,5\n" * 3)
    assert (readings, len(refused)) == ([{"a": 1, "b": 2, "c": 3}, {"0": 4, "1": 5}], 2)


def mutated(rng, sound=None):
    data = bytearray(sound or rng.choice(GOOD)[0][:200])
    for _ in range(rng.randrange(4)):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice([rng.randbytes(1), bytes([rng.choice(b',;:= \t\r\n"{}[]\\-e.\x1c')]), b""])
        data[at : at + rng.randrange(4)] = piece
    return bytes(data)


def test_damaged_messages_never_raise_or_give_unsafe_readings():
    rng = random.Random(1)
    for _ in range(4000):
        readings, refused = message(mutated(rng))
        assert len(readings) + len(refused) <= 1
        for reading in readings:
            assert all(name and name.isprintable() for name in reading.values)
            assert not any(math.isinf(value) for value in reading.values.values())


def test_how_a_stream_is_cut_into_reads_makes_no_difference():
    rng = random.Random(2)
    for _ in range(40):
        lines = [mutated(rng) for _ in range(30)] + [b"a,b", b"1" * (limits.MAX_LINE_BYTES + 500)]
        rng.shuffle(lines)
        data = b"".join(line + rng.choice([b"\n", b"\r\n", b"\r"]) for line in lines)
        cuts = sorted(rng.choices(range(len(data)), k=300))
        chunks = [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]
        assert stream(None, *chunks) == stream(None, data)


@pytest.mark.parametrize("name", PARSERS)
@pytest.mark.parametrize("chosen", [False, True])
def test_each_format_reads_its_example_and_no_other_takes_it(name, chosen):
    example = import_module(f"drivers.formats.parsers.{name}").PARSER.EXAMPLE
    source = read_source({"type": "serial", "port": "p", "format": name if chosen else "auto"})
    refused = Refusals()
    (expected,) = MessageDecoder(refused, DecodeOptions(name)).decode("shed", example)
    assert 21.5 in expected.values.values()
    port = StreamDecoder("shed", refused, source.decode_options)
    readings = MessageDecoder(refused, source.decode_options).decode("shed", example)
    readings += [each for byte in (example + b"\r\n") * 2 for each in port.feed(bytes([byte]))]
    assert (list(map(repr, readings)), refused) == ([repr(expected)] * 3, [])


@pytest.mark.parametrize("name", PARSERS)
def test_each_format_survives_damage_to_its_example(name):
    example, rng = import_module(f"drivers.formats.parsers.{name}").PARSER.EXAMPLE, random.Random(5)
    messages = MessageDecoder(Refusals(), DecodeOptions(name))
    port = StreamDecoder("shed", Refusals(), DecodeOptions(name))
    for _ in range(300):
        data = mutated(rng, example)
        for reading in messages.decode("shed", data) + port.feed(data + b"\n"):
            assert all(each and each.isprintable() for each in [reading.device, *reading.values])
            assert not any(math.isinf(value) for value in reading.values.values())


def test_every_parser_is_registered():
    assert {module.name for module in pkgutil.iter_modules(parsers.__path__)} == set(PARSERS)
