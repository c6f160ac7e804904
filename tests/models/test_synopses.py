import bisect
import gc
import math
import random
import statistics
import tracemalloc
from collections import Counter

import pytest

from models.arrays import integers
from models.chance import Chance
from models.change.adwin import Adwin
from models.change.cumulative import Cusum, PageHinkley
from models.codec import dump, load
from models.size import size_of
from models.synopses.averages import ExponentialAverage, MovingWindow
from models.synopses.count_min import CountMin, text_key
from models.synopses.exponential_histogram import ExponentialHistogram
from models.synopses.line import Line
from models.synopses.moments import Moments
from models.synopses.packed import lane, narrow, set_lane, set_narrow
from models.synopses.quantiles import Quantiles
from models.synopses.reservoir import Reservoir
from models.synopses.summary import Summary
from models.synopses.tilted import DAYS, HOURS, MINUTES, TiltedWindows

DAY = 86400.0
MIDNIGHT = 20_000 * DAY
COMPILED = hasattr(Summary, "__mypyc_attrs__")


def fed(model, values):
    for x in values:
        model.add(x)
    return model


def noise(count, mean=0.0, deviation=1.0):
    chance = random.Random(1)
    return [chance.gauss(mean, deviation) for _ in range(count)]


def assert_moments(moments, values):
    assert (moments.count, moments.low, moments.high) == (len(values), min(values), max(values))
    assert moments.mean == pytest.approx(statistics.fmean(values))
    assert moments.deviation() == pytest.approx(statistics.stdev(values))


def test_chance_follows_its_recurrence_in_unbounded_integers():
    chance = Chance(1)
    state, modulus = chance.state, 2083801278 * 2**32 - 1
    for _ in range(1000):
        state = state * 2083801278 % modulus
        assert chance.bits() == (state ^ state >> 32) % 2**32


def test_chance_is_even_within_a_stream_and_across_seeds():
    chance = Chance(0)
    for draws in (
        [chance.below(10) for _ in range(10_000)],
        [int(chance.uniform() * 10) for _ in range(10_000)],
        [Chance(seed).below(10) for seed in range(10_000)],
        [chance.below(3 << 29) % 3 + 3 * chance.below(3) for _ in range(9000)],  # biased without rejection
    ):
        counts = Counter(draws)
        assert len(counts) == len(draws) / 1000
        assert all(880 < count < 1120 for count in counts.values())


@pytest.mark.parametrize("rate", [0.3, 1.0, 6.0, 8.0, 9.0, 75.5])
def test_poisson_has_the_right_distribution(rate):
    chance = Chance(3)
    counts, gap = Counter(chance.poisson(rate) for _ in range(20_000)), 0.0
    for k in range(150):
        gap += counts[k] / 20_000 - math.exp(k * math.log(rate) - rate - math.lgamma(k + 1))
        assert abs(gap) < 0.012
    assert chance.poisson(0.0) == 0


def test_moments_survive_a_large_offset_and_merge():
    assert fed(Moments(), [1e9 + 4, 1e9 + 7, 1e9 + 13, 1e9 + 16]).variance() == 30
    assert math.isnan(fed(Moments(), [1.0]).deviation())
    values, merged = noise(500, 1013), Moments()
    for part in ([], values[:7], [], values[7:]):
        merged.merge(fed(Moments(), part))
    assert_moments(merged, values)


def test_a_line_is_exact_and_finds_no_correlation_with_a_constant():
    xs = noise(300, 1e6)
    ys = [x * x % 1 - x for x in xs]
    pairs, flat = Line(), Line()
    for x, y in zip(xs, ys, strict=True):
        pairs.add(x, y, math.inf)
        flat.add(x, 0.1, math.inf)
    assert pairs.correlation() == pytest.approx(statistics.correlation(xs, ys))
    assert pairs.xy * 300 / 299 == pytest.approx(statistics.covariance(xs, ys))
    assert (flat.yy, flat.correlation()) == (0, 0)


def test_moving_averages_weigh_as_stated_and_forget_a_spike():
    window = MovingWindow(3)
    assert math.isnan(window.simple_average())
    assert math.isnan(window.weighted_average())
    fed(window, [1.0, 2.0])
    assert (window.simple_average(), window.weighted_average()) == (1.5, 8 / 5)
    fed(window, [1e16, 1.0, 2.0, 3.0])
    assert (window.values(), window.simple_average(), window.weighted_average()) == ([1, 2, 3], 2, 14 / 6)


