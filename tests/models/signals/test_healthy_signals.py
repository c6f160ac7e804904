"""With no configuration, healthy signals raise no alerts and few notices."""

import household as home
import pytest
from household import MINUTE, WEEK, on_change, rounded
from simulated import DAY, HOUR, Run, room

WEEKS = 4
SIGNALS = {
    signal.__name__: signal
    for signal in (
        home.energy_total, home.energy_reset_by_reboots, home.energy_rolled_back, home.energy_today,
        home.washing_machine_energy, home.uptime, home.packet_number, home.rain_total,
        home.lamp_switch, home.scheduled_setpoint, home.manual_setpoint, home.battery_percent,
        home.battery_volts, home.door_contact, home.sleepy_thermometer,
        home.kettle, home.fridge_power, home.washing_machine, home.television, home.house_power,
        home.boiler_flow, home.shower_humidity, home.fridge_temperature, home.heated_room, home.grow_lights,
        home.office_co2, home.office_power,
        home.daylight, home.solar_power, home.wind_direction, home.wind_speed, home.foggy_humidity,
        home.rain, home.air_pressure, home.white_noise, home.random_walk, room,
    )
} | {
    "constant": lambda seed: lambda t: 230,
    "unused_plug": lambda seed: lambda t: 0,
    "whole_degrees": lambda seed: rounded(room(seed), 1),
    "whole_degrees_in_a_cellar": lambda seed: rounded(room(seed, 11.3, 0.3, 0.02), 1),
    "thermometer_on_change": lambda seed: on_change(rounded(room(seed), 0.1), 0.25),
    "thermometer_on_change_or_hourly": lambda seed: on_change(rounded(room(seed), 0.1), 0.45, HOUR),
    "daylight_on_change": lambda seed: on_change(home.daylight(seed)),
    "setpoint_on_change": lambda seed: on_change(home.scheduled_setpoint(seed)),
    "washing_machine_on_change": lambda seed: on_change(home.washing_machine(seed)),
}  # fmt: skip


def assert_quiet(run, settled=WEEK, most_notices=WEEKS - 1):
    raised = [e for e in run.events if e["state"] != "cleared"]
    told = [(round(e["at"] / DAY, 2), e["severity"], e["kind"], e["message"]) for e in raised]
    assert run.pipeline.devices, "it was never watched"
    assert all(e["severity"] == "info" for e in raised), told
    assert sum(e["at"] >= settled for e in raised) <= most_notices, told
    assert sum(e["at"] < settled for e in raised) <= most_notices + 2, told


@pytest.mark.parametrize("name", SIGNALS)
def test_a_healthy_signal_is_left_alone(name):
    assert_quiet(Run().play(WEEKS * WEEK, 5 * MINUTE, SIGNALS[name](1)))


@pytest.mark.slow
@pytest.mark.parametrize("name", SIGNALS)
def test_and_so_it_is_on_other_seeds_for_longer(name):
    for seed in range(2, 6):
        assert_quiet(Run().play(8 * WEEK, 5 * MINUTE, SIGNALS[name](seed)), most_notices=7)


@pytest.mark.parametrize("name", ["kettle", "fridge_power", "shower_humidity", "boiler_flow", "energy_total"])
def test_a_reading_a_minute_is_as_quiet(name):
    assert_quiet(Run().play(2 * WEEK, MINUTE, SIGNALS[name](2)), most_notices=2)


@pytest.mark.parametrize("name", ["room", "daylight", "office_co2", "energy_today", "foggy_humidity"])
def test_a_reading_an_hour_is_as_quiet(name):
    assert_quiet(Run().play(12 * WEEK, HOUR, SIGNALS[name](3)), most_notices=11)


@pytest.mark.parametrize("name", ["white_noise", "room", "whole_degrees", "uptime"])
def test_a_hundred_readings_a_second_are_as_quiet(name):
    assert_quiet(Run().play(2 * MINUTE, 0.01, SIGNALS[name](4)), settled=30, most_notices=0)


def test_a_plug_is_quiet_with_all_its_channels_together():
    power, total, mains = home.washing_machine(5), home.washing_machine_energy(5), home.wander(5, HOUR)

    def plug(t):
        watts, volts = power(t), round(230 + 2 * mains(t))
        return {"power": watts, "voltage": volts, "current": round(watts / volts, 3), "total": total(t)}

    assert_quiet(Run().play(WEEKS * WEEK, 5 * MINUTE, plug), most_notices=4 * (WEEKS - 1))


def test_a_field_that_is_sent_only_on_change_is_not_silent():
    temperature, contact = room(6), home.door_contact(6)

    def sensor(t):
        moved = contact(t)
        return {"temperature": temperature(t)} | ({} if moved is None else {"contact": moved})

    assert_quiet(Run().play(WEEKS * WEEK, 5 * MINUTE, sensor))


def test_the_awkward_signals_are_as_awkward_as_they_claim():
    def values(name):
        signal = SIGNALS[name](1)
        return [signal(t) for t in range(0, WEEKS * WEEK, 5 * MINUTE)]

    assert values("boiler_flow").count(85) > 50
    assert values("foggy_humidity").count(100) > 200
    assert {0, 359} <= set(values("wind_direction"))
    assert min(values("energy_reset_by_reboots")) < 1
    assert set(values("door_contact")[11 * 288 : 24 * 288]) == {None}
