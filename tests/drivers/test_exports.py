"""Files in the shapes that loggers, dashboards and databases export. All are composed."""

import json
import math
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest
from places import ROOT
from running import driftd

from drivers.recordings.hints import Hints
from drivers.recordings.recording import Recording, RecordingError

EXPORTS = ROOT / "tests/fixtures/exports"
EXPECTED = json.loads((EXPORTS / "expected.json").read_text(encoding="utf-8"))
START = datetime(2025, 3, 4, 22, 0, tzinfo=UTC)


def at(step, minutes=5):
    return START + timedelta(minutes=minutes * step)


def iso(step):
    return f"{at(step):%Y-%m-%dT%H:%M:%SZ}"


class Read:
    def __init__(self, path, **options):
        self.series, self.times = defaultdict(list), []
        with Recording(str(path), Hints(**options)) as recording:
            for reading in recording:
                self.times.append(reading.time)
                for name, value in reading.values.items():
                    self.series[reading.device, name].append(value)
        self.counts = recording.counts
        self.lengths = {"/".join(key): len(values) for key, values in self.series.items()}
        self.channels = {name: values for (_, name), values in self.series.items()}


@pytest.fixture
def read(tmp_path):
    def read(*lines, unreadable=0, **options):
        (tmp_path / "export").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        found = Read(tmp_path / "export", **options)
        assert found.counts.skipped == unreadable, found.counts.first_problem
        return found

    return read


@pytest.mark.parametrize("name", EXPECTED)
def test_an_export_reads_as_expected(name):
    expected, found = EXPECTED[name], Read(EXPORTS / name)
    assert set(found.channels) - set(expected.get("optional_channels", ())) == set(expected["channels"])
    assert len(found.series) == len(found.channels)
    assert not any(math.isnan(value) for values in found.channels.values() for value in values)
    ends = [datetime.fromisoformat(expected[end]).timestamp() for end in ("first", "last")]
    assert [found.times[0], found.times[-1]] == ends
    assert (found.counts.rows, found.counts.skipped) == (expected["rows"], expected["unreadable_rows"])
    assert f"channels: {expected['alerts']} alerts" in driftd("replay", EXPORTS / name).stderr


# Times


@pytest.mark.parametrize(
    "date", ["%d{0}%m{0}%y", "%m{0}%d{0}%y", "%y{0}%m{0}%d", "%d{0}%m{0}%Y", "%m{0}%d{0}%Y"]
)
@pytest.mark.parametrize("mark", "./-")
@pytest.mark.parametrize(("minutes", "rows"), [(5, 30), (30, 3000), (-60, 50), (1440, 6)])
def test_spacing_settles_the_order_of_a_date(read, date, mark, minutes, rows):
    moments = [at(step, minutes) for step in range(rows)]
    found = read("time (UTC),t", *(f"{each:{date.format(mark)} %H:%M},1" for each in moments))
    assert found.times == sorted(each.timestamp() for each in moments)


@pytest.mark.parametrize(
    ("dates", "options"),
    [
        (["03/04/2026 08:00", "03/04/2026 09:00"], "--dates dmy or --dates mdy$"),
        (["22.05.09 08:00", "22.05.09 09:00"], "--dates dmy or --dates ymd$"),
        ([f"01/{month:02}/{year}" for year in (2024, 2025) for month in range(1, 13)], "--dates dmy or"),
    ],
)
def test_an_order_that_nothing_settles_is_asked_for(read, dates, options):
    with pytest.raises(RecordingError, match=f"order of day, month and year in '{dates[0]}'.*{options}"):
        read("time,t", *(f"{date},1" for date in dates))


def test_a_heading_may_spell_out_the_order(read):
    found = read("Time(MM/DD/YYYY h:mm:ss A) UTC,t", "03/04/2025 10:00:00 PM,1", "03/04/2025 10:05:00 PM,1")
    assert found.times[0] == START.timestamp()


