# driftd: compile
"""Every few minutes, checks that a device's tightly linked channels still fit together."""

from __future__ import annotations

from typing import ClassVar, Final, final

from models.signals.baseline.history import PERIOD, PERIODS
from models.signals.condition import Condition
from models.signals.device_detector import Channels, DeviceDetector
from models.signals.drift.relation import Relation
from models.signals.kinds import RELATION, Kind
from models.signals.sample import Sample
from models.size import size_of

CANDIDATES: Final = 16  # a channel looks for a partner among this many before it
RELATION_BYTES: Final = size_of(Relation()) + 128  # with its slot, in a dict that has just grown


@final
class Relations(DeviceDetector):
    """Each broken relation is stated. They are one incident, since it may all be one channel's doing."""

    SAVED_AS: ClassVar[str] = "relations/1"
    KINDS: ClassVar[tuple[Kind, ...]] = (RELATION,)
    SENTENCES: ClassVar[dict[str, str]] = {
        "misfit": "{channel} is {value} while {partner} is {partner_value}, which normally goes with "
        "{expected}. The equipment or one of the two sensors has changed",
    }

    def __init__(self) -> None:
        self.periods = 0
        self.period_ends = 0.0
        self.relations: dict[str, Relation] = {}  # of the channels that have a partner

    def growth(self, channels: int) -> int:
        return max(channels - 1, 0) * RELATION_BYTES

    def follow(self, channels: Channels) -> None:
        """A relation is dropped if either of its channels has gone, or is being learned afresh."""
        self.relations = {
            name: relation
            for name, relation in self.relations.items()
            if all(
                each in channels and channels[each].baseline.born <= relation.started
                for each in (name, relation.partner)
            )
        }

    def observe(self, sample: Sample, channels: Channels) -> bool:
        now = sample.time
        if now < self.period_ends:
            return False
        self.period_ends = (now // PERIOD + 1.0) * PERIOD
        self.periods += 1
        for channel in channels.values():
            channel.baseline.history.end_period()
        if self.periods % PERIODS == 0:
            self._choose_partners(channels, now)
        broken = False
        for name, relation in self.relations.items():
            ours, theirs = channels[name], channels[relation.partner]
            if max(ours.baseline.born, theirs.baseline.born) > relation.started:
                relation.restart(relation.partner, now)
            margin = max(ours.rules.margin, theirs.rules.margin)
            relation.end_period(ours.baseline.history, theirs.baseline.history, margin, now)
            broken = broken or relation.broken
        return broken

    def state(self, sample: Sample, channels: Channels) -> None:
        for name, relation in self.relations.items():
            if relation.broken:
                ours, theirs = channels[name], channels[relation.partner]
                margin, implied = (
                    max(ours.rules.margin, theirs.rules.margin),
                    relation.implied(relation.misfit_y),
                )
                reach = relation.reach(margin, ours.baseline.history.resolution)
                condition = sample.notice("relation", "misfit", relation.onset).noting("channel", name)
                condition.noting("partner", relation.partner).noting(
                    "partner_value", relation.misfit_y * theirs.gain()
                )
                condition.channels, condition.value = (name, relation.partner), relation.misfit_x
                condition.expecting(implied - reach, implied + reach).convert(ours.gain())

    def accept(self, condition: Condition, time: float) -> str:
        relation = self.relations[condition.channels[0]]
        relation.restart(relation.partner, time)
        return "How the two channels go together is learned again, over two days. Each is still watched."

    def _choose_partners(self, channels: Channels, now: float) -> None:
        histories = [(name, channel.baseline.history) for name, channel in channels.items()]
        for index in range(1, len(histories)):
            name, history = histories[index]
            relation = self.relations.pop(name) if name in self.relations else Relation()
            relation.choose(history, dict(histories[max(0, index - CANDIDATES) : index]), now)
            if relation.partner:
                self.relations[name] = relation
