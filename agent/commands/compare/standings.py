"""The outcome of a contest between methods: as fields, as notes and as a table."""

from __future__ import annotations

from typing import Any

from agent.base.text import size
from agent.commands.compare.contest import BASELINE, Contest, Entrant
from agent.settings.writing import toml_size
from drivers.recordings.recording import Recording

NOVELTY_TITLES = {"mnew": "Mnew", "fnew": "Fnew", "error": "total error"}


def result_of(entrant: Entrant, contest: Contest) -> dict[str, Any]:
    baseline = contest.entrants[0].correct  # never perfect: it has nothing to say about the first label
    schema = entrant.classifier.schema if entrant.classifier else None
    scores = {
        "accuracy": entrant.correct / contest.labelled,
        "kappa_temporal": (entrant.correct - baseline) / (contest.labelled - baseline),
        "us_per_row": round(entrant.nanoseconds / 1000 / contest.rows, 3),
        "peak_bytes": entrant.peak_bytes,
        "features": schema and schema.features,
        "classes": schema and schema.classes,
        **(entrant.novelty.shares() if contest.held else {}),
    }
    return {
        "method": entrant.method,
        **(scores if schema else dict.fromkeys(scores)),
        "needs_bytes": entrant.memory_needed(contest.firsts),
    }


def notes_on(contest: Contest, recording: Recording, results: list[dict[str, Any]]) -> list[str]:
    features, classes = len(contest.features), len(contest.classes)
    notes = [
        f"{contest.rows:,} rows, {features} features, {classes} classes; "
        f"{contest.labelled:,} labels scored and {contest.schedule.told:,} told."
    ]
    if contest.held:
        score = contest.entrants[0].novelty
        notes.append(
            f"{contest.held.dropped:,} more rows were held back. After the first {contest.held.spell:,}, "
            f"{score.novel:,} were novel and {score.known:,} known."
        )
    notes += recording.notes()
    notes += [
        f"{result['method']} had room for {result['features']} of {features} features "
        f"and {result['classes']} of {classes} classes."
        for result in results
        if result["needs_bytes"] and result["accuracy"] is not None
    ]
    return notes


def table_of(results: list[dict[str, Any]]) -> list[tuple[str, ...]]:
    novelty = [title for key, title in NOVELTY_TITLES.items() if key in results[0]]
    return [("method", *novelty, "accuracy", "kappa-t", "us a row", "peak memory", ""), *map(_cells, results)]


def _cells(result: dict[str, Any]) -> tuple[str, ...]:
    remark = "the baseline" if result["method"] == BASELINE else ""
    if result["needs_bytes"]:
        remark = f"needs {toml_size(result['needs_bytes'])}"
    novelty = [
        "" if result[key] is None else f"{result[key]:7.2%}" for key in NOVELTY_TITLES if key in result
    ]
    if result["accuracy"] is None:
        return (result["method"], *novelty, "", "", "", "", f"does not fit: {remark}")
    return (
        result["method"],
        *novelty,
        f"{result['accuracy']:8.2%}",
        f"{result['kappa_temporal']:7.2f}",
        f"{result['us_per_row']:8.1f}",
        f"{size(result['peak_bytes']):>11}",
        remark,
    )
