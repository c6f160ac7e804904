import http.client
import json
import socket
from contextlib import ExitStack, closing, suppress

from prometheus_client.parser import text_string_to_metric_families
from rigs import Client, free_port, wait_for
from running import MQTT_SOURCE, Daemon, events_of


def config(port):
    return f'{MQTT_SOURCE}[metrics]\nlisten = "127.0.0.1:{port}"\n'


def get(port, path="/metrics"):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=20)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response, response.read().decode()


def scrape(port):
    """{(name, label values...): value}"""
    response, text = get(port)
    assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    families = list(text_string_to_metric_families(text))
    assert all(each.name.startswith("driftd_") and each.type in ("counter", "gauge") for each in families)
    samples = [sample for family in families for sample in family.samples]
    found = {(each.name.removeprefix("driftd_"), *each.labels.values()): each.value for each in samples}
    assert len(found) == len(samples)
    return found


def break_a_sensor(client):
    for value in [21 + i % 7 / 10 for i in range(30)] + [-127] * 5:
        client.publish("sensors/shed", json.dumps({"temp": value}))
    wait_for(lambda: events_of(client))


def test_metrics_follow_the_daemon_and_input_adds_no_series(tmp_path, broker):
    port, name = free_port(), 'a "b" \\n é'
    absent = f"[[source]]\ntype = 'serial'\nname = '{name}'\nport = '{tmp_path}/absent'\nbaud = 9600\n"
    with Client(broker, "driftd/#") as client, Daemon(tmp_path, broker.url, config(port) + absent) as daemon:
        before = scrape(port)
        client.publish("sensors/junk", '{"temp": ')
        break_a_sensor(client)
        status, after = daemon.wait_for_messages(36), scrape(port)
        assert after.keys() == before.keys()
        assert (after["messages_total",], after["readings_total",]) == (36, 35)
        assert after["skipped_total", "unreadable"] == 1
        assert after["open_incidents", "failure", "invalid", "warning"] == 1
        assert after["memory_used_bytes",] == status["memory"]["used"]
        assert (after["upstream_up",], after["source_up", name]) == (1, 0)
        assert get(port, "/")[0].status == 404
        daemon.reload()
        broker.stop()
        wait_for(lambda: scrape(port)["upstream_up",] == 0)


def test_stalled_scrapers_delay_nothing(tmp_path, broker):
    port = free_port()
    with (
        Client(broker, "driftd/#") as client,
        Daemon(tmp_path, broker.url, config(port)),
        ExitStack() as held,
    ):
        for _ in range(12):
            held.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(b"GET /metr")
        break_a_sensor(client)
        assert scrape(port)["devices",] == 1


def test_a_port_that_is_taken_is_logged_once_and_tried_again(tmp_path, broker):
    def served():
        with suppress(ConnectionRefusedError):
            return scrape(port)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with Daemon(tmp_path, broker.url, config(port)) as daemon:
            taken.close()
            assert wait_for(served)["upstream_up",] == 1
            assert daemon.log.count("metrics cannot be served") == 1
