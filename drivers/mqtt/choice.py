"""Chooses the link for reading sensors on a set of filters."""

from drivers.mqtt.filters import overlap
from drivers.mqtt.link import MqttLink


def link_class(filters: list[str]) -> type[MqttLink]:
    if any(each.startswith("N/") or overlap(each, "N/+/system/0/Serial") for each in filters):
        from drivers.mqtt.victron import VictronLink

        return VictronLink
    return MqttLink
