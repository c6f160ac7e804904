"""A pump with a learner, in the pipeline."""

import json
import random

from simulated import START, Run

from drivers.reading import Reading

LOADS = {"idle": 1.0, "running": 5.0, "cavitating": 9.0}


def learner(device="pump", method="naive-bayes", **keys):
    lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
    return "\n".join(["[[learner]]", f'device = "{device}"', f'method = "{method}"', *lines, ""])


class Pump(Run):
    def __init__(self, config):
        super().__init__(config)
        self.chance = random.Random(1)
        self.binding = self.pipeline.learners.bindings["pump"]

    def say(self, device, values=None, texts=None, time=None):
        self.now += 1
        reading = Reading(device, values or {}, time, texts)
        self.pipeline.skip_to(self.now, START + self.now)
        self.pipeline.feed(reading, self.pipeline.add_source("source"))
        for event in self.pipeline.incidents.events:
            self._keep(event)
        self.pipeline.incidents.events.clear()
        return self.binding.learned.state_name()

    def work(self, state, readings=1, label=None):
        for _ in range(readings):
            current = self.chance.gauss(LOADS[state], 0.3)
            predicted = self.say("pump", {"current": current}, label and {"state": label})
        return predicted

    def knows_every_state(self):
        return [self.work(state, 12) for state in LOADS] == list(LOADS)
