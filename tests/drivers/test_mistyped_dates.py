"""A mistyped date is mended, and nothing else is."""

import json
import random
import tracemalloc
from datetime import UTC, datetime

import pytest
from running import driftd, json_lines
from simulated import DAY, HOUR, START

from drivers.recordings.recording import Recording

TIMES = [START + 300 * n for n in range(300)]
ERRORS = [DAY, -DAY, 153 * DAY, -31 * DAY, 3652 * DAY, -365 * DAY, 153 * DAY - HOUR]


def iso(time):
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def each(spelling, times):
    return [spelling.format(time=iso(time), epoch=time, n=n) + "\n" for n, time in enumerate(times)]


# The value of row n is n.
SHAPES = {
    "table": lambda times: ["time,v\n", *each("{time},{n}", times)],
    "json": lambda times: each('{{"ts": {epoch}, "v": {n}}}', times),
    "newest first": lambda times: ["time,v\n", *each("{time},{n}", times)[::-1]],
    "devices in turn": lambda times: ["time,device,v\n", *each("{time},a,{n}\n{time},b,{n}", times)],
    "device by device": lambda times: [
        "entity_id,state,last_changed\n",
        *each("a,{n},{time}", times),
        *each("b,{n},{time}", times),
    ],
    "capture": lambda times: each('{time} shed {{"v": {n}}}', times),
    "capture with stamps": lambda times: each('{time} shed {{"v": {n}, "ts": {epoch}}}', times),
    "capture with only stamps": lambda times: each('shed {{"v": {n}, "ts": {epoch}}}', times),
    "serial capture": lambda times: each('{{"tst": "{time}", "serial": "a", "data": "v={n}\\n"}}', times),
}


@pytest.fixture
def read(tmp_path):
    def read(lines):
        """Each value with its time, and how many rows were mended."""
        (tmp_path / "data").write_text("".join(lines))
        with Recording(str(tmp_path / "data")) as recording:
            found = {(*r.values.values(), r.time or recording.capture.arrival) for r in recording}
        return sorted(found), recording.counts.redated

    return read


def wrong(times, rows, error):
    return [time + error * (n in rows) for n, time in enumerate(times)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "rows", [[0], [1], [0, 1, 2], [150], range(150, 158), [150, 153], [296, 297, 298]], ids=str
)
def test_mistyped_rows_get_their_true_times(read, shape, rows):
    for error in ERRORS:
        found, mended = read(SHAPES[shape](wrong(TIMES, rows, error)))
        assert found == list(enumerate(TIMES)), error
        assert mended == len(rows) * (2 if "device" in shape else 1)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_last_row_that_is_behind_is_mended(read, shape):
    assert read(SHAPES[shape](wrong(TIMES, [299], -31 * DAY)))[0] == list(enumerate(TIMES))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("start", [12, 150, 295, 299])
def test_a_real_gap_stays(read, shape, start):
    for gap in (DAY, 153 * DAY, 3652 * DAY + 1234):
        times = wrong(TIMES, range(start, 300), gap)
        assert read(SHAPES[shape](times)) == (list(enumerate(times)), 0)


@pytest.mark.parametrize("rows", [[148], [149], [150], [151], [151, 152, 153]], ids=str)
@pytest.mark.parametrize("error", [-DAY, 3 * DAY, -365 * DAY, 365 * DAY])
def test_a_mistyped_row_beside_a_gap_leaves_one_gap(read, rows, error):
    times = wrong(TIMES, range(150, 300), 40 * DAY + 4321)
    found = [time for _, time in read(SHAPES["table"](wrong(times, rows, error)))[0]]
    assert found == sorted(found)
    assert (found[:148], found[154:]) == (times[:148], times[154:])


@pytest.mark.parametrize("step", [1, HOUR, 6 * HOUR, DAY])
@pytest.mark.parametrize("error", [153 * DAY, -31 * DAY])
def test_any_spacing_will_do(read, step, error):
    times = [START + step * n for n in range(100)]
    assert read(SHAPES["table"](wrong(times, [50, 51], error))) == (list(enumerate(times)), 2)


def test_a_row_with_no_true_time_of_day_goes_between_its_neighbours(read):
    assert read(SHAPES["table"]([*TIMES[:50], 0, *TIMES[51:]])) == (list(enumerate(TIMES)), 1)


def test_a_clock_that_is_set_back_for_good_is_believed(read):
    times = wrong(TIMES, range(150, 300), -31 * DAY)
    assert read(SHAPES["table"](times)) == (list(enumerate(times)), 0)


@pytest.mark.parametrize("step", [300, HOUR, DAY])
def test_rows_that_are_only_out_of_place_are_sorted_as_written(read, step):
    times = [START + step * n for n in range(2000)]
    rows = each("{time},a,{n}", times)
    moved = [*rows[:100], rows[1500], *rows[100:700], *rows[701:1500], *rows[1501:], rows[700]]
    for order in (moved, random.Random(1).sample(rows, len(rows))):
        assert read(["time,device,v\n", *order]) == (list(enumerate(times)), 0)


def test_a_row_is_mended_among_rows_that_are_slightly_shuffled(read):
    rows, chance = each("{time},{n}", wrong(TIMES, [150], 153 * DAY)), random.Random(2)
    order = [row for at in range(0, 300, 4) for row in chance.sample(rows[at : at + 4], 4)]
    assert read(["time,v\n", *order]) == (list(enumerate(TIMES)), 1)


def test_a_device_with_few_rows_is_not_judged_by_its_neighbours(read):
    few = [f"b,1000,{iso(TIMES[1] + 60)}\n", f"b,1001,{iso(TIMES[-1] + 600)}\n"]
    assert read(["entity_id,state,last_changed\n", *each("a,{n},{time}", TIMES), *few])[1] == 0


def test_looking_ahead_takes_no_more_memory_in_a_longer_file(tmp_path):
    def peak(rows):
        (tmp_path / "data").write_text("".join(SHAPES["table"](range(START, START + rows * DAY, DAY))))
        tracemalloc.start()
        try:
            with Recording(str(tmp_path / "data")) as recording:
                assert sum(1 for _ in recording) == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1000) + 50_000 > peak(5000)


def test_replay_checks_the_row_invents_no_outage_and_says_so(tmp_path):
    (tmp_path / "c.toml").write_text('[[channel]]\nmatch = "*"\nlimits = [0, 50]\n')
    times = wrong(TIMES, [150], 153 * DAY)
    rows = "".join(
        json.dumps({"ts": t, "v": 99 if n == 150 else 20 + n % 3}) + "\n" for n, t in enumerate(times)
    )
    words = ("replay", "-", "-c", tmp_path / "c.toml")
    events = json_lines(*words, stdin=rows)
    assert (events[0]["kind"], events[0]["time"][:19]) == ("limit", iso(TIMES[150])[:19])
    assert not {"silent", "link"} & {event["kind"] for event in events}
    assert "1 row seemed to have a mistyped date, the first at line 151" in driftd(*words, stdin=rows).stderr


def test_predictions_keep_their_lines_while_rows_are_held_back():
    rows, broken = each("{time},{n},c{n}", wrong(TIMES[:60], [30], 153 * DAY)), (5, 33, 59)
    text = "time,v,y\n" + "".join("junk\n" if n in broken else row for n, row in enumerate(rows))
    words = ("replay", "-", "--label", "y", "--method", "no-change", "--predictions", "/dev/stdout")
    lines = driftd(*words, stdin=text).stdout.splitlines()
    assert len(lines) == 60
    assert [n for n, line in enumerate(lines) if not line] == [0, *broken]
    assert (lines[31], lines[34]) == ("c30", "c32")
