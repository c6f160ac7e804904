# driftd: compile
"""One learner at work on a device: its rows, its labels, and what it makes of them."""

from __future__ import annotations

import math
from typing import Any, ClassVar, Final, final

from mypy_extensions import i64

from models.learners import catalogue
from models.learners.backlog import Backlog
from models.learners.classifier import Classifier, TooSmallError
from models.learners.concept import Concept
from models.learners.learner import Learner
from models.learners.schema import Schema
from models.model import Model
from models.signals.sample import Sample
from models.size import size_of

BACKLOG_SHARE: Final = 8  # rows that wait for a label take this fraction of the memory
BAD_TO_RAISE: Final = 3  # readings in a row
GOOD_TO_CLEAR: Final = 10
_SLACK: Final = 1536  # for the names of states, and a backlog too small to hold a row
_OWN_BYTES: Final = size_of(Concept()) + _SLACK


def _share_out(memory: int, keeps_rows: bool) -> tuple[int, int]:
    """The bytes for the classifier, and for the backlog."""
    backlog = memory // BACKLOG_SHARE if keeps_rows else 0
    return memory - backlog - _OWN_BYTES, backlog


def memory_for(classifier_bytes: int) -> int:
    return (classifier_bytes + _OWN_BYTES) * BACKLOG_SHARE // (BACKLOG_SHARE - 1) + 1


@final
class LearnerState(Model):
    """Times are wall times, because that is how a person names a span to label."""

    SAVED_AS: ClassVar[str] = "lesson/1"

    def __init__(self, learner: Learner, memory: int, keeps_rows: bool) -> None:
        self.backlog = Backlog(learner.schema)
        try:
            self.classifier = Classifier(learner, _share_out(memory, keeps_rows)[0])
        except TooSmallError as error:
            raise TooSmallError(memory_for(error.needed)) from None
        self.concept = Concept()
        self.state: i64 = -1
        self.confidence = 0.0
        self.newest = -math.inf
        self.held: i64 = -1  # a label that applies to the readings still to come
        self.held_until = 0.0  # in elapsed time
        self.alarmed = False
        self.streak: i64 = 0  # readings in a row that disagree with `alarmed`
        self.resize(memory, keeps_rows)

    def resize(self, memory: int, keeps_rows: bool) -> None:
        for_classifier, for_backlog = _share_out(memory, keeps_rows)
        self.classifier.resize(for_classifier)
        self.backlog.fit(for_backlog)

    def state_name(self) -> str | None:
        return None if self.state < 0 else self.classifier.schema.class_names[self.state]

    def take(
        self, values: dict[str, float], texts: dict[str, str] | None, label: str | None, sample: Sample
    ) -> bool:
        """Predict a reading's state, and only then learn its label. True if it asks for a label."""
        classifier = self.classifier
        classifier.read(values, texts)
        self.state = classifier.predict()
        self.confidence = 0.0 if self.state < 0 else classifier.shares[self.state]
        self.newest = sample.wall
        truth: i64 = self.held if sample.time < self.held_until else -1
        if label is not None:
            truth = classifier.class_number(label)
        if truth < 0:
            classifier.observe()
            self.backlog.add(classifier.row, sample.wall)
            return classifier.learner.wants_label()
        self.concept.score(self.state != truth)
        classifier.learn(truth)
        return False

    def hold(self, label: str, until: float) -> None:
        self.held, self.held_until = self.classifier.class_number(label), until

    def teach(self, label: str, start: float, end: float) -> int:
        """Label past readings, or the one nearest to a moment, and return how many there were."""
        truth = self.classifier.class_number(label)
        if truth < 0:
            return 0
        if start == end:
            start = end = self.backlog.nearest(start)
        misjudged = self.backlog.teach(self.classifier, truth, start, end)
        for wrong in misjudged:
            self.concept.score(wrong)
        return len(misjudged)

    def watch_for(self, bad: frozenset[str]) -> None:
        is_bad = self._is_bad(bad)
        self.streak = self.streak + 1 if is_bad != self.alarmed else 0
        if self.streak >= (GOOD_TO_CLEAR if self.alarmed else BAD_TO_RAISE):
            self.alarmed, self.streak = is_bad, 0

    def state_conditions(self, bad: frozenset[str], sample: Sample) -> None:
        self.concept.state(sample)
        if self.alarmed and bad:
            name = self.state_name() or ""
            condition = sample.alert("predicted", "predicted", sample.time).noting("state", name)
            condition.noting("percent_sure", round(100 * self.confidence))
            condition.names, condition.strength = (name,), float(self._is_bad(bad))

    def _is_bad(self, bad: frozenset[str]) -> bool:
        state = self.state_name()
        return state is not None and state.casefold() in bad


def new_learner_state(recipe: dict[str, Any], memory: int, keeps_rows: bool) -> LearnerState:
    return LearnerState(catalogue.build(recipe, Schema(), 1), memory, keeps_rows)
