import itertools
import random
from urllib.parse import unquote

import pytest
from paho.mqtt.client import topic_matches_sub

from drivers.broker import Broker, check_filter, check_topic, matcher, matches, topic_safe
from drivers.mqtt.filters import covers, overlap, overlapping_pairs
from drivers.topic_limits import NARROW


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("mqtt://pi", "mqtt://pi:1883"),
        ("mqtts://pi/", "mqtts://pi:8883"),
        ("ws://[::1]:9001/mqtt", "ws://[::1]:9001"),
        ("wss://pi/mqtt?token=hunter2", "wss://pi:443"),
    ],
)
def test_address(url, address):
    assert Broker(url).address == address


@pytest.mark.parametrize(
    "url",
    ["", "pi:1883", "http://pi", "mqtt://", "mqtt://pi:0", "mqtt://pi:99999", "mqtt://[", "mqtt://pi/a",
     "mqtt://me:hunter2@pi", "mqtt://me:hunter2/x@pi", "mqtt://me:hunter2", "mqtt://p i"],
)  # fmt: skip
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(ValueError, match="url must") as refusal:
        Broker(url)
    assert "hunter2" not in str(refusal.value)


def test_the_password_is_not_in_the_repr():
    assert "hunter2" not in repr(Broker("mqtt://pi", "me", "hunter2"))


@pytest.mark.parametrize("bad", ["", "a#", "#/a", "a/##", "a+/b", "a\0", "\ud800", "/" * 300, "$share/g/a"])
def test_bad_filters(bad):
    with pytest.raises(ValueError, match=r"must|leave out"):
        check_filter(bad)


def test_topic_safe_is_reversible_and_changes_only_what_it_must():
    assert topic_safe("Küche 1/a+b#%\n\U0001ffff😀") == "Küche 1/a%2Bb%23%25%0A%F0%9F%BF%BF😀"
    name = "".join(map(chr, [*range(300), 0xD800, 0xDFFF, 0xFDD0, 0xFFFE, 0x10FFFF]))
    check_topic(topic_safe(name))
    assert unquote(topic_safe(name), errors="surrogatepass") == name


def test_only_wildcards_are_special_in_a_filter():
    assert matches("a.(b|c/+/#", "a.(b|c//\n") and matches("/#", "/") and matches("+/+", "/")
    assert not matches("a.b", "axb") and not matches("a/#", "ab") and not matches("a", "a\n")
    assert not matcher([])("")


def test_matching_overlapping_and_covering_agree_with_paho():
    rng = random.Random(1)
    topics = [
        "/".join(levels)
        for depth in (1, 2, 3, 4)
        for levels in itertools.product(["a", "b", "$c", "d"], repeat=depth)
    ]
    for _ in range(100):
        filters = [
            "/".join([*rng.choices(["a", "b", "$c", "+"], k=rng.randrange(3)), rng.choice("ab+#")])
            for _ in range(rng.randrange(1, 5))
        ]
        taken = {one: {topic for topic in topics if topic_matches_sub(one, topic)} for one in filters}
        assert set(filter(matcher(filters), topics)) == set().union(*taken.values())
        for one in taken:
            assert {topic for topic in topics if matches(one, topic)} == taken[one]
        pairs = [set(pair) for pair in overlapping_pairs(filters)]
        for one, other in itertools.permutations(taken, 2):
            assert overlap(one, other) == bool(taken[one] & taken[other]) == ({one, other} in pairs)
            assert not (covers(one, other) and covers(other, one))
            assert taken[one] == taken[other] or covers(one, other) == (taken[one] > taken[other])


def test_a_topic_is_made_to_fit_and_stays_its_own():
    devices = ["a/b/c/d", "a/b/c/d/e", "a/b/c/d%2Fe".replace("%", "%25"), "a/" * 300]
    devices += [letter * size + end for letter in "xé" for size in range(110, 240) for end in "12"]
    fitted = set()
    for device in devices:
        wildcard = NARROW.fit(f"driftd/pi/alerts/+/{device}")
        for group in ("failure", "drift"):
            topic = NARROW.fit(f"driftd/pi/alerts/{group}/{device}")
            assert topic.count("/") <= 7 and len(topic.encode()) <= 256
            assert topic_matches_sub(wildcard, topic)
            fitted.add(topic)
    assert len(fitted) == 2 * len(devices)
    assert {"driftd/pi/alerts/drift/a/b/c/d", "driftd/pi/alerts/drift/a/b/c/d%2Fe"} <= fitted
