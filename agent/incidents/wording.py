"""The sentence in each event: what was seen, what was expected, and what to do about it."""

from __future__ import annotations

import math

from agent.base.text import size
from agent.incidents.subject import Place
from models.signals.condition import Condition
from models.signals.device_catalogue import DETECTORS
from models.units import DIGITS, duration, number

MOST_IN_A_SENTENCE = 5  # names; the evidence has the rest

# By a condition's cause; each detector in the catalogue brings its own.
# Evidence named *_seconds is written as a duration, and *_bytes as a size.
SENTENCES = {
    "silent": "{name} has sent nothing for {lasted}; it normally reports every {usual_seconds}. "
    "Check its power and its connection",
    "overdue": "{name} has sent nothing for {lasted}, which is longer than you allow. "
    "Check its power and its connection",
    "offline": "{name} was announced as offline, and has sent nothing for {lasted}. "
    "Check its power and its connection",
    "predicted": "{name} appears to be {state} ({percent_sure}% sure), which you listed as bad",
    "novel-class": "The learner for {name} has found a group of readings unlike any state that it was "
    "taught. Name it with driftd label",
    "concept": "The learner for {name} is getting {percent_wrong}% of its labels wrong, up from "
    "{percent_before}%; what the readings mean has changed. It relearns as labels come",
    "learner-full": "The learner for {name} has no room for some features or states, and ignores them; "
    "raise its memory above {needed_bytes}",
    "link-down": "{name} has been down for {lasted}, so its sensors are not being watched: {problem}",
    "link-quiet": "{name} has gone quiet: {devices} of its devices stopped together {lasted} ago ({names}). "
    "Check the cable, bridge or gateway that they share",
    "link-empty": "{name} is connected but has delivered no readings in {lasted}; "
    "check its topics and the broker's access list, or the port's baud rate",
    "memory-full": "The memory budget of {budget_bytes} is full, so {refused} and other newcomers are not "
    "watched; raise [agent] memory or subscribe to fewer topics",
    "ever-new-fields": "{refused} keeps sending new fields, and those of the last day fill half of the "
    "memory, so further ones are not watched; list those that matter in the source's include, or the rest "
    "in its ignore",
    "outbox-full": "The outbox overflowed while events could not be delivered; "
    "{lost_notices} notices and {lost_alerts} alerts were lost",
    "disk": "State cannot be saved: {problem}. Watching and publishing go on, "
    "but a restart would lose what has been learned since",
    "damaged": "Saved state was damaged ({problem}); what could be read was kept, the rest is relearned",
    "crashed": "Watching {name} failed with an internal error ({problem}); it starts learning afresh",
    # For any cause, when a mute ends or something else tells of it while its latest value is ordinary.
    "on-the-whole": "{name} has often been outside its usual {expected} in the last {lasted}",
    # Reasons for a clear.
    "recovered": "{name} is back to normal after {lasted}",
    "recovered-in-part": "This {kind} incident on {name} is over after {lasted}, "
    "but something else is still wrong",
    "reporting": "{name} is reporting again after {lasted}",
    "caught-up": "The learner for {name} is as accurate as before, after {lasted}",
    "accepted": "{name} has been like this for {lasted}, so it is now accepted as normal",
    "owner-accepted": "You accepted this as normal for {name}, after {lasted}",
    "explained": "{name} now has an alert, which takes the place of this one",
    "retired": "{name} has been gone for over a month, and is no longer watched",
    "renamed": "{name} is now watched under its alias, so the incident is closed",
    "reset": "{name} is being learned afresh, so this incident is closed",
    "unwatched": "{name} is no longer watched for this, so the incident is closed",
} | {cause: sentence for detector in DETECTORS for cause, sentence in detector.SENTENCES.items()}


def describe(place: Place, condition: Condition, alone: bool = True) -> str:
    name = place.channel or place.device
    words = {key: _in_words(key, value) for key, value in condition.evidence.items()}
    unit = f" {words.pop('unit')}" if "unit" in words else ""
    sentence = SENTENCES[condition.cause if alone else "recovered-in-part"]
    if condition.is_as_expected() and "{expected}" in sentence:
        sentence = SENTENCES["on-the-whole"]
    digits = _digits_to_tell_apart(condition)
    if "unheard" in words:
        sentence += ". Slower devices have not been heard since either ({unheard})"
    return sentence.format(
        kind=condition.kind,
        name=f"The {words['judged_by']} of {name}" if "judged_by" in words else name,
        value=number(condition.value, digits) + unit,
        lasted=duration(condition.lasted),
        expected=_span(condition.low, condition.high, unit, digits),
        **words,
    )


def _in_words(key: str, value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value[:MOST_IN_A_SENTENCE]) + " and others" * (len(value) > MOST_IN_A_SENTENCE)
    if not isinstance(value, int | float):
        return str(value)
    if key.endswith("_seconds"):
        return duration(value)
    return size(value) if key.endswith("_bytes") else number(value)


def _digits_to_tell_apart(condition: Condition) -> int:
    """A value that is only just outside its range must not be rounded onto the edge."""
    for digits in range(DIGITS, 13):
        value, *ends = (number(x, digits) for x in (condition.value, condition.low, condition.high))
        if value not in ends:
            return digits
    return DIGITS


def _span(low: float, high: float, unit: str, digits: int) -> str:
    lowest, highest = number(low, digits), number(high, digits)
    if math.isinf(low):
        return f"up to {highest}{unit}"
    return f"{lowest}{unit} or more" if math.isinf(high) else f"{lowest} to {highest}{unit}"
