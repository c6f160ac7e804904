"""What the decoders hold between messages, and while they work on one."""

import json
import tracemalloc

import pytest

from drivers.formats import limits, memo, topics
from drivers.formats.messages import MessageDecoder
from drivers.formats.streams import StreamDecoder

MIB = 2**20
WIDE = "\U0001f600"  # one makes every character of a string take four bytes
LONG = WIDE + "k" * 240
NOW = 1773477000


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def filled(item, start="[", between=",", end="]"):
    """As many items as the limits on a message's bytes and readings allow."""
    items, size = [], 100
    for number in range(limits.MAX_READINGS):
        text = item(number) if between == "\n" else compact(item(number))
        size += len(text.encode()) + 1
        if size > limits.MAX_MESSAGE_BYTES:
            break
        items.append(text)
    return start + between.join(items) + end


def lines(line):
    return filled(line, "", "\n", "")


def peak_of(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def decode(topic, text):
    refused, payload = [], text.encode()
    decoder = MessageDecoder(lambda _, reason: refused.append(reason))
    return *peak_of(lambda: decoder.decode(topic, payload)), refused


@pytest.fixture(autouse=True)
def _nothing_remembered():
    memo.forget_all()


BATCHES = {
    "flat": filled(lambda n: {"ts": NOW + n, "temp": 21.5, "hum": 40.2, "p": 1013, "v": 3.3}),
    "dense": filled(lambda n: {"ts": NOW + n, **dict.fromkeys("abcdefg", 1)}),
    "quoted": filled(lambda n: {"ts": str(NOW + n), "t": "21.5", "h": "40", "mode": "eco"}),
    "nested": filled(lambda n: {"ts": NOW + n, "acc": dict.fromkeys("xyz", 0.1), "gyro": [0.1] * 3}),
    "arrays": filled(lambda n: {"ts": NOW + n, "a": [0.123] * 256}),
    "telegraf": filled(
        lambda n: {"fields": {"v": 1.5}, "name": "cpu", "tags": {"host": f"h{n}"}, "timestamp": NOW},
        start='{"metrics":[',
        end="]}",
    ),
    "influx": lines(lambda n: f"air,room=r{n} temp=21.5,rh=78i,p=1013,v=3 {NOW}000000000"),
    "senml": filled(
        lambda n: {"n": f"t{n}", "t": n, "v": 21.5} if n else {"bn": "urn:dev:ow:10e2073a:", "v": 1}
    ),
}


@pytest.mark.parametrize("name", BATCHES)
def test_the_largest_real_batches_are_read(name):
    readings, peak, refused = decode("site/gateway/batch", BATCHES[name])
    assert (len(readings) > 150, refused) == (True, [])
    assert peak < 3.5 * MIB


SWOLLEN = {
    "one prefix": ("t", filled(lambda _: {"ts": NOW, LONG: [0] * 1000})),
    "many prefixes": ("t", compact([{"ts": NOW, f"{LONG}{n}": [0] * 1000} for n in range(40)])),
    "identities": (WIDE * 1000, filled(lambda n: {"ts": NOW, "device_id": n, "v": 1})),
    "series": (WIDE * 1000, lines(lambda n: f"m,a={n} v=1")),
    "base name": ("t", filled(lambda n: {"n": str(n), "t": n, "v": 1} if n else {"bn": LONG, "v": 1})),
    "deep name": ("t", f'{{"{WIDE}{"k" * 250_000}":' + '{"a":' * 14 + "1" + "}" * 15),
    "arrays": ("t", compact([[[[[[]]]]]] * 20_000)),
    "objects": ("t", compact([{"": {"": {}}}] * 20_000)),
    "strings": ("t", compact(["ab"] * 50_000 + [WIDE])),
    "keys": ("t", compact({f"{n:x}": 0 for n in range(29_000)})),
    "failed reads": ("t", "[" + "nan " * 64_000 + WIDE),
    "lines": ("t", "ab\n" * 87_000),
    "text": ("t", f'\t{{"a":" 1{WIDE}{"k" * 260_000}"}}\t'),
    "tags": ("t", compact({"fields": {"v": 1}, "name": "a", "tags": dict.fromkeys(range(1000), LONG)})),
}


@pytest.mark.parametrize("name", SWOLLEN)
def test_a_message_that_would_swell_is_refused_whole_before_it_does(name):
    readings, peak, refused = decode(*SWOLLEN[name])
    assert (readings, len(refused)) == ([], 1)
    assert peak < 5 * MIB


def test_a_name_that_every_reading_repeats_is_kept_once():
    readings, peak, _ = decode(WIDE * 1000, compact([{"ts": NOW, "node_id": 1, LONG: [0] * 10}] * 800))
    assert len(readings) == 800
    assert peak < 3 * MIB


def test_all_decoders_together_remember_no_more_than_the_limit():
    decoders = [MessageDecoder(pytest.fail) for _ in range(4)]
    dialects = [{}, {"linkquality": 1}, {"model": "a", "id": 1}]

    def flood():
        for n in range(1500):
            payload = compact(dialects[n % 3] | {f"{LONG}{n}": 1}).encode()
            assert decoders[n % 4].decode(f"{n}/{WIDE * 1000}", payload)

    assert peak_of(flood)[1] < 1.2 * limits.MAX_REMEMBERED_BYTES


def test_ordinary_topics_are_worked_out_once_even_after_a_flood(monkeypatch):
    decoder, asked, ask = MessageDecoder(pytest.fail), [], topics.ignored_because
    monkeypatch.setattr(topics, "ignored_because", lambda *given: asked.append(given) or ask(*given))
    for n in range(300):
        decoder.decode(f"{n}/{WIDE * 1000}", b"1")
    for _ in range(10):
        asked.clear()
        for n in range(5000):
            decoder.decode(f"home/floor{n % 7}/room{n}/sensor/temperature/state", b"21.5")
    assert not asked


def test_a_block_that_never_ends_holds_little():
    decoder = StreamDecoder("port", lambda *_: None)
    decoder.feed(b"\r\nPID\t0x203\r\nT\t21.5\r\nChecksum\t\x39\r\n")
    assert peak_of(lambda: [decoder.feed(b"x" * 16_000 + b"\n") for _ in range(60)])[1] < MIB / 8
