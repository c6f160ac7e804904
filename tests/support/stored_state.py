"""Writes the stored-state fixture, and what must follow from it: `python tests/support/stored_state.py`.

Once a format has been released its fixture is kept for good. A change to what a model saves then needs
a new format, a new version of that model, and a migration.
"""

import json
import shutil
import tempfile
import zlib
from pathlib import Path

from places import FIXTURES
from simulated import DAY, HOUR, room, settings_from
from streams import KIB, blobs, classifier, run

from agent.state.database import FORMAT_VERSION
from agent.state.restoring import restore
from agent.state.store import FILE_NAME, Batch, Store
from drivers.reading import Reading
from models import codec
from models.change.cumulative import Cusum, PageHinkley
from models.change.kinds import DETECTORS, make_detector
from models.learners.catalogue import METHODS
from models.signals.drift.relation import Relation
from models.synopses.count_min import CountMin

FIXTURE = FIXTURES / f"state-{FORMAT_VERSION}.db"
SEQUEL = FIXTURE.with_suffix(".json")
START = 1_767_225_600.0
CONFIG = '[agent]\nnode = "pi"\n[[learner]]\ndevice = "pump"\nlabel = "state"\nmethod = "naive-bayes"\n'
# Settings under which a method saves kinds of model that its defaults do not.
VARIANTS = [
    ("awe", {"pruning": True}),
    ("vfdt", {"numeric": "bins", "initial_rows": 1000}),
    ("leveraging-bagging", {"codes": True}),
]


def rows(count, **how):
    for values, label in blobs(count, features=2, stay=0.7, **how):
        yield values, label, {"gear": label[-1] if values["f0"] > 0 else "x"}


def loose_models():
    """Every method part-way through a stream, and the models that nothing else holds."""
    models = {f"detector/{name}": make_detector(name) for name in DETECTORS}
    models |= {"detector/cusum": Cusum(), "detector/page-hinkley": PageHinkley()}
    for detector in models.values():
        for index in range(100):
            detector.update(float(index % 7 == 0))
    for index, (method, settings) in enumerate([*((name, {}) for name in METHODS), *VARIANTS]):
        model = models[f"method/{method}/{index * bool(settings)}"] = classifier(method, 64 * KIB, **settings)
        run(model, rows(350))
    tree = models["method/cvfdt/on-trial"] = classifier("cvfdt", 64 * KIB, grace=50, window=200, recheck=100)
    for deciding in ("f0", "f1"):  # a change of the deciding feature starts an alternate subtree
        run(tree, ((x, str(x[deciding] > 0), texts) for x, _, texts in rows(400, spread=9)))
    return models | {"synopsis/count-min": CountMin(0.1, 0.1), "signals/relation": Relation()}


def live(pipeline, start, end, seed):
    """A room, a meter and a labelled pump. The room's thermometer gives error codes around day 3."""
    source, signal, pump = pipeline.add_source("source"), room(seed), rows(10_000, seed=seed)
    for t in range(start, end, 600):
        pipeline.skip_to(float(t), START + t)
        warmth = -127.0 if abs(t - 3 * DAY) < HOUR else round(signal(t), 2) + 15 * (t > 3.5 * DAY)
        pipeline.feed(
            Reading("room", {"temperature": warmth, "total": t / 1000, "relay": float(t // HOUR % 2)}), source
        )
        values, label, _ = next(pump)
        pipeline.feed(Reading("pump", values, None, {"state": label} if t % HOUR else None), source)


def open_journal(folder):
    return restore(Store(folder), settings_from(CONFIG), START + 3 * DAY, lambda: None)


def sequel(folder):
    """What the state in a folder does next."""
    journal = open_journal(folder)
    try:
        live(journal.pipeline, 3 * DAY, 4 * DAY, seed=2)
        keys = ("seq", "state", "kind", "device", "channel", "time")
        events = [
            " ".join(str(event.fields[key]) for key in keys) for event in journal.pipeline.incidents.events
        ]
        told = {"events": events, "labels": journal.pipeline.learners.report()[0]["labels"]}
        for name, saved in journal.store.checkpoints():
            if name.startswith("method/"):
                guesses = run(codec.load(saved), rows(120, seed=2, spread=3))
                told[name] = "".join(str(guess)[-1] for guess in guesses)
            elif name.startswith("detector/"):
                detector = codec.load(saved)
                told[name] = "".join(str(detector.update(1.0)) for _ in range(70))
        return told
    finally:
        journal.close()


def write(folder):
    journal = restore(Store(folder), settings_from(CONFIG), START, lambda: None)
    live(journal.pipeline, 0, 3 * DAY, seed=1)
    journal.flush(0.0, everything=True)
    journal.store.commit(
        Batch(checkpoints={name: codec.dump(model) for name, model in loose_models().items()})
    )
    journal.close()


def layouts(folder):
    """The attributes that each kind of model in a state file was saved with."""
    store, found = Store(folder), {}
    for _, saved in store.checkpoints():
        head = json.loads(zlib.decompress(saved).partition(b"\n")[0])
        found |= {name: attributes for name, *attributes in head["layouts"]}
    store.close()
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        FIXTURE.parent.mkdir(exist_ok=True)
        shutil.copy(Path(scratch, FILE_NAME), FIXTURE)
        SEQUEL.write_text(json.dumps(sequel(Path(scratch)), indent=1) + "\n")
