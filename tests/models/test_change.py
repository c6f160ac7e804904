import math
import random
import statistics

import pytest

from models.change import kinds
from models.change.adwin import Adwin
from models.change.cumulative import Cusum, PageHinkley
from models.change.detector import DRIFT, STABLE, WARNING
from models.change.error_rate import Ddm, Eddm
from models.change.hddm import HddmA, HddmW
from models.codec import dump, load

DETECTORS = [Adwin, lambda: Adwin(0.01, 15, 1), PageHinkley, Cusum]


def errors(rate, count, seed=1):
    chance = random.Random(seed)
    return [float(chance.random() < rate) for _ in range(count)]


def drifts(detector, values):
    return [number for number, x in enumerate(values, 1) if detector.update(x) == DRIFT]


@pytest.mark.parametrize("make", DETECTORS)
@pytest.mark.parametrize(("before", "after"), [(0.1, 0.6), (0.6, 0.1)])
def test_a_step_is_found_with_its_direction_and_new_mean(make, before, after):
    detector = make()
    assert detector.estimate() == 0
    assert drifts(detector, errors(before, 2000)) == []
    assert any(detector.update(x) == DRIFT for x in errors(after, 200, seed=2))
    assert detector.rose == (after > before)
    drifts(detector, errors(after, 1000, seed=3))
    assert detector.estimate() == pytest.approx(after, abs=0.06)


@pytest.mark.parametrize("make", DETECTORS)
@pytest.mark.parametrize("level", [0.0, 0.1, 1.0, 1013.25])
def test_a_constant_is_no_change(make, level):
    detector = make()
    assert drifts(detector, [level] * 3000) == []
    assert detector.estimate() == pytest.approx(level)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Adwin(0.1, 5, 4),
        lambda: PageHinkley(0.1, 5, 7),
        lambda: Cusum(0.1, 5, 7, 0.5),
        Cusum,
        lambda: Ddm(7, 1.2, 1.95),
        lambda: Eddm(9, 0.9, 0.8),
        lambda: HddmA(0.01, 0.1),
        lambda: HddmW(0.01, 0.1, 0.1),
    ],
)
def test_fresh_keeps_the_settings_and_nothing_else(make):
    used = make()
    assert drifts(used, ([0.0] * 54 + [1.0]) * 20 + [1.0] * 400)
    assert dump(used.fresh()) == dump(make())


