"""Events reach the broker through crashes, outages and refusals."""

import random
import shutil
import time

import pytest
from rigs import Client, Mosquitto, wait_for
from running import Daemon, events_of, serial_source
from survival import CONFIG, RULES, caused_by, cool, overheat, stories, wait_for_story

from agent.state.store import MOST_EVENTS, Batch, Letter, Store


@pytest.mark.parametrize("kills", [8, pytest.param(100, marks=pytest.mark.slow)])
def test_kills_and_broker_restarts_lose_and_repeat_nothing(tmp_path, broker, kills):
    chance = random.Random(kills)
    names = [[f"{turn}-{i}" for i in range(3)] for turn in range(kills)]
    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url, CONFIG) as daemon:
        for turn in range(kills):
            cool(client, *names[turn - 1] if turn else ())
            overheat(client, *names[turn])
            time.sleep(chance.uniform(0, 0.2))
            daemon.kill()
            if turn % 5 == 4:
                broker.stop()
                broker.start()
            daemon.start(connected=False)
        cool(client, *names[-1])
        expected = {name: ["raised", "cleared"] for some in names for name in some}
        wait_for(lambda: stories(client) == expected, 40)
        wait_for(lambda: daemon.status()["outbox"] == 0)
        assert daemon.status()["open_incidents"] == 0
        assert [event["seq"] for event in events_of(client)] == list(range(1, 6 * kills + 1))


@pytest.mark.parametrize("fault", ["down", pytest.param("half-open", marks=pytest.mark.slow)])
def test_events_wait_for_the_broker_and_keep_their_order(tmp_path, broker, fake_serial, fault):
    daemon = Daemon(tmp_path, broker.url, serial_source(fake_serial) + RULES, mqtt="keepalive = 3")
    with Client(broker, "driftd/#") as client:
        if fault == "down":
            broker.stop()
        with daemon.start(connected=fault != "down"):
            daemon.wait_for_log("open at")
            if fault == "half-open":
                broker.pause()
            fake_serial.write("c0=20\n" * 3 + "".join(f"c{i}=99\n" for i in range(250)))
            wait_for(lambda: daemon.status()["outbox"] == 250)
            daemon.wait_for_log("retrying")
            time.sleep(1.5)  # several attempts
            broker.start() if fault == "down" else broker.resume()
            wait_for(lambda: len(events_of(client)) == 250)
            assert [event["seq"] for event in events_of(client)] == list(range(1, 251))
            assert daemon.log.count("retrying") == 1


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"acl": "topic readwrite #\ntopic deny driftd/pi/alerts/failure/x"}, "not authorized"),
        ({"config": "max_packet_size 3000"}, "larger than the broker's limit"),
    ],
)
def test_refused_events_block_nothing_and_are_kept(tmp_path, rules, cause):
    refused = [Letter(i, True, "driftd/pi/alerts/failure/x", f'"{"x" * 4000}"') for i in range(150)]
    store = Store(tmp_path / "state")
    store.commit(Batch(letters=refused))
    store.close()
    with Mosquitto(**rules) as broker, Client(broker, "driftd/#") as client:
        with Daemon(tmp_path, broker.url, CONFIG) as daemon:
            overheat(client, "a")
            wait_for_story(client, "a", "raised")
            wait_for(lambda: daemon.status()["outbox"] == len(refused))
        assert daemon.log.count(cause) == 1


@pytest.mark.slow
def test_a_cloned_card_is_named_and_its_events_still_arrive(tmp_path, broker, fake_serial):
    daemon = Daemon(tmp_path / "a", broker.url, serial_source(fake_serial) + RULES)
    daemon.start().stop()
    clone = Daemon(tmp_path / "b", broker.url, serial_source(fake_serial).replace("ttyFAKE", "absent"))
    shutil.copytree(daemon.state, clone.state)
    with Client(broker, "driftd/#") as client, daemon.start(), clone:
        daemon.wait_for_log("cloned card")
        fake_serial.write("c0=20\n" * 3 + "".join(f"c{i}=99\n" for i in range(50)))
        wait_for(lambda: len(events_of(client, kind="limit")) == 50)
        assert [event["seq"] for event in events_of(client, kind="limit")] == list(range(1, 51))
        assert daemon.log.count("cloned card") == 1


def test_a_full_outbox_drops_notices_first_and_says_how_many(tmp_path, broker, fake_serial):
    notices = {1, 20, 500, 7000, MOST_EVENTS - 1}  # among the alerts, so that age alone would spare most
    store = Store(tmp_path / "state")
    store.commit(Batch(letters=[Letter(i, i not in notices, "old/a/b", str(i)) for i in range(MOST_EVENTS)]))
    store.close()
    daemon = Daemon(tmp_path, broker.url, serial_source(fake_serial) + RULES)
    with Client(broker, "driftd/#", "old/a/b") as client:
        broker.stop()
        with daemon.start(connected=False):
            daemon.wait_for_log("open at")
            fake_serial.write("c0=20\n" * 3 + "".join(f"c{i}=99\n" for i in range(8)))
            daemon.wait_for_log("raised limit", 8)
            daemon.stop()
            broker.start()
            daemon.start()
            [report] = wait_for(lambda: caused_by(client, "outbox-full"), 60)
    assert (report["evidence"]["lost_notices"], report["evidence"]["lost_alerts"]) == (5, 3)
    kept = [i for i in range(MOST_EVENTS) if i not in notices][3:]
    assert [int(body) for topic, body in client.messages if topic == "old/a/b"] == kept
    assert len(events_of(client, kind="limit")) == 8
