import gc
import json
import math
import tracemalloc
import zlib

import pytest
from simulated import DAY, Run, room

from models import codec
from models.arrays import floats, integers
from models.learners.learner import likeliest
from models.model import Model
from models.size import size_of
from models.synopses.moments import Moments
from models.synopses.summary import Summary


class Box(Model):
    SAVED_AS = "test-box/1"
    UNSAVED = ("borrowed",)

    def __init__(self, content):
        self.content = content
        self.borrowed = object()


def test_every_kind_of_value_comes_back_exactly():
    plain = [
        None,
        True,
        -(2**70),
        0.1,
        -math.inf,
        "é\ud800",
        (1, [2]),
        {3: "a", "b": {}},
        bytearray(b"\0\xff"),
    ]
    back = codec.load(codec.dump(Box([plain, floats(3, 5e-324), integers(2, -(2**62)), floats(0), math.nan])))
    assert back.content[0] == plain
    assert [list(cells) for cells in back.content[1:4]] == [[5e-324] * 3, [-(2**62)] * 2, []]
    assert math.isnan(back.content[4])
    assert not hasattr(back, "borrowed")


def test_a_shared_model_stays_shared_and_is_counted_once():
    shared = Moments()
    shared.add(-113.0)  # compiled code marks a missing float with this value
    first, second = codec.load(codec.dump(Box([shared, shared]))).content
    assert first is second
    assert first.mean == -113.0
    assert size_of(Box([shared, shared])) - size_of(Box([shared, shared]), shared) == size_of(shared)


@pytest.mark.parametrize(
    "saved",
    [b"", b"junk", codec.dump(Moments())[:-3]]
    + [
        zlib.compress(json.dumps({"layouts": layouts, "tags": tags, "atoms": atoms}).encode() + b"\n")
        for layouts, tags, atoms in [
            ([["os.system"]], "m", [0]),
            ([], "F", [9]),
            ([], "f", []),
            ([], "s", [4]),
            ([], "?", [0]),
        ]
    ],
)
def test_damage_is_a_state_error(saved):
    with pytest.raises(codec.StateError):
        codec.load(saved)


def test_a_model_that_is_left_out_comes_back_new():
    summary, moments = Summary(), Moments()
    summary.add(1.0, 0.0)
    moments.add(1.0)
    back = codec.load(codec.dump(Box([summary, moments]), without=Summary)).content
    assert (back[0].moments.count, back[1].count) == (0, 1)


def test_a_restored_device_continues_identically():
    runs = [Run(), Run()]
    for index, run in enumerate(runs):
        signal = room()
        run.play(5 * DAY, 300, signal)
        run.pipeline.devices["dev"].listen(run.pipeline.clock.elapsed, True)
        if index:
            run.restore()
        run.play(DAY, 300, lambda t, signal=signal: signal(t) + 15)
    assert runs[0].events == runs[1].events != []
    assert codec.dump(runs[0].pipeline.devices["dev"]) == codec.dump(runs[1].pipeline.devices["dev"])


def test_a_restored_model_frees_its_memory():
    saved = codec.dump(Summary())
    codec.load(saved)
    tracemalloc.start()
    for _ in range(20):
        codec.load(saved)
        likeliest(floats(1000), 2)  # nor may an array leak when it is handed to compiled code
    gc.collect()
    leaked = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert leaked < 5000
