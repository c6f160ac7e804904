"""The sentence in each event: what was seen, what was expected, and what to do about it."""

from __future__ import annotations

import math

from agent.base.text import duration, number, size
from models.signals.catalogue import DETECTORS
from models.signals.finding import Finding

# By a finding's cause; each detector in the catalogue brings its own.
# Evidence named *_seconds is written as a duration, and *_bytes as a size.
SENTENCES = {
    "not-a-number": "{name} sent no usable number; the sensor is failing to take readings",
    "sentinel": "{name} jumped to {value}, which is an error code; check the sensor and its wiring",
    "outside-valid": "{name} read {value}, but the sensor measures only {expected}; check its wiring",
    "limit": "{name} is {value}; your limits allow {expected}",
    "silent": "{name} has sent nothing for {lasted}; it normally reports every {usual_seconds}. "
    "Check its power and its connection",
    "offline": "{name} was announced as offline, and has sent nothing for {lasted}. "
    "Check its power and its connection",
    "level": "{name} has crept to a daily average of {value}; it used to average {usual}. "
    "Either conditions have changed or the sensor is drifting",
    "spread-wider": "{name} has varied by about {value} within a day for {lasted}; {usual} is usual. "
    "Its control may be hunting, or the sensor may have come loose",
    "spread-narrower": "{name} has varied by only about {value} within a day for {lasted}; {usual} is usual. "
    "The sensor may be covered or clogged, or what it measures may be idle",
    "calibration": "{name} averages {value}, but going by {peers}, which it used to track, it should be "
    "near {implied}. It is the one that moved; check its calibration",
    "parted": "{name} averages {value}, but going by {peers}, which it used to track, it should be "
    "near {implied}. One of the two may be drifting; it takes a third to tell which",
    "misfit": "{channel} is {value} while {partner} is {partner_value}, which normally goes with {expected}. "
    "The equipment or one of the two sensors has changed",
    "predicted": "{name} appears to be {state} ({percent_sure}% sure), which you listed as bad",
    "new-mode": "{name} has settled into a new mode, number {mode}: {differs}. Name it with driftd label",
    "novel-class": "The learner for {name} has found a group of readings unlike any state that it was "
    "taught. Name it with driftd label",
    "bad-mode": "{name} is in the mode {state}, which you marked as bad",
    "concept": "The learner for {name} is getting {percent_wrong}% of its labels wrong, up from "
    "{percent_before}%; what the readings mean has changed. It relearns as labels come",
    "learner-full": "The learner for {name} has no room for some features or states, and ignores them; "
    "raise its memory above {needed_bytes}",
    "link-down": "{name} has been down for {lasted}, so its sensors are not being watched: {problem}",
    "link-quiet": "{name} has gone quiet: {devices} of its devices stopped together {lasted} ago. "
    "Check the cable, bridge or gateway that they share",
    "link-empty": "{name} is connected but has delivered no readings in {lasted}; "
    "check its topics and the broker's access list, or the port's baud rate",
    "memory-full": "The memory budget of {budget_bytes} is full, so {refused} and other newcomers are not "
    "watched; raise [agent] memory or subscribe to fewer topics",
    "outbox-full": "The outbox overflowed while events could not be delivered; "
    "{lost_notices} notices and {lost_alerts} alerts were lost",
    "disk": "State cannot be saved: {problem}. Watching and publishing go on, "
    "but a restart would lose what has been learned since",
    "damaged": "Saved state was damaged ({problem}); what could be read was kept, the rest is relearned",
    "crashed": "Watching {name} failed with an internal error ({problem}); it starts learning afresh",
    # Reasons for a clear.
    "recovered": "{name} is back to normal after {lasted}",
    "reporting": "{name} is reporting again after {lasted}",
    "caught-up": "The learner for {name} is as accurate as before, after {lasted}",
    "accepted": "{name} has been like this for {lasted}, so it is now accepted as normal",
    "owner-accepted": "You accepted this as normal for {name}, after {lasted}",
    "explained": "{name} now has a calibration incident, which takes the place of this one",
    "retired": "{name} has been gone for over a month, and is no longer watched",
    "renamed": "{name} is now watched under its alias, so the incident is closed",
    "reset": "{name} is being learned afresh, so this incident is closed",
    "unwatched": "{name} is no longer watched for this, so the incident is closed",
} | {cause: sentence for detector in DETECTORS for cause, sentence in detector.SENTENCES.items()}


def describe(name: str, finding: Finding) -> str:
    words = {key: _in_words(key, value) for key, value in finding.evidence.items()}
    unit = f" {words.pop('unit')}" if "unit" in words else ""
    return SENTENCES[finding.cause].format(
        name=f"The {words['judged_by']} of {name}" if "judged_by" in words else name,
        value=number(finding.value) + unit,
        lasted=duration(finding.lasted),
        expected=_span(finding.low, finding.high, unit),
        **words,
    )


def _in_words(key: str, value: object) -> str:
    if not isinstance(value, int | float):
        return ", ".join(value) if isinstance(value, list) else str(value)
    if key.endswith("_seconds"):
        return duration(value)
    return size(value) if key.endswith("_bytes") else number(value)


def _span(low: float, high: float, unit: str) -> str:
    if math.isinf(low):
        return f"up to {number(high)}{unit}"
    return f"{number(low)}{unit} or more" if math.isinf(high) else f"{number(low)} to {number(high)}{unit}"
