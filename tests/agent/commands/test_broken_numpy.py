"""numpy is installed but lacks a shared library, as on a 32-bit Pi without OpenBLAS."""

import os

import pytest
from running import MQTT_SOURCE, Daemon, driftd

LEARNER = '[[learner]]\ndevice = "pump"\nmethod = "ecsminer"\n'
CURE = "sudo apt-get install libopenblas0"


@pytest.fixture
def env(tmp_path):
    (tmp_path / "numpy.py").write_text(
        "raise ImportError('IMPORTANT: PLEASE READ THIS\\n\\nOriginal error was: libopenblas.so.0: "
        "cannot open shared object file: No such file or directory')"
    )
    return os.environ | {"PYTHONPATH": str(tmp_path)}


@pytest.mark.parametrize(
    "words", ["methods ecsminer", "check -c driftd.toml", "compare rows.csv --label y --all"]
)
def test_a_command_names_the_cure(env, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "driftd.toml").write_text(MQTT_SOURCE + LEARNER)
    (tmp_path / "rows.csv").write_text("x,y\n" + "1,a\n2,b\n" * 20)
    done = driftd(*words.split(), env=env, check=False)
    assert done.returncode and CURE in done.stderr


def test_the_daemon_runs_without_it_and_outlasts_a_reload_that_needs_it(env, tmp_path, broker):
    with Daemon(tmp_path, broker.url, MQTT_SOURCE + '[[learner]]\ndevice = "pump"\n', env=env) as daemon:
        daemon.configure(MQTT_SOURCE + LEARNER)
        daemon.reload()
        assert CURE in daemon.log