def test_exponential_average_equals_its_weighted_sums():
    values = noise(40, 20)
    weights = [0.9**39] + [0.1 * 0.9**age for age in range(38, -1, -1)]
    mean, average = statistics.fmean(values, weights), fed(ExponentialAverage(0.1), values)
    assert average.mean == pytest.approx(mean)
    assert average.variance == pytest.approx(statistics.fmean([(x - mean) ** 2 for x in values], weights))


@pytest.mark.parametrize("epsilon", [0.5, 0.1, 0.03])
def test_histogram_is_within_epsilon_on_bursts(epsilon):
    chance, histogram, times, now = random.Random(2), ExponentialHistogram(epsilon, 12), [], 0.0
    assert histogram.relative_error() <= epsilon
    for _ in range(2000):
        now += chance.choices([0, 1, 200], [50, 50, 1])[0]
        times.append(now)
        histogram.add(now)
        window = chance.choice([1, 30, 1000])
        exact = len(times) - bisect.bisect_right(times, now - window)
        fewest, most = histogram.bounds(window, now)
        assert fewest <= exact <= most
        assert abs(histogram.count(window, now) - exact) <= epsilon * exact
    assert histogram.count(1000, now + 1000) == 0


def test_histogram_admits_when_a_window_is_past_its_capacity():
    histogram = ExponentialHistogram(0.1, 4)
    for now in range(500):
        histogram.add(now)
        assert histogram.bounds(histogram.capacity(), now)[1] < math.inf
    fewest, most = histogram.bounds(400, 499)
    assert histogram.count(400, 499) == fewest <= 400
    assert most == math.inf


def test_histogram_keeps_sliding_after_the_clock_steps_back():
    histogram = fed(ExponentialHistogram(), [MIDNIGHT + t for t in range(300)] + list(range(300)))
    assert histogram.count(100, 299) == pytest.approx(100, rel=0.05)


@pytest.mark.parametrize("start", [MIDNIGHT, -DAY])
def test_tilted_periods_are_exact(start):
    readings = [(start + 25.0 * number, x) for number, x in enumerate(noise(9000, 1013))]
    tilted, now = TiltedWindows(), readings[-1][0]
    for wall, x in readings:
        tilted.add(x, wall)
    for level, seconds, filled in ((MINUTES, 60, 60), (HOURS, 3600, 24), (DAYS, DAY, 3)):
        periods = [period for period in tilted.history(level, now) if period[1].count]
        assert len(periods) == filled
        for begins, moments in periods:
            assert_moments(moments, [x for wall, x in readings if begins <= wall < begins + seconds])
    for back, grain in ((1000, 60), (30_000, 3600), (2 * DAY, DAY)):
        begins, moments = tilted.since(now - back, now)
        assert begins == (now - back) // grain * grain
        assert_moments(moments, [x for wall, x in readings if wall >= begins])
    assert tilted.since(-math.inf, now)[1].count == len(readings)


@pytest.mark.parametrize("offset", [0.0, 1e6])
def test_a_day_of_merges_keeps_seven_digits_of_its_range(offset):
    values, tilted = noise(2880, offset), TiltedWindows()
    for number, x in enumerate(values):
        tilted.add(x, MIDNIGHT + 30.0 * number)
    day, allowed = tilted.history(DAYS, MIDNIGHT)[-1][1], 1e-7 * (max(values) - min(values))
    assert day.mean == pytest.approx(statistics.fmean(values), rel=0, abs=allowed)
    assert day.deviation() == pytest.approx(statistics.stdev(values), rel=0, abs=allowed)