@pytest.mark.parametrize(
    ("heading", "hours"),
    [
        ('"Date Time, GMT+02:00"', 2),
        ('"Date Time, GMT -0400"', -4),
        ("Time (UTC-5)", -5),
        ("Time (UTC\u221203:30)", -3.5),
        ("Timestamp (+05:45)", 5.75),
        ("UTCDateTime", 0),
        ("time_utc", 0),
        ("Date-Time (PST)", -8),
        ("Date-Time (CEST)", 2),
        ("Date-Time (AEST/AEDT)", 11),
        ("Timestamp (America/Argentina/Buenos_Aires)", -3),
        ("Time [Etc/GMT+7]", -7),
    ],
)
def test_a_zone_in_the_heading_counts(read, heading, hours):
    rows = (f"{at(step) + timedelta(hours=hours):%Y-%m-%d %H:%M:%S},1" for step in range(50))
    assert read(f"{heading},t", *rows).times == [at(step).timestamp() for step in range(50)]


@pytest.mark.parametrize(
    "lines",
    [
        ["Time Zone:,UTC+01:00", "time,t,h", "2025-03-04 23:00,1,2"],
        ["time,t,h", "UTC+1,°C,%", "2025-03-04 23:00,1,2"],
        ["time (UTC-5),t", "2025-03-04T22:00:00Z,1"],
        ["time (UTC-5),t", f"{START.timestamp():.0f},1"],
        ["created_at,t", "2025-03-04 23:00:00 CET,1"],
        ["datetime,tz_cd,t", "2025-03-04 17:00,EST,1"],
    ],
)
def test_other_places_for_a_zone(read, lines):
    assert read(*lines).times == [START.timestamp()]


def test_a_named_zone_follows_summer_time(read):
    clocks = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    times = read("time (Europe/Berlin),t", *(f"2025-10-26 {clock},1" for clock in clocks)).times
    assert times == [datetime(2025, 10, 25, 23, 30, tzinfo=UTC).timestamp() + 1800 * n for n in range(6)]


def test_an_unknown_zone_is_named(read):
    with pytest.raises(RecordingError, match="Europe/Berlim"):
        read("time (Europe/Berlim),t", "2025-03-04 23:00,1")


@pytest.mark.parametrize("header", ["timestamp,measured,t", "exported,when,t", "start,_time,t"])
def test_a_time_that_never_changes_is_not_the_time(read, header):
    found = read(header, *(f"{iso(900)},{iso(step // 250)},1" for step in range(500)))
    assert (found.times[0], found.times[-1], [*found.channels]) == (
        at(0).timestamp(),
        at(1).timestamp(),
        ["t"],
    )


def test_with_no_other_time_the_rows_have_none(read):
    assert read("time,t", *(f"{iso(0)},{n}" for n in range(20))).times == [None] * 20


def test_a_heading_may_give_the_unit_of_time(read):
    assert read("Time (ms),t", "0,1", "500,1").times == [0, 0.5]


# Series


def in_turn(series, steps):
    return [(step, each) for step in range(steps) for each in series]


def one_after_another(series, steps):
    return [(step, each) for each in series for step in range(steps)]


ORDERS = [in_turn, one_after_another, lambda *given: one_after_another(*given)[::-1]]


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("steps", [20, 1500])
@pytest.mark.parametrize(
    ("header", "row", "paths"),
    [
        ("time,Raum,Etage,variable,value", "{t},{a},{b}f,temp,{v}", "{a}/{b}f/temp"),
        ("time,site,depth,parameter,unit,value", "{t},{a},{b},temp,°C,{v}", "{a}/{b}/temp"),
        ("time,device,bus,name,value", "{t},{a},i2c{b},temp,{v}", "{a}/i2c{b}/temp"),
        ("time,Raum,Etage,temp", "{t},{a},floor{b},{v}", "{a}/floor{b}/temp"),
        ("time,room,probe,temp", "{t},{a},{b},{v}", "{a}/{b}/temp"),
        ("time,id,temp", "{t},{b}{a},{v}", "{b}{a}/temp"),
        ("time,sensor,value,battery", "{t},{a}{b},{v},{v}", "{a}{b}/value {a}{b}/battery"),
        ("name,tags,time,value", 'air,"host={a},port={b}",{ns},{v}', "{a}/{b}/air"),
        ("name,time,host,port,temp", "air,{ns},{a},p{b},{v}", "{a}/p{b}/temp"),
        ("Time,Metric,Value", '{t},"up{{job=""{a}"", n=""{b}""}}",{v}', 'recording/up{{job="{a}", n="{b}"}}'),
        ("Time,__name__,instance,status,Value", "{t},hits,{a},{b}00,{v}", "{a}/{b}00/hits"),
        ("entity_id,state,last_changed,hvac_action", "s.{a}{b},{v},{t},x{v}", "s.{a}{b}/value"),
    ],
)
def test_every_series_is_kept_apart(read, header, row, paths, order, steps):
    series, chance = [{"a": a, "b": b} for a in ("east", "west") for b in (1, 2)], random.Random(1)
    rows = (
        row.format(t=iso(step), ns=f"{at(step).timestamp():.0f}000000000", v=chance.randrange(999), **each)
        for step, each in order(series, steps)
    )
    wanted = paths.split(" ") if "battery" in paths else [paths]
    assert read(header, *rows).lengths == {path.format(**each): steps for each in series for path in wanted}


