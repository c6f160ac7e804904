import json
import os
import socket
import stat

from rigs import Client, Mosquitto, wait_for
from running import MQTT_SOURCE, Daemon, driftd, events_of, serial_source

HEALTHY = [round(21 + 0.1 * (i % 7), 1) for i in range(30)]


def send(client, values, topic="sensors/shed"):
    for value in values:
        client.publish(topic, json.dumps({"temp": value}))


def statuses(client):
    return [json.loads(payload) for topic, payload in client.messages if topic == "driftd/pi/status"]


def test_a_sentinel_on_each_input_raises_one_alert_and_then_clears(tmp_path, broker, fake_serial):
    config = MQTT_SOURCE + serial_source(fake_serial)
    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url, config) as daemon:
        daemon.wait_for_log("open at")
        for values, state in ((HEALTHY + [-127] * 5, "raised"), (HEALTHY, "cleared")):
            send(client, values)
            fake_serial.write("".join(f"temp={value}\r\n" for value in values))
            wait_for(lambda state=state: len(events_of(client, state=state)) == 2)
        events = events_of(client)
        assert "raised invalid on bench" in daemon.log
    assert [event["seq"] for event in events] == [1, 2, 3, 4]
    for device in ("sensors/shed", "bench"):
        raised, cleared = (event for event in events if event["device"] == device)
        assert raised["topic"] == cleared["topic"] == f"driftd/pi/alerts/failure/{device}"
        assert (raised["kind"], raised["channel"], raised["value"]) == ("invalid", "temp", -127)
        assert raised["incident"] == cleared["incident"]


def test_status_is_retained_and_goes_offline_on_a_stop_and_on_a_crash(tmp_path, broker):
    daemon = Daemon(tmp_path, broker.url)
    for end in (daemon.stop, daemon.kill):
        with daemon.start(), Client(broker, "driftd/#") as client:
            wait_for(lambda: [status for status in statuses(client) if status["state"] == "online"])
            end()
            wait_for(lambda: statuses(client)[-1]["state"] == "offline")
    with Client(broker, "driftd/#") as late:
        assert wait_for(lambda: statuses(late))[0]["state"] == "offline"


def test_it_watches_with_the_broker_down_and_delivers_after_a_restart(tmp_path, broker, fake_serial):
    with Client(broker, "driftd/#") as client:
        broker.stop()
        with Daemon(tmp_path, broker.url, serial_source(fake_serial)).start(connected=False) as daemon:
            daemon.wait_for_log("open at")
            fake_serial.write("".join(f"{value}\n" for value in [*HEALTHY, "nan"]))
            wait_for(lambda: daemon.status()["outbox"] == 1)
            daemon.stop()
            broker.start()
            daemon.start()
            assert wait_for(lambda: events_of(client))[0]["kind"] == "invalid"
            wait_for(lambda: daemon.status()["outbox"] == 0)


def test_a_restart_keeps_what_was_learned_and_an_incident_survives_a_crash(tmp_path, broker):
    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url) as daemon:
        send(client, HEALTHY)
        before = daemon.wait_for_messages(len(HEALTHY))["watched"][0]["channels"]
        daemon.stop()
        assert daemon.start().status()["watched"][0]["channels"] == before

        send(client, [-127])
        [raised] = wait_for(lambda: events_of(client))
        daemon.kill()
        daemon.start()
        send(client, [-127, *HEALTHY])
        wait_for(lambda: events_of(client, state="cleared", incident=raised["incident"]))
        assert len(events_of(client)) == 2


