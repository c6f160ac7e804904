"""Payloads in the shapes that real devices send. They are composed, not captured."""

import json
import math
import random
from datetime import datetime

import pytest
from decoding import decode, found, sentence
from places import FIXTURES

from drivers.formats.ecosystems.names import is_diagnostic
from drivers.formats.messages import MessageDecoder

CASES = [json.loads(line) for line in (FIXTURES / "payloads.jsonl").read_bytes().splitlines()]
MOMENT = 1773477000


def payload_of(case):
    return bytes.fromhex(case["payload_hex"]) if "payload_hex" in case else case["payload"].encode()


def block(volts):
    data = b"\r\nPID\t0x203\r\nV\t%d\r\nH2\t%d\r\nChecksum\t" % (volts, volts % 7)
    return data + bytes([-sum(data) % 256])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    readings, refused = decode(case.get("topic"), payload_of(case))
    values = {name: x for reading in readings for name, x in reading.values.items() if not math.isnan(x)}
    assert {name: values.get(name) for name in case["expect"]} == pytest.approx(case["expect"])
    assert bool(values) == bool(case["expect"])
    assert not values.keys() & set(case.get("absent", ()))
    assert bool(refused) == ("garbage" in case["id"] or "partial" in case["id"])
    time = datetime.fromisoformat(case["expect_time"]).timestamp() if "expect_time" in case else None
    assert all(reading.time == pytest.approx(time, abs=0.001) for reading in readings)


@pytest.mark.parametrize(
    ("topic", "payload", "device", "online"),
    [
        ("tele/dryer/LWT", "Offline", "tele/dryer", False),
        ("zigbee2mqtt/a/b/availability", '{"state":"online"}', "zigbee2mqtt/a/b", True),
        ("zigbee2mqtt/bridge/state", '{"state":"offline"}', "zigbee2mqtt", False),
        ("shellies/plug/online", "false", "shellies/plug", False),
        ("greenhouse/status", "online", "greenhouse", True),
    ],
)
def test_availability(topic, payload, device, online):
    (notice,), _ = decode(topic, payload)
    assert (notice.device, notice.values, notice.online) == (device, {}, online)


@pytest.mark.parametrize(
    ("topic", "payload", "expected"),
    [
        ("r", '{"model":"Nexus","id":7,"channel":"A","t":4}', [("r/Nexus/A/7", {"t": 4})]),
        ("g/BTtoMQTT/A4C1", '{"id":"A4:C1","model_id":"X","t":4}', [("g/BTtoMQTT/A4C1", {"t": 4})]),
        ("m", "c,z=1,a=x u=1i,on=t\nc,a=y u=2\n", [("m/c/x/1", {"u": 1, "on": 1}), ("m/c/y", {"u": 2})]),
        ("m", '{"fields":{"u":1},"name":"c","tags":{"host":"h"}}', [("m/c/h", {"u": 1})]),
        ("t/pi/cpu", "cpu,cpu=cpu0,host=pi u=1", [("t/pi/cpu/cpu0", {"u": 1})]),
        ("t/pi/disk", "disk,device=sda1,fstype=ext4,host=pi,mode=rw,path=/ u=1", [("t/pi/disk", {"u": 1})]),
        (
            "t/pi",
            '{"fields":{"u":1},"name":"disk","tags":{"host":"pi","fstype":"vfat","path":"/boot"}}',
            [("t/pi/disk/boot", {"u": 1})],
        ),
        ("t/1", "c,a=1,b=2 u=1\nc,a=2,b=1 u=2", [("t/1/c/1/2", {"u": 1}), ("t/1/c/2/1", {"u": 2})]),
        ("m", "Soil moisture=40", [("m", {"Soil moisture": 40})]),
        ("m", '{"grid":1,"humid":2,"channel":3}', [("m", {"grid": 1, "humid": 2, "channel": 3})]),
        ("pump/status", "1", [("pump/status", {"value": 1})]),
        ("node/sensor/uptime/state", "812", []),
        ("node/sensor/started/state", "2026-03-14T08:30:00+00:00", []),
        ("g/433toMQTT", '{"value":1315156,"protocol":1,"length":24,"delay":317}', []),
        (None, "12:01:02.123 -> t=3\n[1234] t=4\n", [("port", {"t": 3}), ("port", {"t": 4})]),
        (None, "Température prête\nv00044f30\n", []),
        ("stat/plug/RESULT", '{"TelePeriod":60}', []),
        (None, "I (31) boot: chip revision: 3\n[  12][E][a.cpp:4] x=3\nConnecting...\n", []),
        (None, sentence("GPGLL,4930.0,S,00115.0,E,1,A"), [("port", {"latitude": -49.5, "longitude": 1.25})]),
        (None, sentence("GPGSV,1,1,01,07,79,048,42"), []),
    ],
)
def test_other_messages(topic, payload, expected):
    assert found(topic, payload) == expected


