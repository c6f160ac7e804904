"""`driftd install`, under a root of its own. tests/platforms has it under a real systemd."""

import subprocess

import pytest
from running import driftd

UNIT, CONFIG = "etc/systemd/system/driftd.service", "etc/driftd/driftd.toml"


def install(root, *options, check=True):
    return driftd("install", "--root", root, *options, check=check)


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_it_names_all_that_it_writes_and_the_command_accepts_the_configuration(tmp_path):
    said = install(tmp_path).stdout
    written = files(tmp_path) - {"etc/driftd/.installed.json"}
    assert len(written) == 5
    assert all(f"wrote {tmp_path / name}" in said for name in written)
    subprocess.run([tmp_path / "usr/local/bin/driftd", "check", "-c", tmp_path / CONFIG], check=True)
    assert "wrote" not in install(tmp_path).stdout
    install(tmp_path, "--undo")
    assert files(tmp_path) == set()
    assert "nothing to undo" in install(tmp_path, "--undo").stdout


def test_a_dry_run_changes_nothing(tmp_path):
    assert "would write" in install(tmp_path, "--dry-run").stdout
    assert list(tmp_path.iterdir()) == []
    install(tmp_path)
    before = files(tmp_path)
    assert "would remove" in install(tmp_path, "--undo", "--dry-run").stdout
    assert files(tmp_path) == before


def test_what_was_there_or_was_edited_or_learned_stays(tmp_path):
    mine = {CONFIG, "var/lib/driftd/state"}
    for name in mine:
        put(tmp_path / name, "mine")
    assert f"kept {tmp_path / CONFIG}" in install(tmp_path).stdout
    put(tmp_path / UNIT, "mine")
    install(tmp_path)
    assert "has been edited" in install(tmp_path, "--undo").stdout
    assert files(tmp_path) == mine | {UNIT}
    assert {(tmp_path / name).read_text() for name in files(tmp_path)} == {"mine"}


def test_an_install_that_fails_half_way_can_be_undone(tmp_path):
    put(tmp_path / "usr", "not a folder")
    assert "Not a directory" in install(tmp_path, check=False).stderr
    install(tmp_path, "--undo")
    assert files(tmp_path) == {"usr"}


@pytest.mark.parametrize("record", ["{", "7"])
def test_a_damaged_record_is_a_clear_error(tmp_path, record):
    put(tmp_path / "etc/driftd/.installed.json", record)
    assert "the record of an install" in install(tmp_path, "--undo", check=False).stderr
