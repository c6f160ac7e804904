"""Makes a pipeline that carries on from the store, and the journal that keeps the two in step."""

from __future__ import annotations

import json
import os
from collections.abc import Callable

from agent.base.clock import Clock
from agent.incidents.incident import Incident
from agent.pipeline.pipeline import Pipeline
from agent.settings.schema import Settings
from agent.state import format_1
from agent.state.checkpoints import Checkpoints, last_heard
from agent.state.journal import Journal
from agent.state.store import Store


def restore(store: Store, settings: Settings, wall: float, wake: Callable[[], None]) -> Journal:
    facts = store.documents("facts")
    elapsed = facts["elapsed"] if "elapsed" in facts else last_heard(store)
    pipeline = Pipeline(settings, Clock(elapsed, wall), os.urandom(8).hex())
    pipeline.notes.update(facts.get("notes", {}))
    pipeline.incidents.seq = max(facts.get("seq", 0), store.last_position() // 2)
    checkpoints = Checkpoints(pipeline)
    damage = checkpoints.restore(store)
    unreadable, migrated = _restore_incidents(store, pipeline)
    if damage or unreadable:
        store.rescue(damage or "an incident is unreadable")
    lost = [each.place for each in pipeline.incidents if each.place.device in checkpoints.lost]
    pipeline.policy.drop(lost, "reset")
    pipeline.review_all()
    journal = Journal(store, pipeline, checkpoints, facts, unreadable + migrated, wake)
    pipeline.policy.drop_unreviewed(sources=False)
    return journal


def _restore_incidents(store: Store, pipeline: Pipeline) -> tuple[list[str], list[str]]:
    """Returns the rows that are unreadable, and those that will be saved under another name."""
    unreadable, migrated = [], []
    for name, body in store.documents("incidents").items():
        try:
            if "place" in body:
                pipeline.incidents.add(Incident.from_json(body))
            else:
                pipeline.incidents.add(incident := format_1.incident(json.loads(name), body, pipeline))
                pipeline.incidents.touch(incident.key)
                migrated.append(name)
                format_1.drop_if_no_sensor(incident, pipeline)
        except (TypeError, ValueError, KeyError):
            unreadable.append(name)
    return unreadable, migrated
