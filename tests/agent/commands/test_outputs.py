"""An output replaces only an earlier one of its kind, and only when the run succeeds."""

import errno
import gzip
import os
import signal
import subprocess

import pytest
from rigs import DRIFTD
from running import driftd

from agent.base.errors import CommandError
from agent.base.output_file import Kind, writing

LABELS = ["idle"] * 20 + ["busy"] * 20
ROWS = "x,state\n" + "".join(f"{n},{label}\n" for n, label in enumerate(LABELS))
PREDICTED = "\n" + "".join(f"{label}\n" for label in LABELS[:-1])
LEARNING = ("replay", "-", "--label", "state", "--method", "no-change")
ANYTHING = Kind("anything", lambda _: True)
both = pytest.mark.parametrize("option", ["--report", "--predictions"])


def replay(option, path, rows=ROWS):
    return driftd(*LEARNING, option, path, stdin=rows, check=False)


@both
@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        "\n" + "21\n22\n" * 19 + "21\n",
        "\nring the plumber\n",
        "\nidle\n",
        "".join(f"{label}\n" for label in LABELS),
        "\n" + "".join(f"{label}\n" for label in LABELS[1:]),
        "<!doctype html><html><head><title>Notes on driftd</title>",
    ],
    ids=["table", "one column", "notes", "a word", "labels", "labels but the first", "page"],
)
def test_another_file_is_never_replaced(tmp_path, option, content):
    (tmp_path / "kept").write_text(content)
    (tmp_path / "link").symlink_to("kept")
    for name in ("kept", "link"):
        done = replay(option, tmp_path / name)
        assert (done.returncode, "will not overwrite" in done.stderr) == (2, True)
    assert (tmp_path / "kept").read_text() == content


@pytest.mark.parametrize("command", ["demo", "status"])
def test_other_commands_refuse_before_they_start(tmp_path, command):
    (tmp_path / "kept").write_text(ROWS)
    done = driftd(command, "--report", tmp_path / "kept", check=False)
    assert (done.stdout, "will not overwrite" in done.stderr) == ("", True)


@both
def test_an_earlier_output_is_replaced_through_a_link_and_keeps_its_mode(tmp_path, option):
    out, link = tmp_path / "out", tmp_path / "link"
    out.touch(0o640)
    link.symlink_to(out)
    assert replay(option, link).returncode == 0
    first = out.read_text()
    assert replay(option, link, ROWS.replace("19,idle", "29,busy")).returncode == 0
    assert out.read_text() != first
    assert (link.is_symlink(), out.stat().st_mode & 0o777, len(os.listdir(tmp_path))) == (True, 0o640, 2)


@both
def test_a_copy_of_an_earlier_output_is_known_by_its_content(tmp_path, option):
    replay(option, tmp_path / "out")
    (tmp_path / "copy").write_bytes((tmp_path / "out").read_bytes())
    assert replay(option, tmp_path / "copy").returncode == 0


def test_our_own_predictions_give_way_to_those_of_another_recording(tmp_path):
    try:
        os.setxattr(tmp_path, "user.test", b"")
    except OSError:
        pytest.skip("the file system has no extended attributes")
    replay("--predictions", tmp_path / "out")
    replay("--predictions", tmp_path / "out", "x,state\n1,a\n2,a\n")
    assert (tmp_path / "out").read_text() == "\na\n"


def test_predictions_that_were_written_over_are_no_longer_ours(tmp_path):
    replay("--predictions", tmp_path / "out")
    assert (tmp_path / "out").read_text() == PREDICTED
    (tmp_path / "out").write_text(PREDICTED.replace("idle", "note"))
    assert replay("--predictions", tmp_path / "out").returncode == 2


@both
def test_a_run_that_fails_keeps_the_earlier_output(tmp_path, option):
    replay(option, tmp_path / "out")
    earlier = (tmp_path / "out").read_bytes()
    cut = gzip.compress((ROWS + "1,idle\n" * 5000).encode())[:-6]
    done = subprocess.run([*DRIFTD, *LEARNING, option, tmp_path / "out"], input=cut, capture_output=True)
    assert (done.returncode, (tmp_path / "out").read_bytes()) == (2, earlier)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_keeps_the_earlier_output(tmp_path, stop):
    (tmp_path / "out").write_text(PREDICTED)
    command = [*DRIFTD, *LEARNING, "--predictions", tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as run:
        run.stdin.write((ROWS + f"1.{'0' * 100},idle\n" * 3000).encode())  # more than a pipe holds
        run.stdin.flush()
        run.send_signal(stop)
    assert ((tmp_path / "out").read_text(), os.listdir(tmp_path)) == (PREDICTED, ["out"])


@both
def test_standard_output_is_added_to_and_not_emptied(tmp_path, option):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run(
            [*DRIFTD, *LEARNING, option, "/dev/stdout"], input=ROWS.encode(), stdout=log, check=True
        )
    assert (tmp_path / "log").read_text() == "earlier\n" + replay(option, "/dev/stdout").stdout


def test_a_pipe_and_the_null_device_are_written_to(tmp_path):
    driftd(*LEARNING, "--predictions", os.devnull, "--report", os.devnull, stdin=ROWS)
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        replay("--predictions", tmp_path / "pipe")
        assert pipe.read() == PREDICTED


def refusing(number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    return refuse


def test_a_full_disk_keeps_the_earlier_output(tmp_path, monkeypatch):
    (tmp_path / "out").write_text("old")
    monkeypatch.setattr(os, "fsync", refusing(errno.ENOSPC))
    with pytest.raises(CommandError, match="No space"), writing(str(tmp_path / "out"), ANYTHING) as out:
        out.write("new")
    assert ((tmp_path / "out").read_text(), os.listdir(tmp_path)) == ("old", ["out"])


def test_a_file_that_cannot_be_swapped_is_written_in_place(tmp_path, monkeypatch):
    (tmp_path / "out").write_text("old")
    monkeypatch.setattr(os, "replace", refusing(errno.EBUSY))
    with writing(str(tmp_path / "out"), ANYTHING) as out:
        out.write("new")
    assert ((tmp_path / "out").read_text(), os.listdir(tmp_path)) == ("new", ["out"])
