"""The units, as systemd's own analyser reads them."""

import shutil
import subprocess
import sys

import pytest
from places import ROOT

UNITS = ROOT / "systemd"
PROGRAM = "/opt/driftd/bin/driftd"

each_unit = pytest.mark.parametrize("name", ["driftd.service", "driftd@.service"])
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")


def settings(name):
    lines = (UNITS / name).read_text().splitlines()
    return {line for line in lines if "=" in line and not line.startswith("#")}


def analyze(folder, name, *arguments, extra=""):
    # verify insists that the program exists.
    text = (UNITS / name).read_text().replace(PROGRAM, sys.executable)
    unit = folder / name.replace("@", "@cellar")
    unit.write_text(text + extra)
    return subprocess.run(["systemd-analyze", *arguments, unit], capture_output=True, text=True)


@needs_systemd
@each_unit
def test_unit_verifies_and_would_not_with_a_misspelt_key(name, tmp_path):
    result = analyze(tmp_path, name, "verify", "--recursive-errors=no")
    assert result.returncode == 0, result.stderr
    misspelt = analyze(tmp_path, name, "verify", "--recursive-errors=no", extra="[Service]\nRestrat=no\n")
    assert misspelt.returncode != 0


@needs_systemd
@each_unit
def test_exposure_is_at_most_2_5(name, tmp_path):
    result = analyze(tmp_path, name, "security", "--offline=true", "--threshold=25")
    assert result.returncode == 0, result.stdout + result.stderr


@each_unit
def test_unit_is_supervised_and_reaches_serial_ports_without_root(name):
    lines = settings(name)
    assert lines >= {"Type=notify", "Restart=always", "StartLimitIntervalSec=0"}
    assert lines >= {"DynamicUser=yes", "SupplementaryGroups=dialout", "StateDirectoryMode=0700"}
    keys = {line.partition("=")[0] for line in lines}
    assert "WatchdogSec" in keys
    assert not keys & {"PrivateDevices", "DevicePolicy", "DeviceAllow", "ProtectClock"}


def test_template_differs_only_in_what_names_the_instance():
    plain, template = settings("driftd.service"), settings("driftd@.service")
    assert template - plain == {
        "Description=driftd sensor monitor (%i)",
        f"ExecStart={PROGRAM} run -c /etc/driftd/%i.toml",
        "Environment=DRIFTD_INSTANCE=%i",
        "SyslogIdentifier=driftd-%i",
        "StateDirectory=driftd-%i",
        "RuntimeDirectory=driftd-%i",
    }
    assert plain - template == {
        "Description=driftd sensor monitor",
        f"ExecStart={PROGRAM} run -c /etc/driftd/driftd.toml",
        "SyslogIdentifier=driftd",
        "StateDirectory=driftd",
        "RuntimeDirectory=driftd",
    }
