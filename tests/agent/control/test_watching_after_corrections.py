"""Neither `accept` nor `relearn` blinds a channel to its next fault."""

import pytest
from sensors import plus, steady
from simulated import DAY, HOUR, Run, room

EVERY = 300
NEXT_FAULTS = {
    "shift": lambda x: x + 15,
    "stuck": lambda x: 30.0,
    "silent": lambda x: None,
    "invalid": lambda x: -127,
}


def beside_another(signal):
    """Time moves only with readings, so something must go on reporting while `signal` is silent."""
    return lambda t: {"other": {"on": 1}} | ({} if (x := signal(t)) is None else {"dev": {"x": x}})


def corrected(command, level=None):
    """A probe that stepped from 20 to 30, an hour after the owner's answer; and its new signal."""
    level = level or steady(20)
    moved = plus(level, 10)
    run = Run().play(2 * DAY, EVERY, beside_another(level)).play(6 * HOUR, EVERY, beside_another(moved))
    assert run.alerts() == [("x", "shift")]
    run.command(command, target="dev/x")
    run.play(HOUR, EVERY, beside_another(moved))
    assert not run.pipeline.incidents.open
    run.events.clear()
    return run, moved


@pytest.mark.parametrize("command", ["accept", "relearn"])
@pytest.mark.parametrize("kind", NEXT_FAULTS)
def test_a_fault_an_hour_later_is_told(command, kind):
    run, moved = corrected(command)
    # A new sensor has yet to show how still it can be, so a freeze takes longer to tell.
    hours = 19 if (command, kind) == ("relearn", "stuck") else 8
    run.play(hours * HOUR, EVERY, beside_another(lambda t: NEXT_FAULTS[kind](moved(t))))
    assert [told for _, told in run.alerts()] == [kind]


@pytest.mark.parametrize("command", ["accept", "relearn"])
def test_the_new_level_is_quiet(command):
    run, moved = corrected(command)
    assert run.play(2 * DAY, EVERY, beside_another(moved)).alerts() == []


def test_a_return_to_the_level_before_an_accept_is_quiet_and_the_step_is_then_a_fault_again():
    run, moved = corrected("accept", room())
    assert run.play(DAY, EVERY, beside_another(plus(moved, -10))).alerts() == []
    assert run.play(6 * HOUR, EVERY, beside_another(moved)).alerts() == [("x", "shift")]