def test_series_that_never_share_a_time_are_kept_apart(read):
    chance = random.Random(2)
    rows = [f"{iso(step + chance.random())},{chance.choice('aaaaab')},temp,1" for step in range(300)]
    assert set(read("time,Ort,field,value", *rows).lengths) == {"a/temp", "b/temp"}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("heading", ["quality", "QC Flag", "result", "status_code", "Güte"])
@pytest.mark.parametrize("odd", [range(3, 1500, 7), range(1300, 1310)], ids=["often", "late"])
def test_a_flag_does_not_split_a_series(read, order, heading, odd):
    rows = (
        f"{iso(step)},{site},level,{step},{'doubtful' if step in odd and site == 'weir' else 'fine'}"
        for step, site in order(["weir", "mill"], 1500)
    )
    found = read(f"time,site,variable,value,{heading}", *rows)
    assert found.lengths == {"weir/level": 1500, "mill/level": 1500}


def test_an_outcome_among_packed_tags_does_not_split_a_series(read):
    rows = (f'ping,"result={"ok" if n % 9 else "timeout"},url=my\\ nas",{iso(n)},1' for n in range(30))
    assert read("name,tags,time,value", *rows).lengths == {"my nas/ping": 30}


def test_text_in_a_wide_table_names_no_device(read):
    chance = random.Random(3)
    rows = [
        f"{iso(n // 2)},cellar,{chance.choice('NESW')},{chance.choice(['eco', 'hot'])},1" for n in range(400)
    ]
    assert read("time,location,wind,mode,t", *rows).lengths == {"recording/t": 400}


@pytest.mark.parametrize("heading", ["sensor", "room", "living_room", "meter"])
@pytest.mark.parametrize("rows_a_time", [1, 2, 10])
@pytest.mark.parametrize("values", [2, 100, 1000])
def test_a_measurement_names_no_device_even_on_a_coarse_clock(read, heading, rows_a_time, values):
    chance = random.Random(4)
    rows = [
        f"{iso(n // rows_a_time)},{chance.randrange(values)},w{chance.randrange(values)},1"
        for n in range(900)
    ]
    assert read(f"time,{heading},wind,t", *rows).lengths == {f"recording/{heading}": 900, "recording/t": 900}


@pytest.mark.parametrize(("heading", "names"), [("Raum", ["a", "b", "c"]), ("id", ["11", "12", "13"])])
def test_devices_that_take_turns_are_known_by_their_values(read, heading, names):
    chance = random.Random(5)
    rows = [f"{iso(n)},{n % 16},{names[n % 3]},{chance.gauss(5 * (n % 3), 0.3):.1f}" for n in range(300)]
    assert read(f"time,packet_id,{heading},t", *rows).lengths == {f"{name}/t": 100 for name in names}


def test_two_results_of_one_influx_query_are_kept_apart(read):
    rows = [",result,table,_time,_value,_field", *(f",,0,{iso(n)},1,t" for n in range(300)), ""]
    found = read("#default,mean,,,,", *rows, "#default,max,,,,", *rows)
    assert found.lengths == {"mean/t": 300, "max/t": 300}


def test_more_devices_than_the_first_lines_hold(read):
    rows = [f"{iso(step)},r{room},1" for step, room in in_turn(range(400), 4)]
    assert read("time,Raum,t", *rows).lengths == {f"r{room}/t": 4 for room in range(400)}


def test_the_owner_can_name_the_tags(read):
    rows = [f"{iso(n)},a,b,c{n // 10},t,1" for n in range(20)]
    assert read("time,x,y,z,field,value", *rows, device=["x", "y"]).lengths == {"a/b/t": 20}


