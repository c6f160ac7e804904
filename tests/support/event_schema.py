"""The published schema, which every event that a test sees must fit."""

import json

import fastjsonschema
from places import ROOT

SCHEMA = json.loads((ROOT / "docs/event.schema.json").read_text())
checked = fastjsonschema.compile(SCHEMA)  # returns the event, or raises
