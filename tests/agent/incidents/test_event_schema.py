import pytest
from event_schema import SCHEMA, checked
from fastjsonschema import JsonSchemaException
from simulated import Run

from agent.incidents.events import SEVERITIES
from models.signals.device_catalogue import KINDS
from models.signals.kinds import GROUPS


@pytest.fixture
def event():
    run = Run('[[channel]]\nmatch = "*"\nlimits = [0, 5]\n').play(600, 10, lambda t: 9)
    return {key: value for key, value in run.events[0].items() if key != "at"}


def test_the_schema_names_every_field_kind_and_severity(event):
    assert set(event) == set(SCHEMA["required"]) == set(SCHEMA["properties"])
    pairs = [each["properties"] for each in SCHEMA["oneOf"]]
    listed = {each["class"]["const"]: sorted(each["kind"]["enum"]) for each in pairs}
    assert listed == {group: sorted(name for name in KINDS if KINDS[name].group == group) for group in GROUPS}
    assert tuple(SCHEMA["properties"]["severity"]["enum"]) == (*SEVERITIES, "critical")  # which is reserved


@pytest.mark.parametrize(
    "wrong",
    [{"kind": "mode"}, {"time": "2026-01-01 00:00"}, {"value": "9"}, {"expected": [1]}, {"evidence": {}}],
)
def test_a_malformed_event_is_refused(event, wrong):
    with pytest.raises(JsonSchemaException):
        checked(event | wrong)