@pytest.mark.parametrize("grain", [1, 3, 8])
@pytest.mark.parametrize("rows", [3, 12])
def test_adwin_holds_the_exact_moments_of_its_window(grain, rows):
    chance, adwin, seen = random.Random(grain), Adwin(0.002, rows, grain), []
    for number in range(3000):
        seen.append(chance.random() / 3 + number // 700 % 2 / 2)
        adwin.update(seen[-1])
        if number % 97 == 96:
            window = seen[-int(adwin.width()) :]
            closed = window[: int(adwin.count)]
            assert len(window) < 5 * grain * 2**rows
            assert adwin.estimate() == pytest.approx(statistics.fmean(window))
            assert adwin.squares == pytest.approx(statistics.pvariance(closed) * len(closed))


def test_adwin_grows_while_stable_and_keeps_the_new_part_after_a_step():
    adwin = Adwin()
    assert drifts(adwin, errors(0.2, 20_000)) == []
    assert adwin.width() == 20_000
    assert drifts(adwin, errors(0.8, 1000))[0] <= 64
    assert 700 < adwin.width() < 1300


def test_adwin_forgets_past_its_last_row_without_a_signal():
    adwin = Adwin(0.002, 3)
    assert drifts(adwin, errors(0.2, 5000)) == []
    assert 200 < adwin.width() < 288


@pytest.mark.parametrize("seed", range(4))
def test_adwin_signals_when_the_published_rule_over_every_split_does(seed):
    values = errors(0.2, 1024, seed) + errors(0.5, 600, seed + 10)

    def has_cut(window):
        n, variance, total = len(window), statistics.pvariance(window), sum(window)
        log, older = math.log(2 * math.log(n) / 0.002), sum(window[:6])
        for split in range(7, n - 6):
            older += window[split - 1]
            r = 1 / (split - 4) + 1 / (n - split - 4)
            limit = math.sqrt(2 * r * variance * log) + 2 / 3 * r * log
            if abs(older / split - (total - older) / (n - split)) > limit:
                return True
        return False

    exact = next(end for end in range(32, len(values), 32) if has_cut(values[:end]))
    for grain in (1, 8):
        assert exact <= drifts(Adwin(0.002, 12, grain), values)[0] <= exact + 64


def test_page_hinkley_takes_as_long_after_any_stable_run():
    for stable in (2000, 20_000):
        detector = PageHinkley()
        drifts(detector, [0.0] * stable)
        assert 50 < next(n for n in range(1, 99) if detector.update(1.0) == DRIFT) <= 52
        assert detector.estimate() == 1


def test_cusum_signals_a_constant_off_its_target_where_page_hinkley_does_not():
    assert drifts(Cusum(0.005, target=0.0), [1.0] * 110) == [51, 102]
    assert drifts(PageHinkley(), [1.0] * 110) == []


def test_cusum_banks_no_credit_while_on_target():
    assert drifts(Cusum(0.005, target=0.0), [0.0] * 10_000 + [-1.0] * 60) == [10_051]


@pytest.mark.parametrize("name", kinds.DETECTORS)
def test_every_error_detector_finds_a_rise_also_after_a_restore(name):
    detector = kinds.make_detector(name)
    assert detector.estimate() == 0
    assert drifts(detector, ([0.0] * 9 + [1.0]) * 100) == []
    assert detector.estimate() == pytest.approx(0.1, abs=0.03)
    with pytest.raises(ValueError, match="nan"):
        detector.update(math.nan)
    restored = load(dump(detector))
    assert any(detector.update(x) == DRIFT for x in errors(0.8, 500))
    assert detector.rose
    assert detector.estimate() > (0.1 if name == "adwin" else 0.5)
    assert any(restored.update(x) == DRIFT for x in errors(0.8, 500))
    assert dump(restored) == dump(detector)


@pytest.mark.parametrize("name", kinds.DETECTORS)
@pytest.mark.parametrize("level", [0.0, 1.0])
def test_never_or_always_erring_is_no_change(name, level):
    assert drifts(kinds.make_detector(name), [level] * 2000) == []


def test_an_unknown_detector_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="choose from adwin, ddm"):
        kinds.make_detector("psychic")


def test_ddm_warns_first_and_is_slower_after_a_longer_calm():
    delays = []
    for calm in (100, 1000):
        detector = Ddm()
        drifts(detector, ([0.0] * 9 + [1.0]) * calm)
        states = [detector.update(x) for x in [0.0, 1.0] * 300]
        delays.append(states.index(DRIFT))
        assert states[delays[-1] - 1] == WARNING
    assert delays[1] > 2 * delays[0]


def test_eddm_judges_the_gaps_and_only_at_errors():
    detector = Eddm()
    values = ([0.0] * 19 + [1.0]) * 50 + [0.0, 1.0] * 100
    states = [detector.update(x) for x in values]
    assert states.index(DRIFT) + 1 == 1124
    assert set(states[:1123]) == {STABLE, WARNING}
    assert all(states[n] == states[n - 1] for n in range(1, 1123) if not values[n])


@pytest.mark.parametrize("calm", [1000, 10_000])
@pytest.mark.parametrize(("make", "delay"), [(Ddm, 1), (HddmA, 4), (HddmW, 11)])
def test_how_many_errors_in_a_row_end_a_perfect_run(make, delay, calm):
    assert drifts(make(), [0.0] * calm + [1.0] * 20) == [calm + delay]


def test_hddm_a_restarts_silently_after_a_fall():
    detector = HddmA()
    assert drifts(detector, [1.0, 0.0] * 500 + [0.0] * 200) == []
    assert detector.estimate() == 0