@pytest.mark.parametrize("annotated", [True, False])
def test_several_influx_tables_in_one_file(read, annotated):
    def table(tags, *series):
        notes = [f"#{name}{',x' * (5 + tags.count(','))}" for name in ("group", "datatype", "default")]
        rows = [
            f",_result,{n},{iso(-9)},{iso(step)},{step},{each}"
            for step, (n, each) in one_after_another([*enumerate(series)], 600)
        ]
        return [*notes * annotated, f",result,table,_start,_time,_value,{tags}", *rows, ""]

    found = read(
        *table("_field,_measurement,host", "t,air,pi", "h,air,pi"),
        *table("_field,_measurement,cpu,host", "idle,cpu,cpu0,pi", "idle,cpu,cpu1,pi"),
        *table("_field,_measurement,zone", "t,soil,bed"),
    )
    paths = ["air/pi/t", "air/pi/h", "cpu/pi/cpu0/idle", "cpu/pi/cpu1/idle", "soil/bed/t"]
    assert found.lengths == dict.fromkeys(paths, 600)


def test_a_later_table_may_have_other_channels(read):
    air = [f"air,{iso(n)},1,2" for n in range(300)]
    soil = [f"soil,{iso(n)},3,4" for n in range(300)]
    found = read("name,time,h,t", *air, "name,time,t,wet", *soil)
    assert {key: set(values) for key, values in found.series.items()} == {
        ("air", "h"): {1},
        ("air", "t"): {2},
        ("soil", "t"): {3},
        ("soil", "wet"): {4},
    }


def test_a_river_service_lists_one_gauge_after_another(read):
    def gauge(site, code):
        rows = [f"USGS\t{site}\t{at(n):%Y-%m-%d %H:%M}\tEST\t{n}\t{'PA'[n % 9 > 0]}" for n in range(40)]
        heading = f"agency_cd\tsite_no\tdatetime\ttz_cd\t{code}\t{code}_cd"
        return [
            "#",
            *["# Provisional, and subject to revision."] * 70,
            heading,
            "5s\t15s\t20d\t6s\t14n\t10s",
            *rows,
        ]

    found = read(*gauge("0123", "1_00060"), *gauge("0456", "2_00060"))
    assert found.lengths == {"0123/1_00060": 40, "0456/2_00060": 40}
    assert found.times[0] == at(60).timestamp()


# Headings and rows


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        (["time,t,t,t_2", f"{iso(0)},1,2,3"], ["t", "t_3", "t_2"]),
        (["time,Temp,Temp,RH", ",in,out,%", f"{iso(0)},1,2,3"], ["Temp in", "Temp out", "RH %"]),
        (
            ["\t\tTemp\tHi\tLow\tWind", "Date\tTime\tOut\tTemp\tTemp\tDir", "3/14/25\t1:30 p\t1\t2\t3\t---"],
            ["Temp Out", "Hi Temp", "Low Temp"],
        ),
        (['{"a.b": 1, "a": {"b": 2}, "c": 3}'], ["a.b", "a.b_2", "c"]),
    ],
)
def test_two_values_never_share_a_name(read, lines, names):
    assert read(*lines).channels == {name: [value] for value, name in enumerate(names, 1)}


@pytest.mark.parametrize(
    ("header", "row", "channels"),
    [
        ("No.,Time,t", "{n},{t},5", ["t"]),
        ("Fridge 2,Time,t,Serial Number", "{n},{t},5,0123", ["t"]),
        ("created_at,entry_id,field1", "{t},{n}00,5", ["field1"]),
        ("Unnamed: 0,time,t", "{n},{t},5", ["t"]),
        (",Unnamed: 0,time,t", "{n},5{n:02},{t},5", ["t"]),
        ("time,Record Number,t", "{t},{n},5", ["t"]),
        ("time,pulses,t", "{t},{n},5", ["pulses", "t"]),
        ("tip_count,time,t", "{n},{t},5", ["tip_count", "t"]),
        ("time,NO,index", "{t},{n}.5,{n}0", ["NO", "index"]),
    ],
)
def test_row_numbers_are_not_channels_but_counters_are(read, header, row, channels):
    assert [*read(header, *(row.format(n=n, t=iso(n)) for n in range(1, 30))).channels] == channels


