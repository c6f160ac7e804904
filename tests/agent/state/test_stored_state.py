"""Stored state opens whole and carries on identically, compiled or not. Migrations have their own file."""

import json
import pkgutil
import shutil
import zlib
from importlib import import_module

import pytest
from places import FIXTURES
from stored_state import FIXTURE, SEQUEL, layouts, open_journal, sequel, write

import models
from agent.pipeline.rulebook import Rulebook
from agent.state import format_1
from agent.state.store import FILE_NAME
from models import codec
from models.synopses.summary import Summary

EARLIER = FIXTURES / "state-1.db"
NEVER_STORED = {"correlation/1"}  # a synopsis that the first fixture has, though no daemon kept one


def folder_with(fixture, tmp_path):
    for module in pkgutil.walk_packages(models.__path__, "models."):
        import_module(module.name)
    (tmp_path / fixture.stem).mkdir()
    shutil.copy(fixture, tmp_path / fixture.stem / FILE_NAME)
    return tmp_path / fixture.stem


@pytest.fixture
def folder(tmp_path):
    return folder_with(FIXTURE, tmp_path)


@pytest.mark.parametrize("fixture", [EARLIER, FIXTURE], ids=lambda path: path.stem)
def test_it_opens_whole(fixture, tmp_path):
    journal = open_journal(folder_with(fixture, tmp_path))
    pipeline = journal.pipeline
    assert sorted(pipeline.devices) == ["pump", "room"]
    assert [(each.place.channel, each.kind) for each in pipeline.incidents] == [("temperature", "invalid")]
    assert pipeline.learners.report()[0]["labels"] == 360
    letters = journal.store.letters_after(-1, 100)
    assert "invalid" in [json.loads(letter.payload)["kind"] for letter in letters]
    assert not pipeline.incidents.events
    journal.close()


def test_every_checkpoint_is_saved_again_as_it_was(folder):
    journal = open_journal(folder)
    for name, saved in journal.store.checkpoints():
        again = codec.dump(codec.load(saved), without=Summary if name.startswith("device/") else None)
        assert zlib.decompress(again) == zlib.decompress(saved), name
    journal.close()


@pytest.mark.parametrize("fixture", [EARLIER, FIXTURE], ids=lambda path: path.stem)
def test_it_continues_identically(fixture, tmp_path):
    assert sequel(folder_with(fixture, tmp_path)) == json.loads(
        fixture.with_suffix(SEQUEL.suffix).read_text()
    )


def test_it_holds_every_kind_of_model(folder):
    ours = {
        name
        for name, kind in codec.model_classes().items()
        if kind.__module__.startswith(("models.", "agent."))
    }
    assert set(layouts(folder)) == ours


def test_no_model_has_changed_what_it_saves(folder, tmp_path):
    write(tmp_path / "today")
    assert layouts(tmp_path / "today") == layouts(folder)


def test_each_released_model_is_unchanged_or_has_a_migration(folder, tmp_path):
    today, steps = layouts(folder), format_1.steps(0.0, Rulebook(()))
    earlier = layouts(folder_with(EARLIER, tmp_path))
    assert {name for name in earlier if earlier[name] != today.get(name)} - NEVER_STORED == steps.keys()
    assert not steps.keys() & today.keys()
