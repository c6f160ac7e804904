"""A healthy network raises nothing, whatever its habits, and the same habits hide no fault."""

import random

import pytest
from sensors import MINUTE, table
from simulated import DAY, HOUR, START
from traffic import every, play, rounded, thermometers


def told(station):
    return [(event["channel"], event["kind"], event["at"]) for event in station.alerts()]


@pytest.mark.parametrize("readings", [1, 4, 9, 10, 100])
def test_a_field_that_was_always_null_is_no_sensor_and_one_that_turns_null_has_failed(start, readings):
    signal, fails = rounded(), readings * 600

    def cellar(t):
        return {"voltage": None, "temperature": signal(t) if t < fails else None, "linkquality": 70}

    station = play(start(), every(600, DAY, "zigbee2mqtt/cellar", cellar))
    assert told(station) == [("temperature", "invalid", max(fails, 9 * 600))]
    assert "voltage" not in str(station.command("status")["watched"])


def test_an_unused_phase_is_no_device_and_a_lost_one_is_an_alert(start):
    signal, phase = rounded(mean=300), "N/c0619ab00001/vebus/276/Ac/Out/L{}/P".format
    fitted = every(60, 2 * HOUR, phase(1), lambda t: {"value": signal(t) if t < HOUR else None})
    station = play(start(), fitted, every(60, 2 * HOUR, phase(2), lambda t: {"value": None}))
    assert [event["device"] for event in station.alerts()] == [phase(1)]
    assert [each["device"] for each in station.command("status")["watched"]] == [phase(1)]


def test_a_field_that_starts_as_null_is_watched_once_it_has_numbers(start):
    signal = rounded()
    messages = every(600, DAY, "a", lambda t: {"x": signal(t), "y": 3 if 5 * HOUR < t < 9 * HOUR else None})
    assert told(play(start(), messages)) == [("y", "invalid", 9 * HOUR)]


@pytest.mark.parametrize(
    ("match", "keys", "alerts"),
    [
        ("freezer/temperature", "limits = [-25, -15]", 1),
        ("*/temperature", "valid = [-55, 125]", 1),
        ("freezer/*", 'silent_after = "1 day"', 0),
    ],
)
def test_a_field_that_the_owner_has_named_is_a_sensor_even_if_it_never_had_a_number(
    start, match, keys, alerts
):
    messages = every(
        600, 3 * HOUR, "freezer", lambda t: {"temperature": None, "voltage": None, "battery": 90}
    )
    station = play(start(table(match, keys)), messages)
    assert [event["channel"] for event in station.alerts()] == ["temperature"] * alerts


def test_a_relay_whose_timer_runs_out_is_healthy(start):
    def notify(t, **switch):
        params = {"ts": START + t, "switch:0": {"id": 0, **switch}}
        return (
            t,
            "shellyplus1-aa/events/rpc",
            {"src": "shellyplus1-aa", "method": "NotifyStatus", "params": params},
        )

    energy = [notify(t, aenergy={"total": t / 600, "minute_ts": START + t}) for t in range(0, DAY, 60)]
    starts = range(6005, DAY, 3 * HOUR)
    on = [notify(t, output=True, timer_duration=120, timer_started_at=START + t) for t in starts]
    off = [notify(t + 120, output=False, timer_duration=None, timer_started_at=None) for t in starts]
    assert told(play(start(), energy, on, off)) == []


@pytest.mark.parametrize("usual", [20, 1.5, -18, 150], ids=["room", "fridge", "freezer", "Fahrenheit"])
def test_999_from_a_thermometer_is_a_lost_probe_from_the_first_day(start, usual):
    signal, topic = rounded(mean=usual), "shellies/shelly1-AA/ext_temperature/0"
    station = play(start(), every(600, 3 * DAY, topic, lambda t: str(signal(t) if t < 5 * HOUR else 999)))
    assert told(station) == [("value", "invalid", 5 * HOUR)]
    assert station.standing()


@pytest.mark.parametrize(
    "signal",
    [rounded(mean=999, digits=0), lambda t: 999 if t % (7 * HOUR) > 6.9 * HOUR else 0],
    ids=["air pressure", "microwave oven"],
)
def test_999_from_anything_else_is_a_number(start, signal):
    assert told(play(start(), every(300, 2 * DAY, "x", lambda t: str(signal(t))))) == []


@pytest.mark.parametrize(
    ("name", "alerts"),
    [
        ("compost_heap_temperature", 1),
        ("wifi_thermometer_temperature", 1),
        ("compost_heap", 1),
        ("free_heap", 0),
        ("attic_wifi_signal", 0),
    ],
)
def test_a_word_in_a_name_does_not_turn_its_alerts_off(start, name, alerts):
    signal = rounded(mean=50)
    states = every(
        300, 3 * HOUR, f"garden/sensor/{name}/state", lambda t: str(signal(t) if t < 2 * HOUR else -127)
    )
    assert len(play(start(), states).alerts()) == alerts


