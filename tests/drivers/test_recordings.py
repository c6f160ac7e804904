import csv
import gzip
import io
import math
import os
import random
import subprocess
import sys
import tracemalloc
from contextlib import closing
from datetime import UTC, datetime
from time import tzset

import pytest
from places import ROOT

from drivers.recordings.hints import Hints
from drivers.recordings.lines import MAX_ROW_LENGTH
from drivers.recordings.recording import Recording, RecordingError
from drivers.recordings.sorting import in_time_order
from drivers.recordings.spool import Spool

MOMENT = 1773477000.0  # 2026-03-14T08:30:00Z


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with Recording(str(path), Hints(**options)) as recording:
            return list(recording), recording

    return read


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_rows_become_readings(read, pack):
    (first, second), recording = read(
        pack(b'\xef\xbb\xbfTime,t,mode\r\n2026-03-14T08:30:00Z,1.5,"eco, low"\r\n\r\n1773477060000,,on\r\n')
    )
    assert (first.device, first.time) == ("recording", MOMENT)
    assert (first.values, first.texts) == ({"t": 1.5}, {"mode": "eco, low"})
    assert (second.time, second.values, second.texts) == (MOMENT + 60, {}, {"mode": "on"})
    assert (recording.counts.rows, recording.counts.skipped, recording.counts.first_problem) == (2, 0, "")


@pytest.mark.parametrize(
    ("content", "time", "values"),
    [
        ("t,h\n1,2", None, {"t": 1, "h": 2}),
        ("t,when\n1,2026-03-14 09:30:00+01:00", MOMENT, {"t": 1}),
        ("time,t\n0.5,1", 0.5, {"t": 1}),
        ("2026-03-14T08:30:00Z,7", MOMENT, {"1": 7}),
        ("Cellar log\t\n\n1773477000\t7", MOMENT, {"1": 7}),
        (",t\n0,7", None, {"t": 7}),
        ("t,pump,\n7,ON,", None, {"t": 7, "pump": 1}),
    ],
)
def test_shapes_of_file(read, content, time, values):
    (reading,), _ = read(content)
    assert (reading.time, reading.values) == (time, values)


def test_junk_in_a_numeric_column_is_nan(read):
    readings, _ = read("t\n1\nnan\nERR\ninf\n1e999\nERR\n2\n")
    assert [math.isnan(reading.values["t"]) for reading in readings] == [False] + [True] * 5 + [False]


def test_a_column_that_starts_with_junk_still_gives_its_numbers(read):
    readings, _ = read("t\nwait\nwait\n1\n")
    assert readings[2].values == {"t": 1}


def test_the_label_is_verbatim_and_columns_are_chosen(read):
    readings, _ = read("time,a,b,y\n1,1,2,01\n2,3,4,\n", columns=["b"], label="y")
    assert [(r.time, r.values, r.texts) for r in readings] == [
        (1, {"b": 2}, {"y": "01"}),
        (2, {"b": 4}, None),
    ]


def test_bad_rows_are_counted_and_cost_no_others(read):
    bad = ["2", "3,1,1", "soon,1", "nan,1", '4,"1', "5," + "1" * 2 * MAX_ROW_LENGTH]
    readings, recording = read("\n".join(["time,t", "1,1", *bad, "9,2"]))
    assert [reading.time for reading in readings] == [1, 9]
    assert (recording.counts.rows, recording.counts.skipped) == (2, len(bad))
    assert recording.counts.first_problem == "line 3: expected 2 cells, found 1"


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "is empty"),
        ("a,b\n1,2", {"columns": ["c"]}, "'c'; the columns are a, b"),
        ("a,b\n1,2", {"label": "c"}, "'c'; the columns are a, b"),
        ("a;b\n1,234;2", {}, "--decimal comma"),
        ('[{"a": 1}]', {}, "one object a line"),
        (b"PK\x03\x04\x00", {}, "not a CSV header"),
        ("time,t\nsoon,1", {}, "line 2: the time 'soon'"),
        ("time,t\n01/03/2026,1", {}, "--dates dmy or --dates mdy"),
        ("time,t\n46095.5,1\n46095.51,1", {}, "--time-unit excel"),
        pytest.param(gzip.compress(b"t\n1\n2\n")[:-6], {}, "cannot read", id="cut gzip"),
    ],
)
def test_errors_name_their_cause(read, content, options, cause):
    with pytest.raises(RecordingError, match=cause):
        read(content, **options)


