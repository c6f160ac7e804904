"""Holds what a `Station` says, in its events and its status, to what is wrong in a `World`."""

import re
from collections import Counter
from fnmatch import fnmatchcase

from simulated import DAY, HOUR
from world import TICK, Channel, Device, Source

# For each fault: the kinds that say so. It is disabled with the first.
KINDS = {
    "invalid": ("invalid",),
    "stuck": ("stuck", "clipped"),
    "limit": ("limit",),
    "step": ("shift", "extreme"),
    "silent": ("silent",),
    "down": ("link",),
}
# An alert is open once a fault has held this long, and so many times the longest that was harmless.
DEADLINES = {
    "invalid": (TICK, 0),
    "stuck": (20 * HOUR, 5),
    "limit": (TICK, 0),
    "step": (4 * HOUR, 0),
    "silent": (4 * HOUR, 11),
    "down": (TICK, 0),
}
STEP_IN_A_NEW_SENSOR = 12 * HOUR
WORSE_WITHIN = {"limit": HOUR, "step": 13 * HOUR}
# An alert clears this long after the repair, or a day later if its fault has come back before.
CLEARS_WITHIN = {
    "invalid": 4 * HOUR,
    "stuck": 26 * HOUR,
    "limit": HOUR,
    "step": 12 * HOUR,
    "silent": 2 * HOUR,
    "down": TICK,
}
RECOVERIES = ("recovered", "reporting")
LOST_IN_A_CRASH = 2 * HOUR
RAISES_WHILE_FLAPPING = 6  # in a day