def test_a_column_that_is_passed_over_can_be_asked_for(read):
    assert [*read("time,RECORD,uptime", f"{iso(0)},1,5", f"{iso(1)},2,6", columns=["record"]).channels] == [
        "RECORD"
    ]


def test_rows_may_stop_short(read):
    rows = [f"{iso(n)},1,2,3"[: None if n == 0 else -2 * (1 + n % 2)] for n in range(9)]
    assert read("time,a,b,c,d", *rows).channels == {"a": [1] * 9, "b": [2] * 5, "c": [3]}


def test_a_row_that_was_cut_is_not_believed(read, tmp_path):
    (tmp_path / "cut").write_text(f"time,a,b\n{iso(0)},21.5,2\n{iso(1)},21.5,2\n{iso(2)},2")
    assert Read(tmp_path / "cut").channels["a"] == [21.5, 21.5]
    assert read("time a b", "1 5 6", "2 6", "3 5 6", unreadable=1).channels["a"] == [5, 5]


def test_a_loggers_preamble_and_repeated_headings_are_no_rows(read):
    top = ["Model:,RC-5", f"Start Time:,{iso(0)}", "Interval:,300", "", "No.,Time,t", ",,°C"]
    rows = [f"{n + 1},{iso(n)},4.5" for n in range(20)]
    assert read(*top, *rows[:10], *top[4:], *rows[10:], "\x1a").lengths == {"recording/t": 20}


@pytest.mark.parametrize(
    "top",
    [
        ["#group,false,true,", "#datatype,dateTime:RFC3339,double,", ",_time,t,"],
        [f"Time,{iso(0)},,", "Time zone,UTC,,", ",time,t,"],
        ["time,t,"],
    ],
)
def test_the_header_is_told_from_the_lines_around_it(read, top):
    assert read(*top, *(f"r{n},{iso(n)},5," for n in range(9))).lengths == {"recording/t": 9}


def test_row_names_need_no_heading_even_if_the_last_column_is_empty(read):
    assert read("time,t,h", *(f"{n},{iso(n)},5,NA" for n in range(9))).lengths == {"recording/t": 9}


def test_a_no_break_space_in_a_name_is_a_space(read):
    assert read("time,device,air\u00a0t", f"{iso(0)},my\u00a0shed,1").lengths == {"my shed/air t": 1}


def test_a_damaged_first_row_is_no_heading(read):
    assert read("1741125600,ERR", "1741125660,5", "1741125720,5").times[0] == 1741125600
    assert read("time,a,b", "2025-03-0,1,2", f"{iso(0)},1,2", f"{iso(1)},1,2", unreadable=1).counts.rows == 2


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["21.5 °C", "-3°C", "21.5"], [21.5, -3, 21.5]),
        (["950 W", "1.001 kW", "0 W", "500 mW", "2 MW"], [950, 1001, 0, 0.5, 2e6]),
        (["20℃", "21℃"], [20, 21]),
        (["1.5 kWh", "980 Wh"], [1.5, 0.98]),
        (["950", "1.02 K", "990", "1.5 Mil"], [950, 1020, 990, 1.5e6]),
        (["950", "1.2k", "2 M"], [950, 1200, 2e6]),
        (["1.02 K", "990"], [1.02, 0.99]),
        (["999 hPa", "100 kPa"], [999, 1000]),
        (["900 ms", "1.5 s", "2 min"], [900, 1500, 120000]),
        (["512 KiB", "1 MiB"], [512, 1024]),
        (["1,5 kW", "900 W"], [1.5, 0.9]),
        (["12 µg/m³", "13µg/m³", "14\x00", "15\x1a\x1a"], [12, 13, 14, 15]),
    ],
)
def test_a_unit_may_follow_the_number(read, cells, values):
    found = read("time;x;y", *(f"{iso(n)};{cell};on" for n, cell in enumerate(cells)))
    assert found.channels["x"] == values


def test_a_unit_that_cannot_be_converted_is_another_channel(read):
    assert read("t", "20 °C", "68 °F", "21 °C").channels == {"t": [20, 21], "t (°F)": [68]}


def test_a_column_of_units_counts_too(read):
    rows = [f"{iso(0)},p,900,W", f"{iso(0)},e,1,kWh", f"{iso(1)},p,1.1,kW", f"{iso(1)},e,2,kWh"]
    assert read("time,name,value,unit", *rows).channels == {"p": [900, 1100], "e": [1, 2]}


