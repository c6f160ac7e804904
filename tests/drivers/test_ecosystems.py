"""Each ecosystem's conventions. The messages are composed after its documents or source, not captured."""

import json
import math

import pytest
from decoding import decode, found, sentence
from places import FIXTURES

from drivers.formats.ecosystems.names import is_diagnostic

CASES = [json.loads(line) for line in (FIXTURES / "ecosystems.jsonl").read_bytes().splitlines()]
# Words that mean something in a topic or a field's name, and that an owner may still call a thing.
WORDS = """heap wifi rssi led log debug cmd set get bridge status online config settings update cloud sys
    fw version timer delay interval memory threshold timestamp epoch uptime id mac serial tpms shell down
    history ws ble""".split()  # noqa: SIM905


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case):
    readings, refused = decode(case.get("topic"), case["payload"].encode("latin-1"))
    values = {name: x for reading in readings for name, x in reading.values.items()}
    assert not refused
    assert {name: values.get(name) for name in case["expect"]} == pytest.approx(case["expect"])
    assert any(not math.isnan(x) for x in values.values()) == bool(case["expect"])
    assert not values.keys() & set(case.get("absent", ()))
    announced = [[each.device, each.online] for each in readings if each.online is not None]
    assert announced == ([case["online"]] if "online" in case else [])
    for reading in readings:
        assert reading.device == case.get("device", reading.device)
    for key, quiet in (("watched", False), ("quiet", True)):
        for name in case.get(key, ()):
            assert (name, name in values, is_diagnostic(readings[0].device, name)) == (name, True, quiet)


@pytest.mark.parametrize("word", WORDS)
def test_no_word_in_a_name_stops_a_thermometer_from_being_watched(word):
    for name in (f"{word}_probe", f"old_{word}_temperature", f"{word.title()} room"):
        for topic, payload in [
            (f"garden/{name}", "21.5"),
            (f"{name}/sensor/{name}/state", "21.5"),
            (f"zigbee2mqtt/{name}", '{"temperature": 21.5, "linkquality": 9}'),
            ("garden", json.dumps({name: 21.5})),
            ("tele/zb/SENSOR", json.dumps({"ZbReceived": {name: {"Temperature": 21.5}}})),
        ]:
            [(device, values)] = found(topic, payload)
            assert [x for channel, x in values.items() if not is_diagnostic(device, channel)] == [21.5]


@pytest.mark.parametrize("word", sorted(set(WORDS) - {"bridge"}))
@pytest.mark.parametrize("topic", ["zigbee2mqtt/{}", "tele/{}/SENSOR", "v3/a/devices/{}/up"])
def test_a_device_in_a_known_ecosystem_may_be_called_by_the_word_itself(topic, word):
    [(device, values)] = found(topic.format(word), '{"temperature": 21.5}')
    assert values == {"temperature": 21.5}
    assert not is_diagnostic(device, "temperature")


@pytest.mark.parametrize(
    ("topic", "payload", "expected"),
    [
        (None, "Temp: 21 C, Temp: 70 F, Temp: 294 K\n", {"Temp": 21, "Temp_2": 70, "Temp_3": 294}),
        ("m", "t=1 t_2=2 t=3", {"t": 1, "t_2": 2, "t_2_2": 3}),
        ("m", '{"a.b": 1, "a": {"b": 2}}', {"a.b": 1, "a.b_2": 2}),
        ("m", '{"p": {"t": 1}, "p": {"t": 2, "t": nan}}', {"p.t": 1, "p_2.t": 2, "p_2.t_2": math.nan}),
        ("m", '[{"ts": 1773477000, "t": 1, "t": 2}]', {"t": 1, "t_2": 2}),
        ("m", "air,a=b t=1,t=2", {"t": 1, "t_2": 2}),
        ("m", '[{"n": "t", "u": "Cel", "v": 1}, {"n": "t", "u": "K", "v": 2}]', {"t": 1, "t.K": 2}),
        ("m", '[{"bn": "van", "bu": "%RH", "u": "%EL", "v": 98}]', {"van.%EL": 98}),
        ("m", '[{"n": "p", "v": 1, "s": 50}]', {"p": 1, "p.sum": 50}),
    ],
)
def test_two_values_never_share_a_name(topic, payload, expected):
    [(_, values)] = found(topic, payload)
    assert values == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("order", [1, -1])
def test_two_instruments_keep_their_channels_whichever_is_heard_first(order):
    both = "".join([sentence("IIMTW,14,C"), sentence("YXMTW,31,C")][::order])
    heard = [values for _, values in found(None, both * 2)]
    assert heard[0].keys() != heard[1].keys()
    assert heard[2] | heard[3] == {"water_temp": 14, "YX.water_temp": 31}


@pytest.mark.parametrize(
    ("lines", "devices"),
    [
        ("pump,site=a,status=running flow=3\npump,site=a,status=FAULT flow=0", 1),
        ("jobs,state=running count=3i\njobs,state=failed count=1i", 2),
        ("river,state=Ohio level=1\nriver,state=Utah level=2", 2),
    ],
)
def test_an_outcome_does_not_name_a_device_unless_it_is_what_is_counted(lines, devices):
    assert len({device for device, _ in found("m", lines)}) == devices


def test_an_outcome_is_kept_as_text():
    [reading], _ = decode("m", "zfs_pool,health=DEGRADED,pool=vault capacity=61i")
    assert (reading.device, reading.texts) == ("m/zfs_pool/vault", {"health": "DEGRADED"})


def test_none_is_a_failed_read():
    assert found("shed/temperature", "None") == [
        ("shed/temperature", {"value": pytest.approx(math.nan, nan_ok=True)})
    ]


@pytest.mark.parametrize("ids", [[1001, 1002], ["a" * 36, "b" * 36]], ids=["numbers", "UUIDs"])
def test_the_ids_of_records_in_one_second_name_no_devices(ids):
    batch = [{"id": each, "ts": 1773477000, "t": 1} for each in ids]
    assert found("m", json.dumps(batch)) == [("m", {"t": 1})] * 2


def test_the_flags_of_a_ups_do_not_name_it():
    lines = "upsd,status_OL=true,ups_name=u load=3\nupsd,status_CHRG=true,status_OL=true,ups_name=u load=4"
    assert {device for device, _ in found("m", lines)} == {"m/upsd/u"}