def test_a_missing_file_or_a_folder_is_a_clear_error(tmp_path):
    with pytest.raises(RecordingError, match="No such file"):
        Recording(str(tmp_path / "absent.csv"))
    with pytest.raises(RecordingError, match="directory"):
        Recording(str(tmp_path))


def test_gzipped_standard_input_with_local_times():
    script = (
        "from drivers.recordings.recording import Recording\n"
        "with Recording('-') as r: print([x.time for x in r], r.progress())"
    )
    result = subprocess.run(
        [sys.executable, "-c", script],
        input=gzip.compress(b"time,t\n2026-03-14 10:30:00,1\n"),
        env=os.environ | {"TZ": "EET-2"},
        cwd=ROOT,
        capture_output=True,
        check=True,
    )
    assert result.stdout.decode().strip() == f"[{MOMENT}] None"


def test_a_long_file_streams_and_reports_progress(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("t,note\n" + "".join(f"{n},{'x' * 200}\n" for n in range(5000)))
    tracemalloc.start()
    try:
        with Recording(str(path)) as recording:
            progress = [recording.progress() for _ in recording if recording.counts.rows % 2500 == 0]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert progress == [pytest.approx(0.5, abs=0.15), 1.0]
    assert peak < path.stat().st_size / 3


def test_what_the_csv_module_writes_is_read_back(read):
    rng = random.Random(3)
    rows = [(n, rng.gauss(0, 1e3), "k" + "".join(rng.choices('a," é;', k=5)) + "k") for n in range(300)]
    text = io.StringIO()
    csv.writer(text).writerows([("time", "x", "y"), *rows])
    readings, _ = read(text.getvalue(), label="y")
    assert [(r.time, r.values["x"], r.texts["y"]) for r in readings] == rows


def test_every_damaged_row_is_read_or_counted(read):
    rng = random.Random(4)
    rows = ["".join(rng.choices('0129-:T.,,"e \0n', k=rng.randrange(12))) + "1" for _ in range(3000)]
    readings, recording = read("\n".join(["time,t", "0,0", *rows]))
    assert len(readings) + recording.counts.skipped == len(rows) + 1


def contents(readings):
    return [(r.device, r.time, r.values, r.texts) for r in readings]


@pytest.mark.parametrize(
    "content",
    [
        "Cellar log\n\nDate;Time;t;h;;\n"
        "12/03/2026;18.30.00;1,5;NULL;;\n;;;;;\n13/03/2026;06.00.00;2;1.040,5;;",
        'Site:,Cellar,\ntime,t,h\n3/12/26 6:30 PM,1.5,NA\n3/13/26 6:00 AM,2,"1,040.5"',
        "time\tt\th\n13 March 2026 06:00\t2\t1040.5\n12-Mar-2026 18:30\t1.5\t",
        '"date","t","h"\n"1","2026/03/12 18:30",1.5,\n"2","2026/03/13 06:00",2,1040.5',
        '{"time": "12.03.2026 18:30", "t": 1.5}\n{"t": 2, "h": 1040.5, "time": "13.03.2026 06:00"}',
    ],
)
def test_untidy_files_read_as_the_clean_one(read, content):
    clean, _ = read("time,t,h\n2026-03-12 18:30:00,1.5,\n2026-03-13 06:00:00,2,1040.5")
    readings, recording = read(content)
    assert (contents(readings), recording.counts.skipped) == (contents(clean), 0)


def test_dates_are_settled_far_ahead_or_by_the_option(read):
    early = "time,t\n" + "03/12/2026 08:00Z,1\n" * 500
    assert read(early + "03/14/2026 08:30Z,2")[0][0].time == read(early, dates="mdy")[0][0].time < MOMENT


def test_history_is_merged_into_time_order(read):
    rows = [("a", "1", 30), ("a", "unavailable", 32), ("a", "3", 33), ("b", "on", 31)]
    text = "".join(f"sensor.{name},{state},2026-03-14T08:{at}:00.000Z\n" for name, state, at in rows)
    readings, recording = read("entity_id,state,last_changed\n" + text)
    found = [(r.device, r.time - MOMENT, *r.values.values()) for r in readings]
    assert found == [("sensor.a", 0, 1), ("sensor.b", 60, 1), ("sensor.a", 180, 3)]
    assert list(recording.notes()) == ["Left out unavailable or unknown states: 1."]


def test_plain_numbers_under_a_times_name_stay_features_in_file_order(read):
    readings, _ = read("date,Time,Y\n3,0.9,a\n2,0.5,b\n1,0.1,a", label="y")
    assert contents(readings)[0] == ("recording", None, {"date": 3, "Time": 0.9}, {"y": "a"})


@pytest.mark.parametrize(
    ("content", "arrival"),
    [
        ('driftd/pi/status {"n": 1}\nhome/a b {"t": 7}', None),
        ('2026-03-14T09:30:00+0100 home/a b {"t": 7}', MOMENT),
        ('1773477000.000000000 home/a b {"t": 7}', MOMENT),
        (
            '{"tst":1,"topic":"home/old","retain":1,"payload":"1"}\n'
            '{"tst":"2026-03-14T09:30:00.000000Z+0100","topic":"home/a b","retain":0,"payload":{"t":7}}',
            MOMENT,
        ),
        (
            '{"tst":"2026-03-14T08:29:59Z","serial":"home/a b","data":"t="}\n'
            '{"tst":"2026-03-14T08:30:00Z","serial":"home/a b","data":"7\\r\\n"}',
            MOMENT,
        ),
    ],
)
def test_captures_go_through_the_live_decoders(tmp_path, content, arrival):
    (tmp_path / "heard").write_text(content)
    with Recording(str(tmp_path / "heard"), own_topics=("driftd/",)) as recording:
        found = [(r.device, r.values, recording.capture.arrival) for r in recording]
    assert found == [("home/a b", {"t": 7}, arrival)]


CLEAN = "time,air temp,h\n2026-03-12 18:30:00,-1.5,7\n2026-03-13 06:00:00,2,1040.5\n"


@pytest.mark.parametrize(
    "content",
    [
        'time,"air\ntemp",h\n2026-03-12 18:30:00,-1.5,7\n2026-03-13 06:00:00,2,1040.5',
        "time,air temp,h\n2026-03-12 18:30:00,1.5-,７\n2026-03-13 06:00:00,２,１０４０．５",
        "time                 air temp       h\n-------------------  --------  ------\n"
        "2026-03-12 18:30:00      -1.5       7\n2026-03-13 06:00:00         2  1040,5",
        '# time "air temp" h\n2026-03-12T18:30:00 -1.5 7\n2026-03-13T06:00:00 2 1040.5',
        "| time | air temp | h |\n|---|--:|--:|\n"
        "| 2026-03-12 18:30 | -1.5 | 7 |\n| 2026-03-13 06:00 | 2 | 1040.5 |",
        "date,air temp,h\n46093.7708333333,-1.5,7\n46094.25,2,1040.5",
        "time,name,value,unit\n2026-03-12 18:30,air temp,-1.5,C\n2026-03-13 06:00,air temp,2,C\n"
        "2026-03-12 18:30,h,7,m\n2026-03-13 06:00,h,1040.5,m",
    ],
)
def test_other_layouts_read_as_the_clean_one(read, content):
    readings, recording = read(content)
    assert (contents(readings), list(recording.notes())) == (contents(read(CLEAN)[0]), [])


@pytest.mark.parametrize("content", ["t\n1 234\n1 234", "1 234\n1 234", "air temp\n1234\n1234"])
def test_spaces_do_not_split_a_lone_column(read, content):
    assert [[*each.values.values()] for each in read(content)[0]] == [[1234], [1234]]


def test_a_quoted_cell_may_hold_line_breaks(read):
    text = 'time,note,t\n1,"lid off,\n\nsaid ""Jo""",5\nsoon,,6\n3,"a\nb",7\n'
    readings, recording = read(text)
    assert [(r.values["t"], r.texts["note"]) for r in readings] == [(5, 'lid off,  said "Jo"'), (7, "a b")]
    assert (recording.counts.skipped, recording.counts.first_problem[:7]) == (1, "line 5:")


def test_stray_quotes_cost_only_their_own_rows(read):
    readings, recording = read('time,t\n0,0\n1,"1\n2,2\n3,3"\n4,4\n5,"5\n6,6\n')
    assert ([r.time for r in readings], recording.counts.skipped) == ([0, 2, 3, 4, 6], 2)


def test_a_column_of_text_is_named(read):
    _, recording = read("t,h\nwarm,1\ncold,2")
    assert list(recording.notes()) == ["Not watched, since they hold text and no numbers: t."]


def test_devices_and_channels_are_found_by_their_headings(read):
    text = "time,Device,metric,value\n1,a,t,1\n1,b,t,2\n2,a,t,4\n1,a,h,3\n"
    expected = [("a", 1, {"t": 1, "h": 3}, None), ("b", 1, {"t": 2}, None), ("a", 2, {"t": 4}, None)]
    assert contents(read(text)[0]) == expected
    assert contents(read(text, columns=["H"])[0]) == [("a", 1, {"h": 3}, None)]
    assert contents(read("time,node_id,t\n1,7,1\n1,8,2")[0]) == [
        ("7", 1, {"t": 1}, None),
        ("8", 1, {"t": 2}, None),
    ]
    assert math.isnan(read("time,name,value\n1,a,1\n2,a,ERR")[0][1].values["a"])
    assert read("name,value,volts\na,1,3")[0][0].values == {"value": 1, "volts": 3}


def test_shuffled_rows_are_sorted_unless_predictions_must_match_them(read):
    order = random.Random(6).sample(range(300), 300)
    order.sort(key=lambda n: n // 10)
    text = "time,t,y\n" + "".join(f"{MOMENT + n},{n},a\n" for n in order)
    assert [r.values["t"] for r in read(text)[0]] == sorted(order)
    assert [r.values["t"] for r in read(text, label="y")[0]] == order


@pytest.mark.parametrize("batch_bytes", [1, 2000, 10**6])
@pytest.mark.parametrize(("slope", "newest_first"), [(0, False), (0, True), (1, False), (-1, True)])
def test_sorting_on_disk_agrees_with_sorting_in_memory(batch_bytes, slope, newest_first):
    rng = random.Random(7)
    rows = [(float(slope * n // 3 if slope else rng.randrange(500)), n, [str(n), "é"]) for n in range(3000)]
    expected = sorted(rows, key=lambda row: (row[0], -row[1] if newest_first else row[1]))
    with closing(Spool()) as spool:
        assert list(in_time_order(iter(rows), newest_first, spool, batch_bytes)) == expected


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.%f",
        "%Y-%m-%d %H:%M:%S%z",
        "%d.%m.%Y %H.%M.%S",
        "%b %d, %Y %-I:%M:%S %p",
        "%d/%m/%y %-H:%M:%S",
    ],
)
@pytest.mark.parametrize("start", [1774656000, 1792800000], ids=["spring", "autumn"])
@pytest.mark.parametrize("direction", [1, -1])
def test_stamps_are_exact_across_days_and_summer_time(read, monkeypatch, spelling, start, direction):
    times = [start + 431 * n + ("%f" in spelling) * n % 4 / 4 for n in range(-300, 700)]
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
            tzset()
            stamps = [datetime.fromtimestamp(each, UTC).astimezone().strftime(spelling) for each in times]
            readings, _ = read("time;t\n" + "".join(f"{each};1\n" for each in stamps[::direction]))
    finally:
        tzset()
    assert [each.time for each in readings] == times


@pytest.mark.parametrize("clock", ["24:30:00", "08:60:00", "08:30:61", "08:3x:00", "08:30:00.x", "8:"])
def test_a_bad_time_of_day_is_refused_on_a_day_that_is_known(read, clock):
    readings, recording = read(f"time,t\n2026-03-14 08:29:00,1\n2026-03-14 08:29:30,1\n2026-03-14 {clock},1")
    assert (len(readings), recording.counts.skipped) == (2, 1)


def test_a_damaged_file_is_read_or_refused_with_a_reason(read):
    rng, outcomes = random.Random(8), set()
    sound = [
        CLEAN,
        CLEAN.replace(",", "  "),
        'time,device,name,value\n12/03/2026 6:30 PM,a,t,"1,5"\n13/03/2026 6:31 PM,b,"t\nx",2\n',
        '{"ts": 1773477000, "a": {"b": [1, null]}}\n{"ts": 1773477060, "device": "x", "c": true}\n',
        '1773477000 home/a {"t": 7}\n1773477060 home/b/t 8\n',
    ]
    for _ in range(1500):
        text = rng.choice(sound)
        for _ in range(rng.randrange(1, 5)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(["", *',;:"\n\t -09{}#５']) + text[at + rng.randrange(8) :]
        try:
            outcomes.add(bool(read(text)[0]))
        except RecordingError as error:
            outcomes.add("refused")
            assert str(error)
    assert outcomes >= {True, "refused"}