# Series under a number


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("steps", [20, 1500])
@pytest.mark.parametrize("heading", ["inverter", "unit", "TagIndex"])
def test_a_number_under_any_heading_parts_series_that_share_times(read, order, steps, heading):
    chance = random.Random(6)
    rows = (f"{iso(step)},{chance.randrange(40)},{tag}" for step, tag in order([10, 20, 50], steps))
    assert read(f"time,t,{heading}", *rows).lengths == {f"{tag}/t": steps for tag in (10, 20, 50)}


def test_numbered_series_may_report_in_any_order(read):
    chance = random.Random(7)
    rows = [f"{iso(n)},{depth},{n}" for n in range(99) for depth in chance.sample([0.5, 1.5, 3.5], 3)]
    assert read("time,depth,t", *rows).lengths == {"0.5/t": 99, "1.5/t": 99, "3.5/t": 99}


def test_numbered_series_that_take_turns_are_known_by_their_values(read):
    rows = [f"{n % 3},{7 * (n % 3) + n % 5 / 10},{at(n).timestamp():.0f}" for n in range(300)]
    assert read("rack,t,clock", *rows).lengths == {f"{rack}/t": 100 for rack in range(3)}


@pytest.mark.parametrize("rows_a_time", [1, 2, 6])
@pytest.mark.parametrize("values", [2, 5, 12])
def test_a_whole_number_that_the_others_follow_is_no_tag(read, rows_a_time, values):
    levels = random.Random(8).choices(range(values), k=600)
    rows = [f"{iso(n // rows_a_time)},{level},{level * 2.5}" for n, level in enumerate(levels)]
    assert read("time,stage,amps", *rows).lengths == {"recording/stage": 600, "recording/amps": 600}


def test_the_seconds_beside_a_coarse_clock_are_no_tag(read):
    rows = [f"{iso(n // 6)},{n % 6 * 10},1" for n in range(300)]
    assert read("time,sec,t", *rows).lengths["recording/t"] == 300


def test_the_blocks_of_influxs_shell_are_kept_apart(read):
    def block(room):
        top = ["name: air", f"tags: host=pi, room={room}", "time                 t", "----                 -"]
        return [*top, *(f"{iso(n)} {n}.5" for n in range(300)), ""]

    assert read(*block("hall"), *block("my den")).lengths == {"air/pi/hall/t": 300, "air/pi/my_den/t": 300}


def test_the_attributes_in_a_history_are_channels(read):
    plain = [f"sensor.h,50,{iso(n)},," for n in range(300)]
    rich = [f"climate.den,heat,{iso(n)},20.5,idle" for n in range(300)]
    found = read("entity_id,state,last_changed,current_temperature,hvac_action", *plain, *rich)
    assert found.lengths == {"sensor.h/value": 300, "climate.den/current_temperature": 300}


# Times in parts, and in other spellings


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("Date,Time", "%F 00:00:00,%T"),
        ("Date,Time", "%-m/%-d/%Y 12:00:00 AM,%H:%M"),
        ("Date,Time", "%FT00:00:00Z,1899-12-31T%TZ"),
        ("Date,Time", "%F,1899-12-30 %T"),
        ("Date,Time", "%F,%H%M"),
        ("Date,Time", "%F,%-H%M"),
        ("Date,Time", "%Y%m%d,%H%M%S"),
        ("Date,Time", "%Y%m%d,%H:%M"),
        ("Date,Hour", "%F,%-H"),
        ("Date,Hour,Minute", "%F,%-H,%-M"),
        ("Date,Time,AM/PM", "%m/%d/%Y,%I:%M:%S,%p"),
        ("Date,Sunrise,Time", "%F,06:%d,%H:%M"),
        ("Datum,Aufgang,Wann", "%F,06:%d,%H:%M"),
        ("Year,Month,Day,Hour,Minute", "%Y,%-m,%-d,%-H,%-M"),
        ("#YY,MM,DD,hh,mm", "%y,%m,%d,%H,%M"),
        ("day,month,year,time", "%d,%m,%Y,%T"),
        ("MESS_DATUM", "%Y%m%d%H"),
        ("from,to", "%Y%m%d%H%M,%Y%m%d%H59"),
        ("Zeit", "%d. Mär %Y %H:%M"),
        ("when", "%F %T IST"),
        ("clock", "%s"),
        ("dt,dt_iso", "%s,%F %T"),
    ],
)
def test_a_time_may_come_in_parts_or_as_digits(read, header, spelling):
    moments = [datetime(2025, 3, 4, 22) + timedelta(hours=n) for n in range(60)]
    found = read(f"{header},t", *(f"{each:{spelling}},1" for each in moments))
    assert (found.times, found.lengths) == ([each.timestamp() for each in moments], {"recording/t": 60})


