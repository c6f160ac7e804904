"""What one might write instead of driftd: a paho subscriber, with River's detectors, a learner, or neither.

Prints how many messages it has handled: once when subscribed, then for each line on standard input.
"""

import argparse
import json
import sys
from collections import defaultdict
from functools import partial

from paho.mqtt.client import CallbackAPIVersion, Client


def river_watcher():
    """Outliers and drift for each channel, and Half-Space Trees for each device, at River's defaults."""
    from river import anomaly, drift, preprocessing

    channels = defaultdict(lambda: (anomaly.GaussianScorer(), drift.ADWIN()))
    devices = defaultdict(lambda: preprocessing.MinMaxScaler() | anomaly.HalfSpaceTrees(seed=1))

    def watch(device, values):
        for name, value in values.items():
            outliers, changes = channels[device, name]
            outliers.score_one(None, value)
            outliers.learn_one(None, value)
            changes.update(value)
        forest = devices[device]
        forest.score_one(values)
        forest.learn_one(values)

    return watch


def river_learner(kind):
    from river import ensemble, forest, tree

    model = {
        "tree": tree.HoeffdingTreeClassifier(),
        "bagging": ensemble.ADWINBaggingClassifier(tree.HoeffdingTreeClassifier(), n_models=10, seed=1),
        "forest": forest.ARFClassifier(n_models=10, seed=1),
    }[kind]

    def learn(device, values):
        label = values.pop("label")
        model.predict_one(values)
        model.learn_one(values, label)

    return learn


WORK = {
    "none": lambda: None,
    "watch": river_watcher,
    **{kind: partial(river_learner, kind) for kind in ("tree", "bagging", "forest")},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=WORK)
    parser.add_argument("topics")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--qos", type=int, default=0)
    options = parser.parse_args()
    work = WORK[options.work]()
    handled = 0

    def on_message(client, userdata, message):
        nonlocal handled
        values = json.loads(message.payload)
        if work:
            work(message.topic, values)
        handled += 1

    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = on_message
    client.on_subscribe = lambda *_: print(handled, flush=True)
    client.connect("127.0.0.1", options.port)
    client.subscribe(options.topics, options.qos)
    client.loop_start()
    for _ in sys.stdin:
        print(handled, flush=True)


if __name__ == "__main__":
    main()
