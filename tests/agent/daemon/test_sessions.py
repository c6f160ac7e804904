"""Which session each connection gets. `test_lasting_sessions.py` tries them on a broker."""

import json

from agent.base.unsaved import Notes
from agent.daemon.sessions import MOST_DROPPED, NOTE, Sessions
from drivers.broker import Broker
from drivers.mqtt.session import MOST_REMOVED

HOME, BARN = Broker("mqtt://home"), Broker("mqtt://barn")


def start(notes, *wanted, node="pi", reachable=True):
    """The client ids after a start, each with whether its session had to be discarded."""
    notes.update(json.loads(json.dumps(notes)))
    found = []
    for held, (_, filters) in zip(Sessions(node, "f00d", notes).assign(list(wanted)), wanted, strict=True):
        held.session.expect(filters)
        found.append((held.client_id, held.session.stale))
        if reachable and filters:
            held.session.discarded()
            held.session.unsubscribed(held.session.filters - set(filters))
    return found


def test_an_unchanged_configuration_writes_nothing():
    notes = Notes()
    start(notes, (HOME, []), (BARN, ["a"]))
    notes.changed = False
    start(notes, (HOME, []), (BARN, ["a"]))
    assert not notes.changed


def test_two_users_of_a_broker_keep_their_own_sessions_in_any_order():
    notes, ann, bob = Notes(), Broker(HOME.url, "ann"), Broker(HOME.url, "bob")
    first, second = start(notes, (ann, ["a"]), (bob, ["b"]))
    assert first != second
    assert start(notes, (bob, ["b"]), (ann, ["a"])) == [second, first]
    assert start(notes, (ann, ["c"]), (bob, ["d"])) == [first, second]
    assert start(notes, (ann, ["d"])) == [second]
    assert len({client_id for client_id, _ in start(notes, (ann, ["a"]), (bob, ["b"]), (HOME, ["c"]))}) == 3


def test_a_new_token_keeps_the_session_and_is_not_stored():
    notes = Notes()
    before = start(notes, (Broker("wss://home/mqtt?token=hunter2"), ["a"]))
    assert start(notes, (Broker("wss://home/mqtt?token=hunter3"), ["a"])) == before
    assert "hunter" not in json.dumps(notes)


def test_a_clone_with_a_new_name_has_a_session_of_its_own():
    notes = Notes()
    [(original, _)] = start(notes, (HOME, ["a"]))
    [(clone, _)] = start(notes, (HOME, ["a"]), node="clone")
    assert clone != original
    assert start(notes, (HOME, ["a"])) == [(original, True)]


def test_old_brokers_are_forgotten_and_still_start_clean():
    notes = Notes()
    for number in range(3 * MOST_DROPPED):
        start(notes, (Broker(f"mqtt://host{number}"), ["a"]))
    assert len(notes[NOTE]) == 1 + MOST_DROPPED
    assert all(stale for n in (0, 1) for _, stale in start(notes, (Broker(f"mqtt://host{n}"), ["a"])))


def test_filters_do_not_pile_up_while_a_broker_is_out_of_reach():
    notes = Notes()
    for turn in range(MOST_REMOVED // 10):
        [(_, stale)] = start(notes, (HOME, [f"{turn}/{i}" for i in range(20)]), reachable=False)
        assert len(notes[NOTE][0]["filters"]) <= MOST_REMOVED + 20
    assert stale
