"""Answers questions from the synopses, each with its error bound."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from agent.base.errors import UsageError
from agent.base.text import nearest
from agent.control.control_socket import Json
from agent.control.question import LEVELS, Question
from agent.daemon.node import Node
from agent.incidents.events import timestamp
from agent.pipeline.device import Device
from agent.pipeline.pipeline import Pipeline
from agent.pipeline.tally import DEPTH
from models.synopses.count_min import CountMin, text_key, value_key
from models.synopses.line import Line
from models.synopses.moments import Moments
from models.synopses.summary import Summary

EXACT = "exact up to rounding"
FEWEST_PAIRS = 5
NORMAL_95 = 1.96


def describe(moments: Moments) -> Json:
    figures = {
        "mean": moments.mean,
        "deviation": moments.deviation(),
        "min": moments.low,
        "max": moments.high,
    }
    return {"count": int(moments.count)} | {
        name: _finite(x) if moments.count else None for name, x in figures.items()
    }


class Query(Question):
    def obey(self, node: Node) -> Json:
        return Inquiry(self, node.pipeline).answer()


@dataclass(frozen=True)
class Inquiry:
    query: Question
    pipeline: Pipeline

    def answer(self) -> Json:
        ask: Callable[[], Json] = getattr(self, self.query.ask)
        return {"ask": self.query.ask, "name": self.query.name} | ask()

    def stats(self) -> Json:
        summary = self._summary(self.query.name)
        sketch, quantiles = summary.quantiles, []
        for share in self.query.quantiles:
            low, high = map(_finite, sketch.bounds(share))
            quantiles.append(
                {"quantile": share, "value": _finite(sketch.quantile(share)), "low": low, "high": high}
            )
        bound = f"each quantile is certainly between low and high; the rest is {EXACT}"
        return describe(summary.moments) | {"quantiles": quantiles, "bound": bound}

    def averages(self) -> Json:
        summary = self._summary(self.query.name)
        return {
            "readings": len(summary.recent.values()),
            "simple": _finite(summary.recent.simple_average()),
            "weighted": _finite(summary.recent.weighted_average()),
            "exponential": _finite(summary.smoothed.mean),
            "exponential_deviation": _finite(math.sqrt(summary.smoothed.variance)),
            "alpha": summary.smoothed.alpha,
            "bound": EXACT,
        }

    def history(self) -> Json:
        by = self.query.by or "hour"
        periods = self._periods(self.query.name, by)
        rows = [{"start": timestamp(start)} | describe(moments) for start, moments in periods.items()]
        bound = f"mean and deviation are within about 1e-7 of the range; the current {by} is unfinished"
        return {"by": by, "periods": rows, "bound": bound}

    def count(self) -> Json:
        arrivals, span = (
            self._summary(self.query.name).arrivals,
            (self.query.window, self.pipeline.clock.wall),
        )
        low, high = arrivals.bounds(*span)
        return {
            "window_seconds": self.query.window,
            "count": round(arrivals.count(*span)),
            "low": int(low),
            "high": None if math.isinf(high) else int(high),
            "bound": "at least low: the window reaches past what is kept"
            if math.isinf(high)
            else "certainly between low and high",
        }

    def sample(self) -> Json:
        reservoir = self._summary(self.query.name).reservoir
        return {
            "readings": int(reservoir.count),
            "sample": sorted(reservoir.sample()),
            "rank_error": reservoir.rank_error(0.05),
            "bound": "the share of readings below any value is within rank_error of the sample's, 95% sure",
        }

    def topic(self) -> Json:
        name = self.query.name
        answer = self._frequency(self.pipeline.registry.tally.topics, text_key(name))
        if name not in self.pipeline.devices:
            answer["note"] = f"no such device is watched{self._hint(name)}"
        return answer

    def value(self) -> Json:
        device, channel = self._channel(self.query.name)
        key = value_key(self._given("value"), text_key(channel, text_key(device.name)))
        return {"value": self.query.value} | self._frequency(self.pipeline.registry.tally.values, key)

    def word(self) -> Json:
        word, path = self._given("word"), self.query.name
        watched = max(self._splits(path), key=lambda split: len(split[0].name), default=None)
        # A device that sends only words is counted, though never watched.
        device, field = (watched[0].name, watched[1]) if watched else path.rpartition("/")[::2]
        if not device:
            raise UsageError(f"expected DEVICE/FIELD, but found {path}")
        key = text_key(word, text_key(field, text_key(device)))
        answer = {"word": word} | self._frequency(self.pipeline.registry.tally.words, key)
        if not watched:
            answer["note"] = f"no such device is watched{self._hint(device)}"
        return answer

    def correlation(self) -> Json:
        other = self._given("other")
        means = {by: self._matching_means(other, by) for by in ([self.query.by] if self.query.by else LEVELS)}
        by = max(means, key=lambda by: len(means[by][0]))
        xs, ys = means[by]
        if len(xs) < FEWEST_PAIRS:
            raise UsageError(f"a correlation needs {FEWEST_PAIRS} {by}s with both channels; found {len(xs)}")
        if math.isnan(r := _correlation(xs, ys)):
            raise UsageError(f"there is no correlation to give: one channel's {by} means have not varied")
        # Neighbouring means resemble each other, so they are worth fewer independent ones (Bartlett).
        memory = _correlation(xs[1:], xs[:-1]) * _correlation(ys[1:], ys[:-1])
        worth = len(xs) * (1.0 - memory) / (1.0 + memory) if memory > 0.0 else len(xs)
        reach = math.tanh(NORMAL_95 / math.sqrt(worth - 3.0)) if worth > 3.0 else 1.0
        # Fisher's interval, by the addition rule for tanh, which also holds where r is 1.
        low, high = (-1.0, 1.0) if reach == 1.0 else ((r + d) / (1.0 + r * d) for d in (-reach, reach))
        return {
            "other": other,
            "by": by,
            "pairs": len(xs),
            "effective_pairs": round(worth, 1),
            "correlation": r,
            "low": low,
            "high": high,
            "bound": f"of {by} means, not single readings; low to high is a rough 95% confidence interval",
        }

    def _given(self, field: str) -> Any:
        if (given := getattr(self.query, field)) is None:
            raise UsageError(f"{self.query.ask} needs `{field}` as well as a name")
        return given

    def _frequency(self, sketch: CountMin, key: int) -> Json:
        tally, count = self.pipeline.registry.tally, int(sketch.count(key))
        return {
            "count": count,
            "low": max(0, math.ceil(count - sketch.error())),
            "high": count,
            "since": timestamp(tally.since) if tally.topics.total else None,
            "bound": f"certainly at most high; at least low, {1.0 - math.exp(-DEPTH):.0%} sure",
        }

    def _matching_means(self, other: str, by: str) -> tuple[list[float], list[float]]:
        ours, theirs = self._periods(self.query.name, by), self._periods(other, by)
        shared = [start for start in ours if start in theirs]
        return [ours[start].mean for start in shared], [theirs[start].mean for start in shared]

    def _periods(self, path: str, by: str) -> Mapping[float, Moments]:
        periods = self._summary(path).tilted.history(LEVELS[by], self.pipeline.clock.wall)
        return {start: moments for start, moments in periods if moments.count}

    def _summary(self, path: str) -> Summary:
        device, name = self._channel(path)
        return device.channels[name].summary

    def _splits(self, path: str) -> Iterator[tuple[Device, str]]:
        """Either name may hold slashes."""
        for place, letter in enumerate(path):
            if letter == "/" and (device := self.pipeline.devices.get(path[:place])):
                yield device, path[place + 1 :]

    def _channel(self, path: str) -> tuple[Device, str]:
        for device, name in self._splits(path):
            if name in device.channels:
                return device, name
        devices = self.pipeline.devices
        paths = [f"{name}/{channel}" for name, device in devices.items() for channel in device.channels]
        raise UsageError(f"no channel {path} is watched{_suggestion(path, paths)}")

    def _hint(self, device: str) -> str:
        return _suggestion(device, self.pipeline.devices)


def _suggestion(wanted: str, names: Iterable[str]) -> str:
    near = nearest(wanted, names)
    return f"; near matches: {', '.join(near)}" if near else "; `driftd status` lists what is"


def _correlation(xs: list[float], ys: list[float]) -> float:
    """NaN unless both vary."""
    line = Line()
    for x, y in zip(_rescaled(xs), _rescaled(ys), strict=True):
        line.add(x, y, math.inf)
    return max(-1.0, min(1.0, line.correlation())) if line.xx and line.yy else math.nan


def _rescaled(xs: list[float]) -> list[float]:
    """From 0 to 1, or the squares of tiny differences would vanish."""
    low, high = min(xs), max(xs)
    return [(x - low) / (high - low or 1.0) for x in xs]


def _finite(x: float) -> float | None:
    return x if math.isfinite(x) else None