def test_retained_own_and_bad_messages_are_not_readings(tmp_path, broker):
    config = '[[source]]\ntype = "mqtt"\ntopics = ["#"]\n'
    with Client(broker) as client:
        client.publish("sensors/old", "21.5", retain=True)
        with Daemon(tmp_path, broker.url, config, mqtt='protocol = "3.1.1"') as daemon:
            client.publish("driftd/other/status", '{"messages": 4}')
            for _ in range(40):
                client.publish("sensors/bad", b'{"temp": \xff\x1b[2J')
            send(client, HEALTHY)
            status = daemon.wait_for_messages(70)
            assert (status["messages"], status["readings"], status["skipped"]["unreadable"]) == (70, 30, 40)
            assert daemon.log.count("skipped input") == 1
            assert "sensors/shed" in driftd("status", "-c", daemon.config).stdout


def test_a_source_on_another_broker_with_a_password_that_is_never_shown(tmp_path, broker):
    (tmp_path / "secret").write_text("hunter2\n")
    with (
        Mosquitto(users={"reader": "hunter2"}) as other,
        Client(other, username="reader", password="hunter2") as sensor,
        Client(broker, "driftd/#") as client,
    ):
        config = f'{MQTT_SOURCE}url = "{other.url}"\nusername = "reader"\npassword_credential = "secret"\n'
        env = os.environ | {"CREDENTIALS_DIRECTORY": str(tmp_path)}
        with Daemon(tmp_path, broker.url, config, env=env) as daemon:
            daemon.wait_for_log("connected", 2)
            shown = json.dumps([daemon.status(), daemon.ask("check")])
            send(sensor, [*HEALTHY, -127])
            wait_for(lambda: events_of(client, kind="invalid"))
        assert "hunter2" not in shown + daemon.log + str(client.messages)


def test_a_source_on_the_upstream_broker_shares_its_connection(tmp_path, broker):
    with Daemon(tmp_path, broker.url, f'{MQTT_SOURCE}url = "{broker.url}"\n{MQTT_SOURCE}'):
        assert broker.log.count("New client connected") == 1


def test_it_tells_systemd_that_it_is_ready_alive_and_stopping(tmp_path, broker):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        name = f"driftd-test-{os.getpid()}"
        systemd.bind(f"\0{name}")
        systemd.settimeout(20)
        env = os.environ | {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "900000"}
        with Daemon(tmp_path, broker.url, env=env):
            assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        wait_for(lambda: systemd.recv(99) == b"STOPPING=1")


def test_state_is_private_and_serves_one_daemon(tmp_path, broker):
    with Daemon(tmp_path / ("deep" * 30), broker.url) as daemon:
        for path in (daemon.state, *daemon.state.iterdir()):
            assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
        second = driftd("run", "-c", daemon.config, check=False)
        assert second.returncode == 1
        assert "another driftd" in second.stderr
        assert daemon.status()["state"] == "online"
    assert "no daemon is running" in driftd("status", "-c", daemon.config, check=False).stderr


def test_a_reload_applies_a_good_file_and_survives_a_bad_one(tmp_path, broker):
    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url) as daemon:
        send(client, HEALTHY)
        daemon.configure(MQTT_SOURCE + "nonsense = 1")
        daemon.reload()
        assert "nonsense: unknown key" in daemon.log
        daemon.configure(MQTT_SOURCE + '[[channel]]\nmatch = "*/temp"\nlimits = [0, 30]')
        daemon.reload()
        send(client, [35])
        assert wait_for(lambda: events_of(client))[0]["expected"] == [0, 30]
        assert daemon.status()["watched"][0]["channels"][0]["readings"] > 20


def test_a_serial_header_outlives_a_restart_and_yields_to_a_new_one(tmp_path, broker, fake_serial):
    daemon = Daemon(tmp_path, broker.url, serial_source(fake_serial))
    runs = [
        ("\nsoil,light", ["soil", "light"]),
        ("3,4", ["soil", "light"]),
        ("a,b", ["soil", "light", "a", "b"]),
    ]
    for first_line, channels in runs:
        with daemon.start():
            daemon.wait_for_log("open at")
            fake_serial.write(f"{first_line}\n" + "1,2\n" * 12)
            [bench] = daemon.wait_for_messages(12)["watched"]
        assert [each["channel"] for each in bench["channels"]] == channels
