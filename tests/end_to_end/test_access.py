"""TLS, secrets, the documented ACL and file modes, through the daemon."""

import json
import re
from pathlib import Path

import pytest
from places import ROOT
from rigs import Certificates, Client, Mosquitto, wait_for
from running import Daemon, driftd, events_of

ACL = re.search(r"```text\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.S)[1]


def test_a_client_certificate_gets_in_and_its_key_is_never_shown(tmp_path, certificates):
    cert, key = certificates.issue("pi")
    keys = f'ca_file = "{certificates.ca_file}"\ncert_file = "{cert}"\nkey_file = "{key}"'
    with (
        Mosquitto(certificates.listener_config() + "require_certificate true") as broker,
        Daemon(tmp_path, broker.url.replace("mqtt", "mqtts"), mqtt=keys) as daemon,
    ):
        status = daemon.status()
        assert status["upstream"]["up"]
        assert Path(key).read_text().split("\n")[1] not in daemon.log + str([status, daemon.ask("check")])


@pytest.mark.parametrize("fault", ["name", "authority"])
def test_a_broker_that_cannot_be_verified_is_not_used(tmp_path, certificates, fault):
    trusted = Certificates(tmp_path / "other") if fault == "authority" else certificates
    name = "DNS:elsewhere.invalid" if fault == "name" else "IP:127.0.0.1"
    with Mosquitto(certificates.listener_config(name)) as broker:
        daemon = Daemon(tmp_path, broker.url.replace("mqtt", "mqtts"), mqtt=f'ca_file = "{trusted.ca_file}"')
        with daemon.start(connected=False):
            daemon.wait_for_log("certificate")
            assert "certificate" in daemon.status()["upstream"]["problem"]
        assert "New client connected" not in broker.log


def test_the_documented_acl_is_enough_and_a_reload_reads_a_new_password(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("stale-hunter\n")
    with (
        Mosquitto(users={"pi": "right-hunter", "owner": "x"}, acl=f"{ACL}user owner\ntopic #") as broker,
        Client(broker, "driftd/#", username="owner", password="x") as client,
    ):
        daemon = Daemon(tmp_path, broker.url, mqtt=f'username = "pi"\npassword_file = "{secret}"')
        with daemon.start(connected=False):
            refused = wait_for(lambda: daemon.status()["upstream"]["problem"])
            secret.write_text("right-hunter\n")
            daemon.reload()
            wait_for(lambda: daemon.status()["upstream"]["up"])
            for value in [*range(20), -127]:
                client.publish("sensors/shed", json.dumps({"temp": value}))
            wait_for(lambda: events_of(client, kind="invalid"))
            shown = [driftd(command, "-c", daemon.config) for command in ("status", "check")]
            assert "hunter" not in str([refused, shown, daemon.status(), daemon.log, client.messages])


@pytest.mark.parametrize("shared", [False, True])
def test_loose_modes_are_tightened_but_a_shared_folder_is_left_open(tmp_path, broker, shared):
    daemon = Daemon(tmp_path, broker.url)
    daemon.start().stop()
    for path in (daemon.state, *daemon.state.iterdir()):
        path.chmod(0o777)
    if shared:
        (daemon.state / "notes").touch(0o600)
    with daemon.start():
        assert not any(path.stat().st_mode & 0o077 for path in daemon.state.iterdir())
        assert bool(daemon.state.stat().st_mode & 0o077) == shared == ("open to other users" in daemon.log)
