"""The policy alone: a script says which conditions hold, and no detector takes part."""

import json
import math

import pytest
from event_schema import checked
from sensors import MINUTE
from simulated import DAY, HOUR, START

from agent.base.clock import Clock
from agent.base.unsaved import Unsaved
from agent.incidents.incidents import Incidents
from agent.incidents.mutes import Mutes
from agent.incidents.policy import Policy
from agent.incidents.subject import CHANNEL, DEVICE, SOURCE, Place, Subject
from models.signals.condition import ASTRAY, BROKEN, HIGH, LOW, SOUND, UNUSUAL, Condition
from models.signals.device_catalogue import KINDS

PROBE = Place("freezer", "temperature", CHANNEL)
BROKER = Place("mqtt", None, SOURCE)


def alert(kind, **fields):
    return {"kind": kind, "alert": True} | fields


def notice(kind, **fields):
    return {"kind": kind, "alert": False} | fields


class Script(Subject):
    """A subject with a policy of its own. Each condition lasts from when it was first said."""

    def __init__(self, place=PROBE):
        self.clock, self.unsaved = Clock(0.0, START), Unsaved()
        super().__init__(place, lambda: self.clock.elapsed, self._conditions)
        self.incidents = Incidents("pi", "00000000", self.clock, self.unsaved)
        self.mutes = Mutes(self.unsaved.notes, self.clock)
        self.policy = Policy(self.incidents, self.mutes, self.clock)
        self.disabled, self.excused, self.accepted = set(), set(), []
        self.birth, self.doubt, self.effect = -math.inf, SOUND, "It is normal now."
        self.again_at = math.inf
        self._said, self._onsets = (), {}

    def say(self, *conditions, ending=""):
        """A reading comes, and these are true."""
        kinds = [each["kind"] for each in conditions]
        self._said, self._onsets = conditions, {kind: self._onsets.get(kind, self.now()) for kind in kinds}
        self.policy.review(self, None, True, ending)
        self._said = [each for each in self._said if not each.get("once")]
        return self

    def wait(self, seconds):
        """No reading comes, and the policy is called only when it has asked to be."""
        end = self.now() + seconds
        while (due := self.policy.due) <= end:
            self.clock.set(due, START + due)
            self.policy.sweep()
        self.clock.set(end, START + end)
        return self

    def hold(self, seconds, *conditions, every=MINUTE):
        for _ in range(round(seconds / every)):
            self.say(*conditions).wait(every)
        return self

    def mute(self, seconds, target="freezer"):
        self.mutes.replace([*self.mutes.all(), {"target": target, "until": self.clock.wall + seconds}])
        return self

    def news(self):
        """Since the last call: the kind of each raise, or the kind and the cause of each clear."""
        events = [checked(json.loads(event.to_json())) for event in self.incidents.events]
        self.incidents.events.clear()
        return [
            f"{e['kind']} {e['evidence']['cause']}" if e["state"] == "cleared" else e["kind"] for e in events
        ]

    def _conditions(self):
        found = []
        for fields in self._said:
            # Any cause will do whose sentence needs no evidence.
            condition = Condition("", "recovered", False, self.now() - self._onsets[fields["kind"]])
            for name, value in fields.items():
                setattr(condition, name, value)
            found.append(condition)
        return found

    def born(self):
        return self.birth

    def is_disabled(self, kind, channels=()):
        return kind in self.disabled

    def excuses(self, condition):
        return condition.kind in self.excused

    def accept(self, condition, by_owner):
        if self.effect:
            self.accepted.append((condition.kind, by_owner))
            self._said = [each for each in self._said if each["kind"] != condition.kind]
        return self.effect

    def heed(self, conditions, doubt, again_at):
        self.doubt, self.again_at = doubt, again_at


@pytest.fixture
def probe():
    return Script()


# Raising and clearing


def test_a_notice_that_becomes_an_alert_keeps_its_id_and_clears_on_both_topics(probe):
    probe.hold(HOUR, notice("noisy")).hold(HOUR, alert("noisy")).hold(HOUR, notice("noisy")).say()
    events = probe.incidents.events
    assert [(e.fields["state"], e.fields["severity"], e.branches) for e in events] == [
        ("raised", "info", ("notices",)),
        ("raised", "warning", ("alerts",)),
        ("cleared", "warning", ("notices", "alerts")),
    ]
    assert {event.fields["incident"] for event in events} == {events[0].fields["id"]}
    assert len({event.fields["id"] for event in events}) == 3