@pytest.mark.parametrize(
    "cells",
    [
        "2025-03-05 07:00:00 JST",
        "2025-03-04 22:00:00 +0000 UTC",
        "2025-03-05 01:00:00.0 +0300 +03",
        "Tue Mar 04 2025 23:00:00 GMT+0100 (Central European Standard Time)",
        "2025-03-04 10:00:00 p. m. UTC",
        "2025-03-04 24:00 EET",
    ],
)
def test_other_spellings_of_a_moment(read, cells):
    assert read("time,t", f"{cells},1").times == [START.timestamp()]


def test_a_date_may_be_given_only_where_it_changes(read):
    rows = ["2025-03-04,22:00,1", ",23:00,1", "2025-03-05,00:00,1", ",01:00,1"]
    assert read("Date,Time (UTC),t", *rows).times == [at(n, 60).timestamp() for n in range(4)]


@pytest.mark.parametrize(
    ("header", "row"),
    [("wann,t", "2025-03-04 오전 9:{n:02}:00,1"), ("Date,Time,t", "2025-03-{day},0.{n:03},1")],
)
def test_times_that_cannot_be_read_are_refused(read, header, row):
    with pytest.raises(RecordingError, match=r"seems to hold times, but .* cannot be read"):
        read(header, *(row.format(n=n, day=10 + n // 9) for n in range(30)))


def test_large_numbers_that_wander_are_no_time(read):
    chance = random.Random(9)
    assert read("bytes", *(chance.randrange(10**9, 2 * 10**9) for _ in range(50))).times == [None] * 50


def test_a_count_under_the_dates_is_no_time(read):
    assert read("time,t", f"{iso(0)},1", f"{iso(1)},1", "2,", unreadable=1).counts.rows == 2


# What stands around the rows


@pytest.mark.parametrize("heading", ["time", "wann"])
@pytest.mark.parametrize(
    "top",
    [
        ["lat,lon,utc_offset_seconds,timezone", "52.5,13.4,3600,Europe/Berlin", ""],
        ["lat,lon,timezone", "52.5,13.4,Europe/Berlin", ""],
        ["Station,Lat,Time Zone", "12,52.5,1"],
    ],
)
def test_a_table_about_the_table_gives_only_its_zone(read, top, heading):
    found = read(*top, f"{heading},t,h", *(f"{at(n + 12):%FT%H:%M},1,2" for n in range(20)))
    assert (found.times[0], [*found.channels]) == (START.timestamp(), ["t", "h"])


def test_headings_are_joined_until_they_differ(read):
    top = [";101;101;102", ";Yield;Power;Power", "dd.MM.yyyy HH:mm;kWh;kW;kW"]
    found = read(*top, *(f"{at(n):%d.%m.%Y %H:%M};1;2;3" for n in range(9)))
    assert [*found.channels] == ["101 Yield kWh", "101 Power kW", "102 Power kW"]


def test_a_quoted_number_may_end_in_line_breaks(read):
    assert read("time,t,h", *(f'{iso(n)},"{n}\r\n\r\n",' for n in range(9))).channels == {"t": [*range(9)]}


@pytest.mark.parametrize("word", ["#NV", "undefined"])
def test_more_words_for_an_empty_cell(read, word):
    assert read("t,h", "1,1", f"{word},1", "2,1").channels["t"] == [1, 2]


def test_a_state_that_starts_as_off_never_falls_silent(read):
    states = ["Off", "Bulk", "Float", "Float", "Off"]
    assert read("time,x", *(f"{iso(n)},{each}" for n, each in enumerate(states))).channels == {
        "x": [0, 1, 1, 1, 0]
    }
    assert read("time,x", f"{iso(0)},off", f"{iso(1)},on", f"{iso(2)},ERR").channels == {"x": [0, 1]}
