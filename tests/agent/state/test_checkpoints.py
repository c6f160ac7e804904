"""What a crash costs: an hour of what the detectors learned, and six of the synopses."""

from types import SimpleNamespace

import pytest
from simulated import HOUR, START, settings_from

from agent.control.dispatch import obey
from agent.state.restoring import restore
from agent.state.store import Store
from drivers.reading import Reading

EVERY = 60


@pytest.fixture
def start(tmp_path):
    """Each call stands for a crash and a start, since nothing more is saved at the end."""
    journals = []

    def again():
        for earlier in journals:
            earlier.close()
        journals[:] = [restore(Store(tmp_path), settings_from(), START, lambda: None)]
        return journals[0]

    yield again
    journals[0].close()


def live(journal, hours):
    pipeline = journal.pipeline
    source = pipeline.add_source("source")
    for t in range(0, int(hours * HOUR), EVERY):
        pipeline.skip_to(float(t), START + t)
        pipeline.feed(Reading("room", {"x": 20 + t % 7 / 10}), source)
        journal.service(t, lambda: None)
        journal.flush(t)


def seen(journal):
    """How many readings the detectors and the synopses know of."""
    channel = journal.pipeline.devices["room"].channels["x"]
    return channel.baseline.signal.count, channel.summary.moments.count


@pytest.mark.parametrize("hours", [4.5, 5.5, 10.5])
def test_a_crash_loses_an_hour_of_learning_and_six_of_synopses(start, hours):
    journal = start()
    live(journal, hours)
    learned, summarised = (now - kept for now, kept in zip(seen(journal), seen(start()), strict=True))
    assert learned <= HOUR / EVERY + 1
    assert learned <= summarised <= 6 * HOUR / EVERY + 6
    assert (summarised > HOUR / EVERY) == (hours != 5.5)  # they are saved in every sixth hour


def test_a_clean_stop_loses_nothing(start):
    journal = start()
    live(journal, 2.5)
    journal.flush(0.0, everything=True)
    assert seen(journal) == seen(start())


def test_a_replaced_sensor_does_not_get_its_old_synopses_back(start):
    journal = start()
    live(journal, 2.5)
    journal.flush(0.0, everything=True)
    journal = start()
    obey(SimpleNamespace(pipeline=journal.pipeline), {"command": "relearn", "target": "room"})
    journal.flush(0.0)
    assert seen(start()) == (0, 0)


def test_a_commit_holds_an_incident_as_it_was_when_the_commit_began(start, monkeypatch):
    journal, batches = start(), []
    commit, pipeline = journal.store.commit, journal.pipeline
    monkeypatch.setattr(journal.store, "commit", lambda batch: batches.append(batch) or commit(batch))
    source = pipeline.add_source("source")
    for value in [20.0] * 10 + [-127.0]:
        pipeline.feed(Reading("room", {"x": value}), source)
    journal.flush(0.0)
    for value in (float("nan"), 20.0):  # as they might come while the worker is writing
        pipeline.feed(Reading("room", {"x": value}), source)
    [saved] = batches[0].incidents.values()
    assert (saved["names"], saved["spells"]["calm_since"]) == (["sentinel"], None)
