"""Time from publishing a fault's last reading to its alert at a subscriber, commit to disk included.

500 channels send 200 messages a second. At random moments, one that has been healthy reports an error code.
"""

import argparse
import json
import random
import statistics
import time

from measure import markdown_table, wait_until
from programs import FIELDS, WARM_UP, Daemon, new_site, traffic

CHANNELS, RATE = 500, 200
FAULT_SHARE = 0.025  # of messages
ERROR_CODE = -127


def with_faults(messages, faults, sent_at):
    chance = random.Random(1)
    while len(sent_at) < faults:
        device, payload = next(messages)
        channel = chance.choice(list(FIELDS))
        if chance.random() < FAULT_SHARE and (device, channel) not in sent_at:
            payload = json.dumps(json.loads(payload) | {channel: ERROR_CODE})
            sent_at[device, channel] = time.monotonic()
        yield device, payload


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=300, help="one a channel (default: %(default)s)")
    faults = parser.parse_args().faults
    if not 2 <= faults <= CHANNELS:
        parser.error(f"--faults must be from 2 to {CHANNELS}")
    sent_at, heard_at = {}, {}

    def on_alert(_client, _userdata, message):
        now, event = time.monotonic(), json.loads(message.payload)
        if event["kind"] == "invalid":
            heard_at.setdefault((event["device"], event["channel"]), now)

    with new_site() as site:
        daemon, messages, subscriber = Daemon(site, "sensors"), traffic("sensors", CHANNELS), site.client()
        subscriber.on_message = on_alert
        subscriber.subscribe("driftd/+/alerts/#", 1)
        site.warm_up([daemon], messages, WARM_UP * CHANNELS // len(FIELDS))
        site.publish(with_faults(messages, faults, sent_at), RATE)
        wait_until(lambda: heard_at.keys() >= sent_at.keys(), "every fault's alert", 10)
    delays = [1000 * (heard_at[key] - sent) for key, sent in sent_at.items()]
    p99 = statistics.quantiles(delays, n=100, method="inclusive")[-1]
    row = [f"{faults} faults", *(f"{ms:.0f}" for ms in (statistics.median(delays), p99, max(delays)))]
    print(markdown_table(["Reading to alert, ms", "Median", "99th percentile", "Longest"], [row]))


if __name__ == "__main__":
    main()
