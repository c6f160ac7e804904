"""What the pipeline makes of availability, diagnostics, changing ids, scales and backlogs."""

from simulated import DAY, HOUR, START, Run, room, settings_from

from drivers.reading import Reading


def announce(run, device, online):
    reading = Reading(device, {}, START + run.now)
    reading.online = online
    run.playback.play([reading])


def plugs(names):
    signals = {name: room(seed) for seed, name in enumerate(names)}
    return lambda t, away=(): {n: {"x": at(t)} for n, at in signals.items() if not n.startswith(away)}


def test_an_offline_announcement_brings_silence_forward():
    house = plugs(["tele/a/SENSOR", "tele/ab/SENSOR", "tele/c/SENSOR"])
    run = Run().play(DAY, 300, house)
    announce(run, "tele/a", False)
    run.play(1200, 300, lambda t: house(t, ("tele/a/",)))
    [event] = run.found(kind="silent")
    assert (event["device"], event["evidence"]["cause"]) == ("tele/a/SENSOR", "offline")
    assert run.play(600, 300, house).story(kind="silent") == [("raised", "silent"), ("cleared", "silent")]


def test_a_device_in_deep_sleep_goes_offline_after_each_reading_and_is_not_silent():
    run, signal = Run(), room()
    for _ in range(100):
        run.send({"x": signal(run.now)}, "shed/sensor/temp/state")
        announce(run, "shed", False)
        run.now += 1800
    assert run.found(kind="silent") == []


def test_a_bridge_that_goes_offline_is_one_link_incident():
    house = plugs(["zigbee2mqtt/a", "zigbee2mqtt/b", "zigbee2mqtt/c", "tele/a", "tele/b", "tele/c", "tele/d"])
    run = Run().play(DAY, 300, house)
    announce(run, "zigbee2mqtt", False)
    run.play(HOUR, 300, lambda t: house(t, ("zigbee",))).play(HOUR, 300, house)
    assert run.story(severity="warning") == [("raised", "link"), ("cleared", "link")]


def test_link_quality_raises_nothing_unless_asked():
    def play(config):
        run, signal = Run(config), room(1, 100, 20, 5)
        run.play(3 * DAY, 300, lambda t: {"linkquality": round(signal(t))})
        return run.play(DAY, 300, lambda t: {"linkquality": 7}).story()

    assert play("") == []
    assert play('[[channel]]\nmatch = "*"\nlimits = [20, 255]') == [("raised", "limit")]


def test_a_passing_stranger_expires_with_no_event():
    home = room()
    run = Run().play(300, 10, lambda t: {"radio/tyre": {"kpa": 230 + t % 3}})
    assert "radio/tyre" in run.pipeline.devices
    run.play(3 * DAY, 600, home)
    assert list(run.pipeline.devices) == ["dev"]
    assert run.found(device="radio/tyre") == []


def test_an_alias_keeps_what_was_learned_when_an_id_changes():
    signal, run = room(), Run()
    run.play(5 * DAY, 300, lambda t: {"radio/Nexus/173": {"x": signal(t)}})
    run.play(HOUR, 300, lambda t: {"radio/Nexus/41": {"x": signal(t)}})
    run.pipeline.configure(settings_from('[[alias]]\nmatch = "radio/Nexus/*"\nname = "garden"'))
    run.play(3 * HOUR, 300, lambda t: {"radio/Nexus/9": {"x": signal(t) + 20}})
    assert list(run.pipeline.devices) == ["garden"]
    assert run.story(device="garden", severity="warning") == [("raised", "shift")]


def test_a_scale_applies_to_limits_after_error_codes_are_looked_for():
    run = Run('[[channel]]\nmatch = "*"\nscale = 0.001\nunit = "V"\nlimits = [11, 15]')
    run.play(HOUR, 60, lambda t: 13_000 + t % 7)
    run.send({"x": 65535})
    run.send({"x": 10_500})
    assert [(e["kind"], e["value"]) for e in run.events] == [("invalid", 65535), ("limit", 10.5)]
    assert run.events[1]["message"] == "x is 10.5 V; your limits allow 11 to 15 V"


def test_a_backlog_keeps_its_spacing_and_a_wild_stamp_is_not_trusted():
    pipeline = Run().play(HOUR, 60, room()).pipeline
    source, timeline, now = pipeline.add_source("source"), pipeline.devices["dev"].timeline, START + 2 * HOUR
    pipeline.clock.set(2 * HOUR, now)
    before = timeline.time
    for stamp in range(START + HOUR, now, 60):
        pipeline.feed(Reading("dev", {"x": 21.0}, float(stamp)), source)
    assert timeline.time == before + HOUR
    for stamp in (14.0, now + DAY):
        pipeline.feed(Reading("dev", {"x": 21.0}, float(stamp)), source)
    assert (timeline.time, pipeline.late) == (before + HOUR, 0)