def test_a_server_that_times_out_for_a_while_is_one_device_and_recovers(start):
    signal = rounded()

    def line(t):
        down = HOUR <= t < HOUR + 10 * MINUTE
        result, fields = (
            ("timeout", "result_code=1i") if down else ("success", f"ms={signal(t)},result_code=0i")
        )
        return f"net_response,host=pi,port=443,protocol=tcp,result={result},server=nas {fields}"

    station = play(start(table("*result_code", "limits = [0, 0.5]")), every(60, 5 * HOUR, "telegraf", line))
    assert told(station) == [("result_code", "limit", HOUR)]
    assert not station.standing()


def test_a_mesh_node_is_one_device_though_each_packet_has_its_own_id(start):
    signal = rounded()

    def packet(t):
        head = {"channel": 0, "from": 2852126721, "id": 9000 + t, "sender": "!aa000001", "type": "telemetry"}
        return head | {"rssi": -91, "payload": {"temperature": signal(t) if t < 3 * HOUR else -127}}

    station = play(start(), every(600, 4 * HOUR, "msh/EU_868/2/json/LongFast/!aa000001", packet))
    assert told(station) == [("payload.temperature", "invalid", 3 * HOUR)]


@pytest.mark.parametrize("name", ["Today", "runtime"])
def test_a_total_for_the_day_rests_while_its_pump_does(start, name):
    def today(t):
        return round(0.0075 * ((t % DAY + 150 * MINUTE) // (170 * MINUTE)), 3)

    assert told(play(start(), every(120, 4 * DAY, "tele/sump/SENSOR", lambda t: {name: today(t)}))) == []


def test_no_event_quotes_a_value_inside_the_range_that_it_expected(start):
    chance, surge = random.Random(1), 9 * DAY

    def plug(t):
        watts = 100 if 9 <= t % DAY / HOUR < 10 else 3
        return {
            "power": chance.gauss(watts, watts / 50),
            "volts": 400 if t == surge else round(chance.gauss(232, 2)),
        }

    station = play(start(), *(every(300, surge + HOUR, f"desk{n}", plug) for n in range(3)))
    ranged = [event for event in station.events if event["expected"]]
    assert [e for e in ranged if e["expected"][0] <= e["value"] <= e["expected"][1]] == []
    assert [(e["kind"], e["value"]) for e in station.found(surge, channel="volts")] == [("spike", 400)] * 3


def test_a_value_just_past_its_limit_is_not_rounded_onto_it(start):
    station = start(table("*", "limits = [0, 1000]"))
    station.send("tank", {"litres": 1000.004})
    assert station.alerts()[0]["message"] == "litres is 1000.004; your limits allow 0 to 1000"


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_limits_apply_to_a_batch_in_any_order(start, order):
    def batch(t):
        rows = [{"ts": START + t - 60 * ago, "temperature": -20 + ago / 100} for ago in range(59, -1, -1)]
        rows[20]["temperature"] += 29 * (t == 3 * HOUR)
        return rows[::order]

    station = play(start(table("*", "limits = [-inf, -15]")), every(HOUR, 5 * HOUR, "logger", batch))
    assert told(station) == [("temperature", "limit", 3 * HOUR)]


def test_999_from_a_shelly_is_a_lost_probe_even_if_it_never_had_one(start):
    station = play(start(), every(600, 2 * HOUR, "shellies/shelly1-AA/ext_temperature/0", lambda t: "999"))
    assert told(station) == [("value", "invalid", 9 * 600)]


def test_a_homie_device_that_is_lost_is_reported_within_minutes(start):
    signal = rounded()
    level = every(HOUR, DAY, "homie/well/water/level", lambda t: str(signal(t)))
    station = play(start(), level, [(DAY, "homie/well/$state", "lost")], thermometers("a", 1, DAY + HOUR))
    assert [(e["kind"], round(e["at"])) for e in station.alerts()] == [("silent", DAY + 5 * MINUTE)]


@pytest.mark.parametrize("topic", ["lamp/events", "lamp/power"], ids=["beside its meter", "by itself"])
def test_a_lamp_whose_power_is_sent_on_change_is_not_silent_while_it_is_off(start, topic):
    chance, signal = random.Random(2), rounded(mean=60)
    lit = [t for t in range(9, 2 * DAY, 60) if 18 < t % DAY / HOUR < 23 and chance.random() < 0.3]
    power = [(t, topic, {"apower": signal(t)}) for t in lit] + every(
        DAY, 2 * DAY, topic, lambda t: {"apower": 0}, 23 * HOUR
    )
    meter = every(60, 3 * DAY, "lamp/events", lambda t: {"total": t // 600})
    assert told(play(start(), power, meter)) == []


def test_sensors_in_one_list_stay_apart_and_the_one_that_leaves_it_is_missed(start):
    freezer, room = rounded(1, -18), rounded(2)

    def listed(t):
        both = [
            {"id": "freezer", "time": START + t, "temp": freezer(t)},
            {"id": "room", "time": START + t, "temp": room(t)},
        ]
        return both[t > DAY :]

    station = play(start(), every(300, DAY + 3 * HOUR, "hub", listed))
    assert [(event["device"], event["kind"]) for event in station.alerts()] == [("hub/freezer", "silent")]


def test_a_counter_that_is_perfectly_steady_gives_no_notice(start):
    assert play(start(), every(300, 9 * DAY, "meter", lambda t: repr(round(0.1 + t / 120, 1)))).events == []