@pytest.mark.parametrize(
    ("topic", "payload", "keys", "expected"),
    [
        ("m", "47,5", {"format": "columns"}, ("m", {"0": 47, "1": 5})),
        (None, "47,5", {"format": "value"}, ("port", {"value": 47.5})),
        (None, "a,b\nx,5", {"columns": ["who", "t"], "identity": "who"}, ("port/x", {"t": 5})),
        ("m", '{"model":"N","id":7,"t":4}', {"identity": "model"}, ("m/N", {"t": 4})),
        ("m", "c,a=x,b=y u=1", {"identity": "b"}, ("m/c/y", {"u": 1})),
        ("m", "id=1,t=2,h=3", {"include": ["id", "t"]}, ("m", {"id": 1, "t": 2})),
        ("m", "t=2,raw_a=3", {"ignore": "raw_*"}, ("m", {"t": 2})),
        ("m/log", "t=2", {"include": ["m/log", "t"]}, ("m/log", {"t": 2})),
    ],
)
def test_source_keys(topic, payload, keys, expected):
    assert found(topic, payload, **keys) == [expected]


def test_a_chosen_time_field_is_the_only_one():
    (reading,), _ = decode("m", json.dumps({"at": MOMENT, "ts": MOMENT + 9, "t": 1}), time_field="at")
    assert (reading.time, reading.values) == (MOMENT, {"t": 1})


def test_a_senml_pack_gives_a_reading_for_each_time():
    readings, _ = decode("m", json.dumps([{"bn": "t", "bt": MOMENT, "v": 2}, {"t": -60, "v": 1}]))
    assert [(each.time, each.values) for each in readings] == [(MOMENT - 60, {"t": 1}), (MOMENT, {"t": 2})]


def test_wrong_checksums_are_refused():
    assert decode(None, sentence("IIMTW,14.5,C").replace("14", "15")) == ([], ["an NMEA checksum is wrong"])
    assert decode(None, block(120).replace(b"120", b"130")) == ([], ["a VE.Direct checksum is wrong"])


def test_a_hex_frame_may_cut_in_anywhere():
    second = block(12800)
    for at in range(len(second) - 1):
        data = block(1) + second[:at] + b":A0102000543\n" + second[at:]
        assert [values["V"] for _, values in found(None, data)] == [1, 12800]


def test_every_checksum_byte_works():
    blocks = [
        b"\r\nPID\t0x203\r\nV\t1\r\nX\t" + b"a" * (n // 26) + bytes([65 + n % 26]) + b"\r\nChecksum\t"
        for n in range(1000)
    ]
    assert len({sum(each) % 256 for each in blocks}) == 256
    assert len(found(None, b"".join(each + bytes([-sum(each) % 256]) for each in blocks))) == 1000


def test_diagnostics():
    for device, channel in [
        ("z", "linkquality"),
        ("t", "Wifi.Signal"),
        ("n/sensor/wifi_signal/state", "value"),
    ]:
        assert is_diagnostic(device, channel)
    for channel in ("signal", "battery", "state", "noise", "distance", "ENERGY.Power", "value"):
        assert not is_diagnostic("shed", channel)


def test_damaged_payloads_never_raise_or_give_unsafe_readings():
    rng = random.Random(3)
    messages = MessageDecoder(lambda *_: None)
    for _ in range(6000):
        case = rng.choice(CASES)
        data = bytearray(payload_of(case))
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(data) + 1)
            pieces = [rng.randbytes(1), bytes([rng.choice(b',;:= \t\n"{}[]\\*$')]), b"", b"null", b"1e999"]
            data[at : at + rng.randrange(5)] = rng.choice(pieces)
        readings = messages.decode(case.get("topic", "m"), bytes(data))
        if "topic" not in case:
            readings += decode(None, bytes(data))[0]
        for reading in readings:
            assert all(name and name.isprintable() for name in [reading.device, *reading.values])
            assert not any(math.isinf(value) for value in reading.values.values())