class Referee:
    def __init__(self, world, station):
        self.world, self.station = world, station
        self.story = []
        self.tested = Counter()  # how often each demand was really made
        self._heard = 0
        self._seq = None
        self._raised = {}  # by incident that has not cleared: its latest event
        self._cleared = set()
        self._told_at = {}  # by the id of a fault
        self._not_before = {}  # by the id of a fault: the `held` before which nothing is asked of it
        self._allowed = Counter()  # by channel: the alerts that it has been given cause for
        self._outages = {}  # by bridge: the devices that must share one alert
        self._places = {(device.name, None): device for device in world.devices}
        self._places |= {(source.name, None): source for source in world.sources}
        self._places |= {(d.name, name): each for d in world.sensors for name, each in d.channels.items()}
        self._muted_at = {}

    def note(self, text):
        self.story.append(f"{self.station.now / HOUR:7.2f} h  {text}")

    # What the walk has done

    def allow(self, channel, alerts):
        self._allowed[channel] += alerts

    def allow_flapping(self, channel):
        self.allow(channel, RAISES_WHILE_FLAPPING)

    def expect_one_outage(self, bridge):
        """If nothing on its source has been silent before, the node cannot mistake it."""
        members = [device for device in self.world.sensors if device.bridge == bridge]
        others = [device for device in self.world.sensors if device.source is members[0].source]
        if not any(each.silence.returns or each.dead or each.disabled for each in others):
            self._outages[bridge] = members

    def forget_outages(self):
        self._outages.clear()

    def renamed(self, place):
        self._places[place.name, None] = place
        if isinstance(place, Device):
            for name, channel in place.channels.items():
                self._places[place.name, name] = channel
                self.allow(channel, sum(fault.holds or fault.gone < DAY for fault in channel.faults.values()))

    def crashed(self):
        for _, _, fault in self._faults():
            if fault.holds and not fault.alerted:
                self._not_before[id(fault)] = self._deadline(fault) + LOST_IN_A_CRASH
            fault.news_held -= LOST_IN_A_CRASH
            if not fault.holds:
                fault.gone = max(fault.gone - LOST_IN_A_CRASH, 0)

    def accepted(self, alert):
        place = self._place(alert)
        for fault in self._meant(alert):
            fault.excused = fault.holds and fault.what != "step"
        if isinstance(place, Channel):
            self.allow(place, 2)
            if alert["kind"] in (*KINDS["step"], "noisy"):
                place.normal |= place.levels
                place.faults["step", 1].held = place.faults["step", -1].held = 0.0
        self.hear([place], (alert["kind"],))

    def relearned(self, device, channels, whole):
        faults = [device.silence] if whole else []
        for channel in channels:
            channel.normal.add(channel.last_level)
            channel.is_new, channel.young_for, channel.levels = (
                True,
                2 * DAY,
                channel.levels & {channel.last_level},
            )
            for side in (1, -1):
                self._not_before[id(channel.faults["step", side])] = STEP_IN_A_NEW_SENSOR
            self.allow(channel, 3)
            faults += channel.faults.values()
        for fault in faults:
            fault.habit = max(fault.habit, fault.held * (not fault.alerted))
            fault.held, fault.news = 0.0, ""
        self.forget_outages()
        self.hear([*channels, *([device, device.source] if whole else [])])

    # Events

    def hear(self, places=(), kinds=()):
        """The owner has just done something that may close these kinds, or any, in these places."""
        events, self._heard = self.station.events[self._heard :], len(self.station.events)
        for event in events:
            alert = event["severity"] != "info"
            if alert or event["state"] != "once":
                self.note("    {state} {severity} {kind} {device}: {message}".format(**event))
            self._check_order(event)
            if alert and event["state"] == "cleared":
                owners = self._place(event) in places and (
                    not kinds or event["kind"] in kinds or (event["kind"] == "link" and "silent" in kinds)
                )
                if not owners or event["evidence"]["cause"] in RECOVERIES:
                    self._check_clear(event)
            elif alert:
                self._check_raise(event)
            if event["state"] == "cleared":
                del self._raised[event["incident"]]

    def _check_order(self, event):
        incident = event["incident"]
        assert self._seq in (None, event["seq"] - 1), "seq has a gap"
        assert incident not in self._cleared, "an incident went on after it cleared"
        self._seq = event["seq"]
        if event["state"] == "raised":
            self._raised[incident] = event
        elif event["state"] == "cleared":
            assert incident in self._raised, "an incident cleared that was never raised"
            self._cleared.add(incident)

    def _check_clear(self, event):
        self.tested["clear"] += 1
        if event["kind"] == "limit" and self._meant(self._raised[event["incident"]])[0].what == "invalid":
            return  # it stands only while the code is taken for true, which the owner can end
        cause = event["evidence"]["cause"]
        assert cause in RECOVERIES, f"rule 3: an alert cleared as {cause}, unasked"
        place, raised = self._place(event), self._raised[event["incident"]]
        faults = self._meant(raised)
        if raised["evidence"]["cause"] == "link-quiet":
            # Once its bridge is back, a device that is still silent answers for itself.
            bridges = {self._places[name, None].bridge for name in _named(raised)}
            faults = [each.silence for each in self.world.sensors if each.bridge in bridges]
            lasts = all(map(self._is_plain, faults))
            for fault in self._meant(raised):
                if fault.habit:  # it often misses its turns, so it is given the time for one
                    fault.held = 0.0
        else:
            lasts = any(self._is_plain(fault) and self._is_gross(place, fault) for fault in faults)
        assert not lasts or event["kind"] == "noisy", "rule 3: an alert cleared while its fault lasts"

    def _check_raise(self, event):
        place, faults = self._place(event), self._meant(event)
        vague = self._is_vague(place, event["kind"])
        if event["evidence"]["cause"] == "link-quiet":
            door = self.world.door.silence  # nothing can tell whether it has shared its neighbours' fate
            assert all(each.holds for each in faults if each is not door), (
                "rule 7: an outage names the living"
            )
        recent = any(fault.holds or fault.gone < CLEARS_WITHIN[fault.what] for fault in faults)
        assert recent or vague, "rule 7: an alert for a fault that is not there"
        if event["kind"] == "limit" and faults[0].what == "invalid":
            device = self._places[event["device"], None]
            assert faults[0].excused or "invalid" in device.disabled, "rule 7: an error code broke a limit"
        elif isinstance(place, Channel):
            self._allowed[place] -= 1
            assert self._allowed[place] >= 0, "rule 7: more alerts than causes"
            if event["kind"] == "limit":
                faults += [place.faults["step", fault.side] for fault in faults]
        for fault in faults:
            self._told_at[id(fault)] = event["at"]

    # Status

    def open_alerts(self):
        status = self.station.command("status")
        assert not status["skipped"]["internal_errors"]
        listed = {each["incident"] for each in status["incidents"]}
        assert self._raised.keys() <= listed, "an incident has gone from status, and never cleared"
        return [each for each in status["incidents"] if each["severity"] != "info"]

    def check(self):
        self.hear()
        alerts, now = self.open_alerts(), self.station.now
        saying = {}  # by the id of a fault
        for alert in alerts:
            self._check_still_due(alert)
            place, faults = self._place(alert), self._meant(alert)
            if alert["kind"] == "limit" and faults[0].what == "limit":
                faults += [place.faults["step", fault.side] for fault in faults]
            for fault in faults if alert["kind"] != "noisy" else ():
                saying.setdefault(id(fault), []).append(alert)
                fault.alerted = fault.holds
        mutes = [mute["target"] for mute in self.station.command("mute")["mutes"]]
        for owner, place, fault in self._faults():
            if any(fnmatchcase(name, mute) for mute in mutes for name in (owner.name, f"{owner.name}/")):
                self._muted_at[owner] = now
            if fault.holds and self._is_wanted(owner, place, fault):
                self._check_told(owner, fault, saying.get(id(fault), []))
        self._check_outages(saying)

    def _check_told(self, owner, fault, alerts):
        deadline, about = self._deadline(fault), f"{fault} of {owner.name}"
        if fault.held <= deadline:
            return
        self.tested[fault.what] += 1
        assert alerts, f"rule 1: no alert is open for {about}"
        muted_at = max(self._muted_at.get(each, 0) for each in (owner, getattr(owner, "source", None)))
        if self.station.now - muted_at <= 2 * TICK:
            return
        published = [self._raised.get(alert["incident"], {}).get("severity") for alert in alerts]
        assert "warning" in published, f"rule 1: no alert was published for {about}"
        # What has come and gone before is flapping, until it lasts far longer than it did.
        wait = WORSE_WITHIN[fault.what] if fault.news == "worse" else 0
        if fault.news and fault.news_held > deadline + wait + 2 * fault.longest + 2 * TICK:
            self.tested[fault.news if fault.news != "new" or fault.spells == 1 else "back"] += 1
            assert self._told_at.get(id(fault), 0) >= fault.news_at, f"rule 2: nothing was raised for {about}"

    def _check_still_due(self, alert):
        place, faults = self._place(alert), self._meant(alert)
        flapped = any(fault.returns > 1 for fault in faults) or alert["kind"] == "noisy"
        due = any(fault.holds or fault.gone <= CLEARS_WITHIN[fault.what] + DAY * flapped for fault in faults)
        assert due or self._is_vague(place, alert["kind"]), f"rule 3: {alert} has outlived its fault"

    def _check_outages(self, saying):
        for bridge, members in list(self._outages.items()):
            if bridge not in self.world.dead_bridges:
                del self._outages[bridge]
            elif all(each.silence.held > self._deadline(each.silence) for each in members):
                self.tested["outage"] += 1
                alerts = {id(alert) for each in members for alert in saying.get(id(each.silence), ())}
                assert len(alerts) == 1, f"rule 7: the death of {bridge} gave {len(alerts)} alerts"
                del self._outages[bridge]

    def awaits_a_clear(self):
        return any(
            not self._is_vague(self._place(alert), alert["kind"])
            and not any(fault.holds for fault in self._meant(alert) if fault is not self.world.door.silence)
            for alert in self.open_alerts()
        )

    # Between the two

    def _faults(self):
        for source in self.world.sources:
            yield source, source, source.down
        for device in self.world.sensors:
            yield device, device, device.silence
            for channel in device.channels.values():
                for fault in channel.faults.values():
                    yield device, channel, fault

    def _place(self, alert):
        assert (alert["device"], alert["channel"]) in self._places, f"rule 7: {alert} is about nothing wrong"
        return self._places[alert["device"], alert["channel"]]

    def _meant(self, alert):
        """The faults of which an alert, in an event or in status, tells its reader."""
        place, kind, message = self._place(alert), alert["kind"], alert["message"]
        if isinstance(place, Source):
            if "has gone quiet" not in message:
                return [place.down]
            event = alert if "evidence" in alert else self._raised.get(alert["incident"], {})
            if event.get("message") == message:
                return [self._places[name, None].silence for name in _named(event)]
            names = ", ".join(re.findall(r"\((.*?)\)", message))
            if " and others" in names:
                return [each.silence for each in self.world.devices if each.source is place]
            return [self._places[name, None].silence for name in names.split(", ")]
        if isinstance(place, Device):
            return [place.silence] if kind == "silent" and place is not self.world.door else []
        if kind == "limit":
            value, allowed = message.partition(" is ")[2].split("; your limits allow ")
            if _number(value) in (-999, -99_900):  # the error code, if taken for true, at either scale
                return [place.faults["invalid", 0]]
            lowest = allowed.split()[0]
            below = lowest != "up" and _number(value) < _number(lowest)
            return [place.faults["limit", -1 if below else 1]]
        if kind in KINDS["step"]:
            value, lowest = re.search(r"(?:to|reached) (\S+?)[.,]? .*its usual (\S+)", message).groups()
            return [place.faults["step", -1 if _number(value) < _number(lowest) else 1]]
        if kind == "noisy":  # a level that keeps jumping is jitter too
            return [fault for fault in place.faults.values() if fault.what == "step" and fault.returns]
        return [fault for fault in place.faults.values() if kind in KINDS[fault.what]]

    def _deadline(self, fault):
        seconds, habits = DEADLINES[fault.what]
        if fault.what == "invalid" and fault.returns > 2:  # a code that keeps coming and going marks a gap
            seconds += min(HOUR + 3 * max(fault.longest, fault.length - fault.held), DAY)
        elif habits:  # each alarm that came to nothing makes the node a little more patient
            seconds = (seconds + habits * fault.habit) * 1.25 ** (fault.spells - 1)
        return max(seconds, self._not_before.get(id(fault), 0))

    def _is_plain(self, fault):
        """Whether it holds, and has not come back so lately that the node may not have noticed."""
        known = self._told_at.get(id(fault), -1) >= fault.began_at or fault.held > self._deadline(fault)
        return fault.holds and known and not fault.doubted

    def _is_wanted(self, owner, place, fault):
        disabled = KINDS[fault.what][0] in getattr(owner, "disabled", ())
        # Silence cannot be found while its source is down, and that has its own alert.
        deaf = fault.what == "silent" and not fault.alerted and owner.source.down.holds
        return not (disabled or deaf or fault.excused or fault.doubted) and self._is_gross(place, fault)

    def _is_gross(self, place, fault):
        return fault.what != "step" or place.is_far_out()

    def _is_vague(self, place, kind):
        """Once the owner has called another level normal, the true one may rightly be taken for a step."""
        return isinstance(place, Channel) and kind in KINDS["step"] and place.normal != {0}


def _named(outage):
    return outage["evidence"]["names"] + outage["evidence"].get("unheard", [])


def _number(text):
    return float(text.replace(",", ""))
