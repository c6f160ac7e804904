"""The page that `--report` writes, and the channels in `status`."""

import json
import math
import os
import random
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from rigs import FakeSerial, Mosquitto, wait_for
from running import Daemon, driftd, serial_source

from agent.pipeline.playback import Playback
from agent.report import page
from agent.report.collector import Collector
from agent.report.content import MOST_PLOTTED
from agent.report.trace import Trace
from agent.settings import files
from drivers.reading import Reading

START = 1_750_000_000


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.paths = [], [], {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        fields = dict(attributes)
        assert not {"src", "href"} & fields.keys() and not any(name.startswith("on") for name in fields)
        if tag == "path" and fields["d"]:
            self.paths.setdefault(fields["class"], []).append(fields["d"])

    def handle_data(self, text):
        self.texts.append(text)


def played(readings):
    events = []
    collector = Collector(events.append)
    playback = Playback(files.load(None), "test", collector)
    playback.play(collector.follow(readings, playback.pipeline))
    return collector.report("test", playback.pipeline), events


def weather(count, step=600, name="temperature", odd=()):
    noise, odd = random.Random(1), dict(odd)
    for row in range(count):
        value = 20 + 3 * math.sin(row * step / 86400 * math.tau) + noise.gauss(0, 0.2)
        yield Reading("shed", {name: odd.get(row, value)}, float(START + row * step))


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "shed.csv"
    rows = (f"{each.time:.0f},{each.values['temperature']:.2f}\n" for each in weather(600))
    path.write_text("time,temperature\n" + "".join(rows))
    return path


@pytest.mark.parametrize("seed", range(5))
def test_thinning_keeps_every_extreme_in_its_place(seed):
    noise, trace = random.Random(seed), Trace()
    points = [(row * 7.0 - 9000, noise.gauss(0, 1)) for row in range(3000)]
    for time, value in points:
        trace.add(time, value, value, 50)
    ranges = trace.ranges(50)
    assert 25 <= len(ranges) <= 50
    for each, end in zip(ranges, [*(each.time for each in ranges[1:]), math.inf], strict=True):
        inside = [value for time, value in points if each.time <= time < end]
        assert (each.low, each.high) == (min(inside), max(inside))


def test_a_clock_that_goes_back_fills_the_same_buckets():
    once, often = Trace(), Trace()
    for trace, passes in ((once, 1), (often, 8)):
        for time in [*map(float, range(400))] * passes:
            trace.add(time, -time, time, 50)
    assert often.ranges(50) == once.ranges(50)


def test_a_spike_sets_the_scale_and_invalid_values_do_not():
    report, events = played(weather(3000, odd={1500: 41.5, 2000: -127.0, 2200: math.nan, 2400: 1e300}))
    shown = Page(page.render(report))
    (plot,) = report.charts["shed", "temperature"].plots
    assert max(each.high for each in plot.values) == 41.5 and "41.5" in shown.texts
    assert min(each.low for each in plot.values) > 15
    assert shown.paths["invalid"][0].count("M") == 3
    assert plot.expected[0].time >= START + 86400 and 15 < plot.expected[0].low < plot.expected[0].high < 25
    assert events and all(event.fields["message"] in shown.texts for event in events)


def test_a_counter_has_its_band_on_a_plot_of_its_rate():
    rows = (Reading("meter", {"kwh": 5000 + row + row % 7 / 10}, START + row * 600.0) for row in range(900))
    totals, rates = played(rows)[0].charts["meter", "kwh"].plots
    assert totals.values[-1].high > 5890 and not totals.expected
    assert 0 < rates.expected[-1].low < 6 < rates.expected[-1].high < 10


def test_names_stay_text():
    name = '"><script>alert(1)</script><img src=x>&amp;'
    shown = Page(page.render(played(weather(400, name=name, odd={300: -127.0}))[0]))
    assert f"shed/{name}" in shown.texts and not {"script", "img"} & {*shown.tags}


@pytest.mark.parametrize("values", [[], [1.0], [2.0] * 5, [math.nan] * 5])
def test_next_to_nothing_still_makes_a_page(values):
    rows = (Reading("a", {"x": value}, float(START + row)) for row, value in enumerate(values))
    assert "readings" in Page(page.render(played(rows)[0])).texts


def test_hundreds_of_channels_are_capped_and_the_troubled_are_kept():
    def rows():
        for row in range(130):
            for device in range(25):
                values = {f"c{n}": 20.0 + (row * 7 + n) % 11 for n in range(10)}
                broken = {"c9": math.nan} if device == 9 and row > 100 else {}
                yield Reading(f"d{device}", values | broken, START + row * 512.0)

    html = page.render(played(rows())[0])
    assert Page(html).tags.count("svg") == MOST_PLOTTED and len(html.encode()) < 2_000_000
    assert "Only 200 channels are plotted" in html and "Plot of d9/c9" in html


def test_replay_prints_the_same_with_a_report(recording, tmp_path):
    plain, reported = driftd("replay", recording), driftd("replay", recording, "--report", tmp_path / "out")
    assert (plain.stdout, plain.stderr) == (reported.stdout, reported.stderr)
    assert {"values", "expected"} <= Page((tmp_path / "out").read_text()).paths.keys()


def test_the_recording_is_never_overwritten(recording, tmp_path):
    before = recording.read_bytes()
    (tmp_path / "soft").symlink_to(recording)
    (tmp_path / "hard").hardlink_to(recording)
    for name in (recording.name, "soft", "hard"):
        assert "overwrite" in driftd("replay", recording, "--report", tmp_path / name, check=False).stderr
    assert recording.read_bytes() == before
    assert "no folder" in driftd("replay", recording, "--report", tmp_path / "a/b", check=False).stderr


def test_a_live_daemon_is_shown_and_drawn(tmp_path):
    with (
        Mosquitto() as broker,
        FakeSerial() as port,
        Daemon(tmp_path / "node", broker.url, serial_source(port)) as daemon,
    ):
        for row in range(30):
            port.write(json.dumps({f"c{n}": 20 + row * 7 % 11 for n in range(20)}).encode() + b"\n")
        port.write(b'{"c3": -127}\n' * 10)
        wait_for(lambda: daemon.status()["open_incidents"])
        table = driftd("status", "-c", daemon.config, "--report", tmp_path / "out").stdout
    assert re.search(r"c3 +measurement +\d+ +[▁-█]{16} +INVALID, warming up 0%", table), table
    shown = Page((tmp_path / "out").read_text())
    assert len(shown.paths["values"]) >= 20 and shown.paths["alert"]


@pytest.mark.slow
def test_a_year_is_under_two_megabytes():
    noise = random.Random(1)
    rows = (
        Reading("shed", {name: noise.gauss(20, 1) for name in "abcde"}, START + row * 300.0)
        for row in range(365 * 288)
    )
    assert len(page.render(played(rows)[0]).encode()) < 2_000_000


# The report runs no scripts, so a page around it does the measuring.
FRAME = """<iframe src="demo.html" style="border:0" width="%d" height="800" onload="
const root = this.contentDocument.documentElement;
const widths = selector => [...root.querySelectorAll(selector)].map(e => e.getBoundingClientRect().width);
document.body.textContent = JSON.stringify({
  overflow: root.scrollWidth - root.clientWidth, plots: widths('svg'), lines: widths('path.values')})
"></iframe>"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
@pytest.mark.parametrize("width", [320, 1200])
def test_the_demo_fits_a_browser(width, tmp_path):
    driftd("demo", "--report", tmp_path / "demo.html")
    (tmp_path / "frame.html").write_text(FRAME % width)
    flags = ["--headless", "--allow-file-access-from-files", "--disable-background-networking", "--dump-dom"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    command = ["chromium", *flags, (tmp_path / "frame.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads("".join(Page(dom).texts))
    assert seen["overflow"] == 0
    assert min(seen["plots"]) > 0.5 * width and min(seen["lines"]) > 0.25 * width