def test_an_incident_dates_from_the_onset_of_its_condition(probe):
    probe.hold(HOUR, alert("stuck", strength=0.5))
    assert probe.news() == []
    [event] = probe.say(alert("stuck")).incidents.events
    assert (event.fields["since"][11:16], event.fields["time"][11:16]) == ("00:00", "01:00")


def test_the_gravest_of_several_conditions_of_one_kind_speaks_for_them(probe):
    [event] = probe.say(notice("shift", strength=9), alert("shift", value=7.0)).incidents.events
    assert (event.fields["severity"], event.fields["value"]) == ("warning", 7)


def test_each_side_is_an_incident_of_its_own(probe):
    probe.say(alert("limit", aspect=HIGH)).say(alert("limit", aspect=LOW))
    assert probe.news() == ["limit", "limit"]
    probe.hold(HOUR, alert("limit", aspect=LOW))
    assert [each.aspect for each in probe.incidents] == [LOW]


def test_a_clear_does_not_say_that_all_is_well_while_something_else_is_wrong(probe):
    probe.say(alert("noisy"), alert("calibration")).say(alert("calibration")).say()
    first, last = (event.fields["message"] for event in probe.incidents.events[2:])
    assert "something else is still wrong" in first
    assert "back to normal" in last


@pytest.mark.parametrize(
    ("kind", "hours"), [("predicted", 1), ("shift", 3), ("extreme", 3), ("stuck", 24), ("clipped", 24)]
)
def test_a_condition_that_has_only_weakened_clears_after_its_kinds_wait(probe, kind, hours):
    assert probe.say(alert(kind)).say(alert(kind, strength=0.9)).wait(hours * HOUR - 1).news() == [kind]
    assert probe.wait(1).news() == [f"{kind} recovered"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_clears_within_ten_readings_without_it(probe, kind):
    assert probe.say(alert(kind)).incidents.open
    assert not probe.hold(10, every=1).incidents.open


def test_only_readings_count_as_calm_readings(probe):
    probe.say(alert("limit")).say()
    for _ in range(5):
        probe.policy.sweep(True)
    assert probe.say().news() == ["limit"]
    assert probe.say().news() == ["limit recovered"]


def test_what_can_no_longer_be_judged_is_not_called_recovered(probe):
    assert probe.say(alert("stuck")).say(ending="reset").news() == ["stuck", "stuck reset"]


def test_what_had_already_ended_is_still_called_recovered_after_a_reload(probe):
    probe.say(alert("limit")).say().say(ending="unwatched").wait(HOUR)
    assert probe.news() == ["limit", "limit recovered"]


def test_reviewing_again_does_nothing(probe):
    steps = [
        [notice("shift")],
        [alert("shift"), alert("limit")],
        [alert("limit", strength=3), alert("noisy", turn=1)],
        [],
        [alert("limit")],
    ]
    for conditions in steps:
        probe.wait(HOUR).say(*conditions)
        before = probe.incidents.seq, [each.to_json() for each in probe.incidents]
        probe.incidents.changed.clear()
        probe.policy.review(probe)
        probe.policy.sweep(True)
        assert (probe.incidents.seq, [each.to_json() for each in probe.incidents]) == before
        assert not probe.incidents.changed


def test_with_nothing_open_the_policy_asks_for_no_more_turns(probe):
    assert probe.say(alert("limit")).say().wait(HOUR).policy.due == math.inf


# Disabling


def test_a_disabled_kind_clears_and_is_raised_anew_when_it_is_enabled(probe):
    both = alert("stuck"), alert("calibration")
    assert sorted(probe.say(*both).news()) == ["calibration", "stuck"]
    ids = {each.kind: each.id for each in probe.incidents}
    probe.disabled = {"stuck"}
    assert probe.hold(HOUR, *both).news() == ["stuck unwatched"]
    probe.disabled = set()
    assert probe.say(*both).news() == ["stuck"]
    assert [each.kind for each in probe.incidents if each.id != ids[each.kind]] == ["stuck"]


@pytest.mark.parametrize(
    ("disabled", "told"), [(set(), ["shift"]), ({"shift"}, ["extreme"]), ({"shift", "extreme"}, [])]
)
def test_a_condition_with_two_names_goes_by_the_first_that_is_enabled(probe, disabled, told):
    probe.disabled = disabled
    assert probe.say(alert("shift", other_kind="extreme")).news() == told


def test_an_incident_keeps_the_name_that_it_was_raised_by(probe):
    probe.say(alert("shift", other_kind="extreme")).hold(6 * HOUR, alert("extreme", other_kind="shift"))
    assert probe.news() == ["shift"]


def test_a_disabled_kind_explains_nothing(probe):
    probe.disabled = {"limit"}
    assert probe.say(alert("limit"), alert("shift")).news() == ["shift"]


# Telling again


def test_a_new_name_is_told_at_once_and_one_that_was_told_is_not():
    broker = Script(BROKER)
    for names, told in [("ab", 1), ("a", 0), ("ab", 0), ("ac", 1), ("abc", 0)]:
        assert broker.say(alert("link", names=tuple(names))).news() == ["link"] * told


def test_turns_are_told_ever_less_often_and_promptly_again_after_a_quiet_day(probe):
    minutes = [
        n for n in range(32 * 60) if probe.wait(MINUTE).say(alert("invalid", turn=n, since_turn=0.0)).news()
    ]
    assert minutes == [0, 10, 70, 430, 1150, 1870]
    probe.wait(2 * DAY).news()
    assert probe.say(alert("invalid", turn=5000, since_turn=0.0)).news() == ["invalid"]
    assert probe.say(alert("invalid", turn=5001, since_turn=0.0)).wait(10 * MINUTE).news() == ["invalid"]


def test_a_turn_is_told_though_the_detector_has_begun_to_count_again(probe):
    probe.say(alert("shift", turn=5)).hold(HOUR, alert("shift", turn=0)).news()
    assert probe.say(alert("shift", turn=1)).news() == ["shift"]


@pytest.mark.parametrize(("kind", "wait"), [("limit", 10 * MINUTE), ("shift", 12 * HOUR)])
def test_an_alert_is_told_again_each_time_that_it_has_doubled(probe, kind, wait):
    assert probe.say(alert(kind, strength=3)).say(alert(kind, strength=5.9)).wait(DAY).news() == [kind]
    assert probe.say(alert(kind, strength=6)).news() == [kind]
    assert probe.say(alert(kind, strength=12)).wait(wait - 1).news() == []
    assert probe.wait(1).news() == [kind]


@pytest.mark.parametrize(("mild_for", "told"), [(HOUR, []), (10 * DAY, ["limit"])])
def test_an_alert_that_has_long_been_mild_can_double_from_there(probe, mild_for, told):
    probe.say(alert("limit", strength=8)).hold(mild_for, alert("limit"), every=HOUR).news()
    assert probe.say(alert("limit", strength=4)).news() == told


def test_a_notice_that_grows_is_not_told_again(probe):
    probe.say(notice("level")).wait(DAY).say(notice("level", strength=9, turn=3))
    assert probe.news() == ["level"]


# Flapping


def flap(probe, times):
    for _ in range(times):
        probe.hold(5 * MINUTE, alert("limit")).hold(25 * MINUTE)
    return probe


def test_a_condition_that_flaps_stays_open_and_clears_an_hour_after_its_last_spell(probe):
    assert flap(probe, 24).news() == ["limit", "limit recovered", "limit"]
    assert probe.hold(30 * MINUTE).news() == []
    assert probe.hold(10 * MINUTE).news() == ["limit recovered"]


def test_however_often_it_has_come_back_it_clears_within_a_day(probe):
    hours = []
    for _ in range(6):
        probe.say(alert("stuck")).wait(MINUTE).say()
        hours.append(0)
        while probe.incidents.open:
            hours[-1] += 1
            probe.wait(HOUR)
    assert hours == [0, 1, 4, 16, 24, 24]


@pytest.mark.parametrize("tidied", [False, True])
def test_a_return_is_flapping_only_within_a_day(probe, tidied):
    for away, clears_at_once in [(0, True), (25 * HOUR, True), (23 * HOUR, False)]:
        probe.wait(away)
        if tidied:
            probe.policy.tidy()
        assert (not probe.say(alert("stuck")).say().incidents.open) == clears_at_once


def test_a_spell_far_longer_than_its_habit_is_told_and_its_end_is_news_within_the_hour(probe):
    for _ in range(4):
        flap(probe, 1).wait(5 * HOUR)
    probe.news()
    assert probe.hold(8 * MINUTE, alert("limit")).news() == []
    assert probe.hold(3 * HOUR, alert("limit")).news() == ["limit"]
    assert probe.hold(HOUR + 5 * MINUTE).news() == ["limit recovered"]


def test_a_long_fault_does_not_become_the_habit_that_excuses_the_next(probe):
    flap(probe, 2).hold(10 * HOUR, alert("limit")).hold(30 * MINUTE).news()
    assert probe.hold(HOUR + MINUTE, alert("limit")).news() == ["limit"]


def test_a_habit_of_long_spells_is_forgotten_over_weeks_of_short_ones(probe):
    probe.hold(30 * MINUTE, alert("limit")).hold(30 * MINUTE)
    for _ in range(12 * 24):
        probe.hold(MINUTE, alert("limit")).say().wait(59 * MINUTE)
    probe.news()
    assert probe.hold(10 * MINUTE, alert("limit")).news() == ["limit"]


def test_a_return_after_a_calm_is_saved_at_once_though_it_is_not_told(probe):
    flap(probe, 2).news()
    probe.incidents.changed.clear()
    probe.unsaved.devices.clear()
    assert probe.say(alert("limit")).news() == []
    assert (probe.incidents.changed, probe.unsaved.devices) == (set(probe.incidents.open), {"freezer"})


# Precedence


@pytest.mark.parametrize(
    ("cause", "sign"),
    [("limit", "shift"), ("limit", "extreme"), ("stuck", "shift"), ("extreme", "shift")],
)
def test_one_cause_gives_one_alert(probe, cause, sign):
    assert probe.hold(HOUR, alert(sign), alert(cause)).news() == [cause]


def test_a_standing_alert_does_not_explain_a_fault_that_began_after_it_was_told(probe):
    probe.hold(HOUR, alert("limit")).say(alert("limit"), alert("shift"))
    assert probe.news() == ["limit", "shift"]


def test_a_sign_that_outlasts_its_cause_by_hours_is_told(probe):
    probe.hold(HOUR, alert("limit"), alert("shift")).hold(2 * HOUR, alert("shift"))
    assert probe.news() == ["limit", "limit recovered"]
    assert probe.wait(HOUR).news() == ["shift"]


def test_noise_that_outlasts_the_disturbance_of_a_step_is_told(probe):
    assert probe.say(alert("shift")).say(alert("shift"), alert("noisy")).wait(11 * HOUR).news() == ["shift"]
    assert probe.wait(HOUR).news() == ["noisy"]


def test_an_alert_takes_the_place_of_a_notice_and_never_of_an_alert(probe):
    probe.say(notice("level"), alert("shift")).news()
    probe.hold(HOUR, notice("level"), alert("shift"), alert("calibration"), alert("limit"))
    assert sorted(probe.news()) == ["calibration", "level explained", "limit"]


def test_an_alert_that_no_longer_holds_explains_no_notice(probe):
    assert probe.say(alert("limit")).say(notice("shift")).news() == ["limit", "shift"]


@pytest.mark.parametrize(
    ("channels", "told"), [(("temperature", "power"), []), (("fan", "power"), ["relation"])]
)
def test_a_channels_alert_explains_its_devices_notice_if_that_involves_it(probe, channels, told):
    probe.say(alert("calibration")).news()
    relation = Condition("relation", "recovered", False)
    relation.channels = channels
    probe.policy.review(Subject(Place("freezer", None, DEVICE), probe.now, lambda: [relation]))
    assert probe.news() == told


def test_a_notice_explains_nothing(probe):
    assert probe.say(notice("extreme"), notice("shift")).news() == ["extreme", "shift"]


def test_an_alert_is_not_told_again_for_what_another_has_just_told(probe):
    probe.say(alert("shift")).wait(DAY).say(alert("shift", strength=5), alert("limit")).wait(DAY)
    assert probe.news() == ["shift", "limit"]


# What becomes normal


def test_time_accepts_a_notice_and_never_an_alert(probe):
    both = notice("shift"), alert("spread")
    probe.say(*both).news()
    assert probe.hold(2 * DAY, *both, every=HOUR).news() == []
    assert probe.say(*both).news() == ["shift accepted"]
    assert probe.hold(100 * DAY, alert("spread"), every=DAY).news() == []
    assert probe.accepted == [("shift", False)]


def test_an_alert_that_has_eased_to_a_notice_is_not_accepted_either(probe):
    probe.say(alert("shift")).hold(10 * DAY, notice("shift"), every=HOUR)
    assert (probe.news(), probe.accepted) == (["shift"], [])


def hours_until_accepted(probe, condition_at):
    for hour in range(200):
        if probe.say(condition_at(hour)).accepted:
            return hour
        probe.wait(HOUR)
    return None


def test_a_notices_term_starts_again_when_it_grows(probe):
    assert hours_until_accepted(probe, lambda hour: notice("shift", strength=1 + (hour >= 30))) == 78


def test_the_policy_asks_to_see_a_reading_every_few_hours_while_something_holds_so_that_terms_run_out(probe):
    assert probe.say(notice("shift")).again_at == 3 * HOUR
    assert probe.say().wait(DAY).again_at == math.inf


def test_a_condition_may_bring_its_own_term(probe):
    assert hours_until_accepted(probe, lambda hour: notice("shift", term=5 * HOUR)) == 5


def test_a_notices_term_is_no_longer_than_the_history_that_it_was_judged_against(probe):
    probe.birth = -6 * HOUR
    assert hours_until_accepted(probe, lambda hour: notice("shift")) == 6


def test_a_disabled_notice_becomes_normal_like_any_other(probe):
    probe.disabled = {"shift"}
    assert hours_until_accepted(probe, lambda hour: notice("shift")) == 48
    assert probe.news() == []


def test_what_a_known_state_excuses_is_learned_and_not_told(probe):
    probe.excused = {"shift", "spike"}
    probe.say(alert("shift"), notice("spike", once=True), alert("calibration"))
    assert (probe.news(), probe.accepted) == (["calibration"], [("shift", False)])


def test_the_owner_accepts_one_incident_and_hears_what_follows(probe):
    probe.say(alert("noisy"), alert("calibration")).news()
    assert probe.policy.accept(probe.incidents.open[PROBE, "noisy", ""]) == (True, "It is normal now.")
    assert (probe.news(), probe.accepted) == (["noisy owner-accepted"], [("noisy", True)])


def test_what_its_detector_cannot_accept_stays_open(probe):
    probe.effect = ""
    [incident] = probe.say(alert("stuck")).incidents
    assert probe.policy.accept(incident) == (False, "mend its cause, or mute it")
    assert probe.news() == ["stuck"]


def test_accepting_what_has_ended_teaches_nothing(probe):
    [incident] = probe.say(alert("invalid")).say().incidents
    closed, words = probe.policy.accept(incident)
    assert (closed, probe.accepted) == (True, [])
    assert "nothing was learned" in words


# Mutes


def test_what_outlasts_a_mute_is_told_when_that_ends_and_what_does_not_is_never_told(probe):
    probe.mute(HOUR).say(alert("stuck"), alert("calibration"), notice("spike", once=True))
    assert len(probe.incidents.open) == 2
    assert probe.say(alert("stuck")).wait(HOUR - 1).news() == []
    assert probe.wait(DAY).news() == ["stuck"]


def test_whoever_heard_it_raised_hears_it_clear_under_a_mute(probe):
    assert probe.say(alert("stuck")).mute(HOUR).say().news() == ["stuck", "stuck recovered"]


def test_a_notice_that_was_an_alert_only_under_a_mute_clears_as_a_notice(probe):
    _, cleared = probe.say(notice("noisy")).mute(HOUR).say(alert("noisy")).say().incidents.events
    assert (cleared.fields["severity"], cleared.branches) == ("info", ("notices",))


@pytest.mark.parametrize(
    ("targets", "told"),
    [(["a"], ["link"]), (["a", "b"], []), (["mqtt"], [])],
)
def test_an_outage_is_muted_with_its_source_or_with_all_of_its_devices(targets, told):
    broker = Script(BROKER)
    for target in targets:
        broker.mute(HOUR, target)
    assert broker.say(alert("link", names=("a", "b"))).news() == told


# What may be learned


@pytest.mark.parametrize("hidden_by", ["nothing", "disable", "mute"])
def test_the_gravest_doubt_decides_what_is_learned_whether_or_not_it_is_told(probe, hidden_by):
    probe.disabled = {"stuck"} if hidden_by == "disable" else set()
    probe.mute(DAY * (hidden_by == "mute"))
    assert probe.say(notice("level", doubt=UNUSUAL), alert("stuck", doubt=BROKEN)).doubt == BROKEN
    assert probe.say(notice("level", doubt=UNUSUAL)).doubt == UNUSUAL
    assert probe.say().doubt == SOUND


@pytest.mark.parametrize(("doubt", "later"), [(ASTRAY, SOUND), (BROKEN, BROKEN)])
def test_after_three_days_a_channel_that_is_astray_is_learned_again_under_its_alert(probe, doubt, later):
    assert probe.hold(3 * DAY, alert("shift", doubt=doubt), every=HOUR).doubt == doubt
    assert probe.hold(2 * HOUR, alert("shift", doubt=doubt), every=HOUR).doubt == later
    assert probe.news() == ["shift"]


def test_a_single_notice_is_told_only_of_values_that_are_not_in_doubt(probe):
    spike = notice("spike", once=True)
    assert (probe.say(spike).news(), probe.incidents.open) == (["spike"], {})
    assert probe.say(spike, alert("stuck", doubt=BROKEN)).news() == ["stuck"]
