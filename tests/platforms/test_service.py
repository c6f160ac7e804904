"""The shipped units, running the real daemon under a real systemd."""

import json
import time

import pytest
from container import Container
from rigs import wait_for
from running import MQTT_SOURCE

pytestmark = pytest.mark.platforms

CONFIG = '[mqtt]\nurl = "mqtt://localhost"\n' + MQTT_SOURCE


class Service:
    def __init__(self, container, unit="driftd", config="/etc/driftd/driftd.toml"):
        self.container, self.unit, self.config = container, unit, config

    def configure(self, text):
        self.container.run(f"cat > {self.config}", text)

    def systemctl(self, verb, check=True):
        self.container.run(f"systemctl {verb} {self.unit}", check=check)

    def __getitem__(self, key):
        return self.container.show(self.unit, key)

    def log(self):
        return self.container.log(self.unit)

    def status(self):
        return json.loads(self.container.run(f"driftd status --json -c {self.config}"))

    def start(self):
        connections = self.log().count("connected")
        self.systemctl("start")
        wait_for(lambda: self.log().count("connected") > connections)

    def feed(self, topic):
        """Sends 30 readings, and returns the channels of the device that they make."""
        before = self.status()["messages"]
        readings = "".join(f'{{"temp": {21 + i % 7 / 10}}}\n' for i in range(30))
        self.container.run(f"mosquitto_pub -q 1 -l -t {topic}", readings)
        wait_for(lambda: self.status()["messages"] >= before + 30)
        [device] = self.status()["watched"]
        return device["channels"]

    def wait_for_restart(self):
        wait_for(lambda: self["NRestarts"] == "1" and self["ActiveState"] == "active", 60)


@pytest.fixture(scope="module")
def container(tmp_path_factory):
    with Container(tmp_path_factory.mktemp("container")) as booted:
        booted.install_package()
        booted.run("/opt/driftd/bin/driftd install; systemctl stop driftd")
        yield booted


@pytest.fixture
def service(container):
    service = Service(container)
    service.configure(CONFIG)
    service.start()
    yield service
    service.systemctl("stop")
    service.systemctl("reset-failed", check=False)
    service.systemctl("revert")
    service.systemctl("clean --what=state")
    assert "Traceback" not in service.log()


def test_it_answers_once_systemd_calls_it_ready_and_keeps_its_folders_private(container, service):
    container.run("systemctl restart driftd; driftd status")
    assert container.run(f"ps -o uid= -p {service['MainPID']}") != "0"
    for path in ("/var/lib/driftd", "/run/driftd/control.sock"):
        assert container.run(f"stat -L -c %a {path}").endswith("00")


def test_what_it_learned_survives_a_restart(service):
    learned = service.feed("sensors/shed")
    service.systemctl("restart")
    assert service.status()["watched"][0]["channels"] == learned


def test_it_is_restarted_after_a_kill(service):
    service.systemctl("kill --signal=KILL")
    service.wait_for_restart()
    assert service.status()["messages"] == 0


def test_the_watchdog_spares_an_idle_daemon_and_replaces_a_stalled_one(container, service):
    assert service["WatchdogUSec"] == "1min"
    folder = "/etc/systemd/system/driftd.service.d"
    container.run(f"mkdir {folder}; cat > {folder}/quick.conf", "[Service]\nWatchdogSec=3\n")
    container.run("systemctl daemon-reload; systemctl restart driftd")
    time.sleep(7)
    assert (service["NRestarts"], service["ActiveState"]) == ("0", "active")
    service.systemctl("kill --signal=STOP")
    service.wait_for_restart()
    assert "Watchdog timeout" in service.log()


def test_a_reload_applies_a_good_file_and_refuses_a_bad_one(service):
    process = service["MainPID"]
    connections = service.log().count("connected")
    service.configure(CONFIG.replace("sensors/#", "barn/#"))
    service.systemctl("reload")
    wait_for(lambda: service.log().count("connected") > connections)
    service.feed("barn/loft")
    service.configure("[mqtt")
    service.systemctl("reload")
    wait_for(lambda: "the old settings stay" in service.log())
    service.configure(CONFIG)  # `driftd status` reads the file too
    service.feed("barn/loft")
    assert service["MainPID"] == process


def test_a_bad_configuration_leaves_it_stopped(service):
    service.configure(CONFIG + "no_such_key = 1\n")
    service.systemctl("restart", check=False)
    assert (service["SubState"], service["ExecMainStatus"]) == ("failed", "2")
    assert "no_such_key" in service.log()


def test_an_instance_runs_beside_it_with_its_own_state(container, service):
    barn = Service(container, "driftd@barn", "/etc/driftd/barn.toml")
    barn.configure(CONFIG.replace("sensors/#", "barn/#"))
    barn.start()
    barn.feed("barn/loft")
    assert service.status()["messages"] == 0
    barn.systemctl("stop")
    assert container.run("ls /var/lib/driftd-barn/")
