"""`driftd install` and a fleet's configuration, under a real systemd."""

import json

import pytest
from container import Container
from rigs import wait_for

from agent.settings.variables import parse_environment

pytestmark = pytest.mark.platforms

VENV = "/home/pi/my venv"
ENVIRONMENT = r"""# SITE=comment
; SITE=comment
SITE=barn
  V_BARE = two  words # and no comment
V_SINGLE='a \n "b"
V_INSIDE=c'
V_DOUBLE="a \"b\" \n \$c" 'd'
V_JOINED=a\
b\ c "d"
V_EMPTY=
"""


def test_from_a_private_home_folder_to_a_running_service_and_back(tmp_path):
    with Container(tmp_path) as container:
        run = container.run
        run("mkdir -m 700 /home/pi; touch /home/pi/diary")
        container.install_package(VENV)
        assert "driftd is running" in run(f"umask 077; '{VENV}/bin/driftd' install")
        assert run("systemctl is-enabled driftd") == "enabled"
        assert json.loads(run("driftd status --json"))["messages"] == 0
        process = container.show("driftd", "MainPID")
        assert run(f"ls /proc/{process}/root/home/pi") == "my venv"
        assert "wrote" not in run("driftd install")

        run("cat > /etc/driftd/environment", ENVIRONMENT)
        source = '[[source]]\ntype = "mqtt"\ntopics = ["${SITE}/#"]\n'
        run("mkdir /etc/driftd/conf.d; cat > /etc/driftd/conf.d/site.toml", source)
        assert "barn/#" in run("driftd check")
        run("systemctl reload driftd")
        wait_for(lambda: json.loads(run("mosquitto_pub -t barn/a -m 1; driftd status --json"))["messages"])
        assert container.show("driftd", "MainPID") == process

        run("chmod 600 /etc/driftd/environment; touch /etc/driftd/loft.toml")
        run("systemctl enable --now driftd@loft; driftd status -c /etc/driftd/loft.toml")
        passed = run(f"cat /proc/{container.show('driftd@loft', 'MainPID')}/environ").split("\0")
        by_systemd = dict(each.split("=", 1) for each in passed if each.startswith(("V_", "SITE")))
        assert parse_environment(ENVIRONMENT) == by_systemd

        run("driftd install --undo")
        assert {container.show(unit, "ActiveState") for unit in ("driftd", "driftd@loft")} == {"inactive"}
        assert run("find /etc/systemd /usr/local/bin -name 'driftd*'") == ""
        assert run("ls -A /etc/driftd").split() == ["conf.d", "environment", "loft.toml"]
        assert run("ls /var/lib/driftd/")
