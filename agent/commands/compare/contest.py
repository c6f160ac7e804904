"""Runs several methods side by side over one pass of a labelled stream, and keeps their scores."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable

from agent.base.errors import UsageError
from drivers.reading import Reading
from models.learners import catalogue
from models.learners.classifier import Classifier, TooSmallError
from models.learners.evaluation import Example, Turn, predict_then_learn
from models.learners.hold_back import HoldBack, NoveltyScore
from models.learners.label_schedule import LabelSchedule
from models.learners.method import Settings
from models.learners.schema import MOST_CLASSES, Schema
from models.learners.state import memory_for
from models.size import size_of

BASELINE = "no-change"  # the first entrant
SEED = 1
KIB = 2**10


class Entrant:
    """One method. It has no `classifier` if the budget is too small for it even to start."""

    def __init__(self, method: str, settings: Settings, memory: int) -> None:
        self.method = method
        self.settings = settings
        self.correct = self.nanoseconds = self.peak_bytes = 0
        self.novelty = NoveltyScore()
        self._recipe = catalogue.resolve(method, settings)
        self._needed_to_start = 0
        self.classifier: Classifier | None = None
        try:
            self.classifier = self._build(memory)
        except TooSmallError as error:
            self._needed_to_start = error.needed

    def take(self, turns: list[Turn], novel: list[bool | None]) -> None:
        """`novel` has the truth about each row, or None if it is not scored; empty if none are held back."""
        if self.classifier is None:
            return
        called_novel: list[bool] = []
        start = time.process_time_ns()
        guesses = predict_then_learn(self.classifier, turns, called_novel if novel else None)
        self.nanoseconds += time.process_time_ns() - start
        right = [
            guess is not None and guess == turn.asked.label
            for guess, turn in zip(guesses, turns, strict=True)
        ]
        self.correct += sum(right)
        for row, truth in enumerate(novel):
            if truth is not None:
                self.novelty.add(truth, called_novel[row], right[row])
        self.peak_bytes = max(self.peak_bytes, size_of(self.classifier))

    def memory_needed(self, firsts: list[Example]) -> int | None:
        """A `memory` in which the daemon has room for all that these rows bring; None if it had room."""
        wanted = self._needed_to_start if self.classifier is None else self.classifier.wanted
        memory = 0
        while wanted:  # a classifier tells only what the next feature or class would take
            memory = max(wanted, memory + memory // 10)
            probe = self._build(memory)
            for example in firsts:
                probe.read(example.values, example.texts)
                if example.label is not None:
                    probe.class_number(example.label)
            wanted = probe.wanted
        return KIB * math.ceil(memory_for(memory) / KIB) if memory else None

    def _build(self, memory: int) -> Classifier:
        return Classifier(catalogue.build(self._recipe, Schema(), SEED), memory)


class Contest:
    def __init__(
        self, entrants: list[Entrant], label: str, schedule: LabelSchedule, held: HoldBack | None = None
    ) -> None:
        self.held = held
        self.entrants = entrants
        self.label = label
        self.schedule = schedule
        self.rows = self.labelled = 0
        self.features: set[str] = set()
        self.classes: set[str] = set()
        self.firsts: list[Example] = []  # the features and classes, in the order they appeared

    def play(self, readings: Iterable[Reading]) -> bool:
        """Give a block of rows to each entrant in turn. False if there were none."""
        block, held = list(readings), self.held
        turns: list[Turn] = []
        novel: list[bool | None] = []
        for reading in block:
            label = (reading.texts or {}).get(self.label)
            if held:
                if not held.keeps(label):
                    continue
                novel.append(None if label is None or held.warming_up() else self.schedule.is_novel(label))
            turns.append(self.schedule.turn(self._example(reading)))
        if turns:
            for entrant in self.entrants:
                entrant.take(turns, novel)
        return bool(block)

    def ranking(self) -> list[Entrant]:
        """The fewest errors first, and of equals the smallest. Those that could not start come last."""
        return sorted(
            self.entrants, key=lambda e: (e.classifier is None, e.novelty.errors(), -e.correct, e.peak_bytes)
        )

    def _example(self, reading: Reading) -> Example:
        values, texts = reading.values, reading.texts or {}
        label = texts.pop(self.label, None)
        self.rows += 1
        if not (values.keys() <= self.features and texts.keys() <= self.features):
            numbers = {name: 0.0 for name in values if name not in self.features}
            words = {name: "" for name in texts if name not in self.features}
            self.firsts.append(Example(numbers, words, None))
            self.features.update(numbers, words)
        if label is not None:
            self.labelled += 1
            if label not in self.classes:
                self._add_class(label)
        return Example(values, texts or None, label)

    def _add_class(self, label: str) -> None:
        if len(self.classes) == MOST_CLASSES:
            raise UsageError(
                f"the column {self.label!r} has more than {MOST_CLASSES} different values by row "
                f"{self.rows:,}; --label takes a column of a few states, such as idle and running"
            )
        self.firsts.append(Example({}, None, label))
        self.classes.add(label)