@pytest.mark.parametrize("bits", [8, 16, 32])
def test_a_lane_leaves_its_neighbours_alone(bits):
    chance, cells, plain = random.Random(bits), integers(3), [0] * (3 * 64 // bits)
    for _ in range(500):
        index = chance.randrange(len(plain))
        plain[index] = chance.choice([0, 2**bits - 1, 2 ** (bits - 1), chance.getrandbits(bits)])
        set_lane(cells, index, bits, plain[index])
        assert [lane(cells, place, bits) for place in range(len(plain))] == plain


def test_a_narrow_number_keeps_seven_digits_and_saturates():
    cells = integers(1)
    assert math.isnan(narrow(cells, 1))
    for x in [0.0, math.nan, *(x * 10.0**power for x in noise(8) for power in range(-35, 36))]:
        set_narrow(cells, 1, x)
        assert narrow(cells, 1) == pytest.approx(x, rel=5e-8, abs=0, nan_ok=True)
    set_narrow(cells, 0, -math.inf)
    set_narrow(cells, 1, 5e-324)
    assert -math.inf < narrow(cells, 0) < -1e38 and narrow(cells, 1) == 0


@pytest.mark.parametrize("wrong", [0.0, MIDNIGHT + 9000 * DAY])
def test_a_spell_of_wrong_time_costs_at_most_the_slots_it_touches(wrong):
    tilted = TiltedWindows()
    for hour in range(24):
        tilted.add(1.0, MIDNIGHT + hour * 3600)
        if hour == 20:
            tilted.add(99.0, wrong)
    hours = [moments for _, moments in tilted.history(HOURS, MIDNIGHT + DAY - 1)]
    assert [moments.mean for moments in hours if moments.count] == [1.0] * 23


def test_nothing_stale_shows_after_a_gap():
    tilted = TiltedWindows()
    for minute in range(100):
        tilted.add(1.0, MIDNIGHT + minute * 60)
    later = MIDNIGHT + 31 * DAY
    assert tilted.since(-math.inf, later)[1].count == 0
    tilted.add(5.0, later)
    tilted.add(7.0, later + 60)
    for level in (MINUTES, HOURS, DAYS):
        assert sum(moments.count for _, moments in tilted.history(level, later + 60)) == 2


def test_every_position_is_as_likely_to_be_sampled():
    counts = Counter(
        x for seed in range(2000) for x in fed(Reservoir(5, seed), map(float, range(25))).sample()
    )
    assert all(340 < counts[position] < 460 for position in range(25))
    assert fed(Reservoir(5), [1.0, 2.0]).sample() == [1, 2]


def test_a_sample_is_within_its_rank_error():
    reservoir = fed(Reservoir(), [number / 20_000 for number in range(20_000)])
    worst = max(abs(x - rank / 256) for rank, x in enumerate(sorted(reservoir.sample())))
    assert worst < reservoir.rank_error() < 0.09


STREAMS = {
    "pressure": noise(4000, 1013, 5),
    "tiny": noise(4000, 0, 1e-9),
    "heavy tail": [math.exp(x) for x in noise(4000, 0, 3)],
    "ramp": [float(-number) for number in range(4000)],
    "idle plug": [0.0] * 3000 + noise(1000, 2000, 50),
    "extremes": [0.0] * 200 + [5e-324, 1e100, -1e100, *noise(100)],
    "few": noise(9),
}


@pytest.mark.parametrize("name", STREAMS)
def test_quantiles_are_within_their_bounds(name):
    sketch, ordered = fed(Quantiles(64), STREAMS[name]), sorted(STREAMS[name])
    for share in [percent / 100 for percent in range(101)]:
        exact = ordered[math.floor(share * (len(ordered) - 1))]
        lowest, highest = sketch.bounds(share)
        rounding = abs(exact) * 1e-12
        assert lowest - rounding <= exact <= highest + rounding
        if error := sketch.relative_error():
            allowed = error * (abs(exact - sketch.centre) + sketch.unit)
            assert abs(sketch.quantile(share) - exact) <= allowed + rounding
        else:
            assert sketch.quantile(share) == exact


def test_neither_an_offset_nor_a_bad_first_value_spoils_quantiles():
    values = [0.0, *STREAMS["pressure"]]
    assert fed(Quantiles(64), values).quantile(0.9) == pytest.approx(sorted(values)[3600], abs=0.7)
    assert math.isnan(Quantiles().quantile(0.5))


def test_count_min_keeps_its_bound_through_deletes():
    chance, sketch = random.Random(4), CountMin(0.01, 0.01)
    assert (sketch.width, sketch.depth) == (272, 5)
    keys = [text_key(f"é\ud800{int(chance.paretovariate(0.3))}") for _ in range(4000)]
    fed(sketch, keys)
    for key in keys[:1500]:
        sketch.remove(key)
    exact = Counter(keys[1500:])
    excess = [sketch.count(key) - count for key, count in exact.items()]
    assert min(excess) >= 0
    assert sum(extra > sketch.error() for extra in excess) <= 0.01 * len(excess)
    for key, count in exact.items():
        sketch.remove(key, count)
    for change, amount in ((sketch.remove, 1), (sketch.remove, -1), (sketch.add, -1), (sketch.add, 2**70)):
        with pytest.raises(ValueError, match="cannot"):
            change(text_key("absent"), amount)
    assert dump(sketch) == dump(CountMin(0.01, 0.01))


def test_a_summary_feeds_every_part():
    summary, values = Summary(), noise(1000, 20)
    for second, x in enumerate(values):
        summary.add(x, MIDNIGHT + second)
    now = MIDNIGHT + 999
    assert_moments(summary.moments, values)
    assert_moments(summary.tilted.since(MIDNIGHT, now)[1], values)
    assert summary.recent.values() == values[-16:]
    assert summary.smoothed.mean == fed(ExponentialAverage(0.1), values).mean
    assert summary.arrivals.count(600, now) == pytest.approx(600, rel=0.1)
    assert len(set(summary.reservoir.sample()) & set(values)) == 32
    assert summary.quantiles.quantile(0.5) == pytest.approx(statistics.median(values), abs=0.05)
    assert size_of(summary) <= (7 if COMPILED else 11) * 1024


@pytest.mark.parametrize(
    "part", ["moments", "smoothed", "tilted", "arrivals", "reservoir", "quantiles", "recent"]
)
def test_a_summary_answers_the_same_however_often_it_is_asked(part):
    asked, left = Summary(), Summary()
    for row in ROWS[:203]:
        asked.add(*row)
        left.add(*row)
        assert asked.moments.high >= row[0]
    assert dump(getattr(left, part)) == dump(getattr(asked, part))


@pytest.mark.parametrize(
    "call",
    [
        lambda: MovingWindow(0),
        lambda: ExponentialAverage(math.nan),
        lambda: ExponentialHistogram(0.0),
        lambda: Reservoir(2**40),
        lambda: Quantiles().quantile(1.5),
        lambda: CountMin(1e-6, 1e-6),
        lambda: TiltedWindows().add(1.0, 1e18),
        lambda: Adwin(0.0),
        lambda: PageHinkley(-1.0),
        lambda: Chance(0).below(0),
        lambda: Chance(0).poisson(math.nan),
    ],
)
def test_impossible_arguments_are_refused(call):
    with pytest.raises(ValueError, match="must be from"):
        call()


# Each model's method, and how many of a value and a time it takes.
NUMERIC = {
    **dict.fromkeys([Moments, MovingWindow, ExponentialAverage, ExponentialHistogram], ("add", 1)),
    **dict.fromkeys([Reservoir, Quantiles], ("add", 1)),
    **dict.fromkeys([TiltedWindows, Summary], ("add", 2)),
    **dict.fromkeys([Adwin, PageHinkley, Cusum], ("update", 1)),
}
ROWS = [(x + number // 1200, MIDNIGHT + 7.0 * number) for number, x in enumerate(noise(1600, 0, 0.1))]


def play(model, rows):
    if isinstance(model, CountMin):
        return [model.add(text_key(str(x))) for x, _ in rows]
    method, arguments = NUMERIC[type(model)]
    return [getattr(model, method)(*row[:arguments]) for row in rows]


@pytest.mark.parametrize("kind", NUMERIC)
@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, 1e308])
def test_a_refused_value_leaves_no_trace(kind, bad):
    model = kind()
    for rows in ([], ROWS[:700]):
        play(model, rows)
        before = dump(model)
        for row in [(bad, MIDNIGHT + DAY), (1.0, bad)][: NUMERIC[kind][1]]:
            with pytest.raises(ValueError):
                play(model, [row])
        assert dump(model) == before


@pytest.mark.parametrize("kind", [*NUMERIC, CountMin])
@pytest.mark.parametrize("pause", [0, 13, 1100])
def test_a_restored_model_continues_identically(kind, pause):
    model = kind()
    play(model, ROWS[:pause])
    restored = load(dump(model))
    assert play(restored, ROWS[pause:]) == play(model, ROWS[pause:])
    assert dump(restored) == dump(model)


@pytest.mark.parametrize("kind", [*NUMERIC, CountMin])
def test_size_is_constant_and_true(kind):
    for _ in range(50):  # Python settles the layout of an uncompiled class over its first instances
        model = kind()
    born = size_of(model)
    play(model, ROWS)
    assert size_of(model) == pytest.approx(born, abs=0 if COMPILED else 32)  # an int outgrows the shared ones

    models = [None] * 20
    tracemalloc.start()
    try:
        gc.collect()
        before = tracemalloc.get_traced_memory()[0]
        for place in range(len(models)):
            models[place] = kind()
            play(models[place], ROWS[:200])
        reported = sum(size_of(model) for model in models)
        gc.collect()
        traced = tracemalloc.get_traced_memory()[0] - before
    finally:
        tracemalloc.stop()
    # Uncompiled attributes may share a constant such as 0.0, which size_of counts once for each.
    assert 0.85 * traced <= reported <= (1.15 if COMPILED else 1.35) * traced
