"""CPU time to decode one message of each format. Run it with a compiled install's Python."""

import json
import time
from functools import partial
from pathlib import Path

from measure import machine, markdown_table

from agent.base.version import build
from drivers.formats.messages import MessageDecoder
from drivers.formats.streams import StreamDecoder

CASES = Path(__file__).resolve().parents[1] / "tests/fixtures/payloads.jsonl"
FORMATS = {
    "A lone value": "esphome-sensor",
    "Columns": "arduino-csv",
    "Pairs": "arduino-dht",
    "JSON, four numbers": "flat",
    "Tasmota": "tasmota-energy",
    "Zigbee2MQTT": "z2m-climate",
    "Shelly": "shelly2-status",
    "rtl_433": "rtl433-event",
    "LoRaWAN uplink": "tts-uplink",
    "SenML": "senml-base",
    "Line protocol": "influx-ns",
    "NMEA 0183": "nmea-mda",
    "VE.Direct": "vedirect-mppt",
}
MESSAGES = 2000
ROUNDS = 5


def refuse(device: str, reason: str) -> None:
    raise SystemExit(f"{device}: {reason}")


def measure(case: dict[str, str]) -> list[str]:
    payload = bytes.fromhex(case["payload_hex"]) if "payload_hex" in case else case["payload"].encode()
    if "topic" in case:
        decode = partial(MessageDecoder(refuse).decode, case["topic"], payload)
    else:
        decode = partial(StreamDecoder("port", refuse).feed, payload + b"\r\n")
    (reading,) = decode()
    best = float("inf")
    for _ in range(ROUNDS):
        start = time.process_time()
        for _ in range(MESSAGES):
            decode()
        best = min(best, time.process_time() - start)
    return [str(len(payload)), str(len(reading.values)), f"{best / MESSAGES * 1e6:.1f}"]


def main() -> None:
    cases = {case["id"]: case for case in map(json.loads, CASES.read_bytes().splitlines())}
    cases["flat"] = {
        "topic": "shed",
        "payload": '{"temp": 21.53, "humidity": 40.2, "hpa": 1013.2, "co2": 612}',
    }
    print(machine(), build(), sep=", ")
    rows = [[title, *measure(cases[name])] for title, name in FORMATS.items()]
    print(markdown_table(["Format", "Bytes", "Channels", "µs a message"], rows))


if __name__ == "__main__":
    main()
