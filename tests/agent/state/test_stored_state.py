"""State written by an earlier build opens whole and carries on identically, compiled or not."""

import json
import pkgutil
import shutil
import zlib
from importlib import import_module

import pytest
from stored_state import FIXTURE, SEQUEL, layouts, open_journal, sequel, write

import models
from agent.state.store import FILE_NAME
from models import codec
from models.synopses.summary import Summary


@pytest.fixture
def folder(tmp_path):
    for module in pkgutil.walk_packages(models.__path__, "models."):
        import_module(module.name)
    (tmp_path / "state").mkdir()
    shutil.copy(FIXTURE, tmp_path / "state" / FILE_NAME)
    return tmp_path / "state"


def test_it_opens_whole(folder):
    journal = open_journal(folder)
    pipeline = journal.pipeline
    assert sorted(pipeline.devices) == ["pump", "room"]
    assert ("room", "temperature", "invalid") in pipeline.incidents.open
    assert pipeline.learners.report()[0]["labels"] == 360
    assert "invalid" in [
        json.loads(letter.payload)["kind"] for letter in journal.store.letters_after(-1, 100)
    ]
    assert not pipeline.incidents.events
    for name, saved in journal.store.checkpoints():
        again = codec.dump(codec.load(saved), without=Summary if name.startswith("device/") else None)
        assert zlib.decompress(again) == zlib.decompress(saved), name
    journal.close()


def test_it_continues_identically(folder):
    assert sequel(folder) == json.loads(SEQUEL.read_text())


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
