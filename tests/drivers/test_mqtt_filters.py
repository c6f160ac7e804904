"""A link asks for no more than its filters, and reads each message once."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from rigs import Client, Mosquitto
from strict_broker import StrictBroker, beyond_aws

from drivers.mqtt.copies import Copies
from drivers.mqtt.session import Session

both_protocols = pytest.mark.parametrize("protocol", ["5", "3.1.1"])
CROSSING = ["s/#", "+/sensor/+/state", "+/+/hall/#"]
SHARED = "s/sensor/hall/state"


@pytest.fixture(params=["identifiers", "copies on 5", "copies on 3.1.1", "one copy on 3.1.1"])
def site(request, own):
    """A broker of each habit. `read` returns the payloads that an owner has had, once all have come."""
    kind = request.param
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(f"allow_duplicate_messages {str('one' not in kind).lower()}"))
        front = stack.enter_context(StrictBroker(broker, identifiers=kind == "identifiers"))
        client = stack.enter_context(Client(broker))

        def start(filters, **options):
            owner = own(front.url, [*filters, "end"], options, protocol="3.1.1" if "3.1.1" in kind else "5")
            owner.until(lambda: owner.link.subscribed)
            return owner.ready()

        def send(payloads, topic=SHARED, **how):
            for payload in payloads:
                client.publish(topic, payload, **how)

        def read(owner):
            send(".", "end")
            owner.until(lambda: b"." in owner.payloads)
            text = b"".join(owner.payloads).decode().replace(".", "")
            owner.messages.clear()
            return text

        yield SimpleNamespace(front=front, start=start, send=send, read=read, kind=kind)


@pytest.mark.parametrize("qos", [0, 1])
def test_each_message_is_read_once_and_so_is_each_repeat(site, qos):
    owner = site.start(CROSSING)
    sent = "abab" + "ccc" + "dd" * 15 + "e"
    site.send(sent, qos=qos)
    site.send("ff", "s/sensor/porch/state", qos=qos)
    site.send("gg", "s/alone", qos=qos)
    assert site.read(owner) == sent + "ffgg"
    assert sorted(site.front.filters) == sorted([*CROSSING, "end"])


def test_a_device_that_only_ever_says_one_thing_is_heard_each_time(site):
    owner = site.start(CROSSING)
    for _ in range(4):
        site.send("a")
        assert site.read(owner) == "a"
        owner.skipped += 1
        owner.turn()


def test_what_was_learned_of_a_broker_outlasts_a_restart(site):
    session = Session()
    owner = site.start(CROSSING, session=session)
    site.send("ab")
    assert site.read(owner) == "ab"
    owner.link.close()
    site.send("cccc")
    assert site.read(site.start(CROSSING, session=session)) == "cccc"


def test_a_retained_message_comes_once(site):
    site.send("a", retain=True)
    assert site.read(site.start(CROSSING)) == "a"


@pytest.mark.parametrize("queued", [3, 50])
@pytest.mark.parametrize(
    ("before", "after"), [(["+/#"], CROSSING), (CROSSING, ["s/#"]), (CROSSING, CROSSING)]
)
def test_a_queue_is_read_once_whatever_filters_it_was_made_under(site, before, after, queued):
    session = Session()
    site.start(before, session=session).link.close()
    sent = "wxyz" * (before is CROSSING) + "q" * queued
    site.send(sent)
    owner = site.start(after, session=session)
    assert site.read(owner) == sent
    owner.skipped += 1
    owner.turn()
    site.send("abb")
    assert site.read(owner) == "abb"
    assert session.filters == session.held == {*after, "end"}


def test_a_covered_filter_is_asked_for_only_while_the_wider_is_refused(site):
    filters, session = ["s/sensor/#", "s/#", "+/sensor/+/state", "s/sensor/hall/+"], Session()
    site.front.refuses = ["s/#"]
    owner = site.start(filters, session=session)
    site.send("abb")
    site.send("c", "s/sensor/x")
    assert (site.read(owner), owner.link.refused_topics) == ("abbc", ["s/#"])
    owner.link.close()
    site.front.refuses = []
    owner = site.start(filters, session=session)
    site.send("abb")
    assert (site.read(owner), owner.link.refused_topics) == ("abb", [])
    assert session.held == {"s/#", "+/sensor/+/state", "end"}
    assert "s/sensor/hall/+" not in site.front.filters
    assert owner.link.unheard_topics == []


@both_protocols
def test_many_filters_come_and_go_eight_at_a_time(broker, own, protocol):
    options = {"session": Session()}
    with StrictBroker(broker) as front:
        for name in "ab":
            filters = [f"{name}/{number}" for number in range(20)]
            owner = own(front.url, filters, options, protocol=protocol).ready()
            assert (options["session"].held, owner.link.connections) == (set(filters), 1)
            owner.link.close()


@both_protocols
def test_a_filter_that_ends_the_connection_costs_no_other_and_is_tried_again(broker, own, protocol):
    deep = "a/b/c/d/e/f/g/h/i"
    with StrictBroker(broker, fatal=beyond_aws) as front, Client(broker) as client:
        owner = own(front.url, ["first", deep, "last"], protocol=protocol).ready()
        assert owner.link.refused_topics == [deep]
        for topic in ("first", "last"):
            client.publish(topic, topic)
        owner.until(lambda: owner.payloads == [b"first", b"last"])
        front.fatal = lambda topic: False
        owner.skipped += 3600
        owner.until(lambda: not owner.link.refused_topics)


def test_identifiers_settle_copies_that_come_in_any_order_or_together():
    copies = Copies(Session())
    copies.subscribed(["a/+", "+/b"], crowded=False)

    def new(*messages):
        return "".join(
            text for text, *ids in messages if not copies.is_copy("a/b", text.encode(), False, ids)
        )

    assert new(("x", 1), ("y", 1), ("x", 1), ("x", 2), ("y", 2), ("x", 2)) == "xyx"
    assert new(("x", 1, 2), ("x", 1, 2)) == "xx"
    assert new(("z", 2), ("z", 2)) == "zz"  # the other subscription was granted, and is never served


def test_one_lost_copy_does_not_double_everything_for_good():
    copies = Copies(Session())
    copies.subscribed(["a/+", "+/b"], crowded=False)
    copies.is_copy("a/b", b"alone", False, ())
    read = [sum(not copies.is_copy("a/b", b"%d" % n, False, ()) for _ in range(2)) for n in range(40)]
    assert read[20:] == [1] * 20
