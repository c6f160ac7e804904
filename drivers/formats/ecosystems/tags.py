# driftd: compile
"""Tags that describe a series rather than name it. In a device's name they would split it when it fails."""

from __future__ import annotations

from collections.abc import Collection
from typing import Final


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# By Telegraf's measurement.
_OF_MEASUREMENT: Final = {
    measurement: _words(tags)
    for measurements, tags in {
        "http_response net_response dns_query procstat_lookup": "result status_code rcode",
        "systemd_units": "load active sub uf_state uf_preset state preset",
        "apcupsd upsd": "status",
        "nvidia_smi": "pstate compute_mode",
        "chrony": "reference_id stratum leap_status",
        "ntpq": "refid stratum state_prefix",
        "internet_speed": "source server_id",
        "smart_device smart_attribute": "fail enabled power",
        "ipmi_sensor": "status_code status_desc",
        "zfs_pool": "health",
        "mdstat": "ActivityState Devices",
        "x509_cert": """verification serial_number issuer_serial_number issuer_common_name ocsp_status
            ocsp_stapled ocsp_verified""",
    }.items()
    for measurement in measurements.split()
}
# By a tag that gives their plugin away. A disk keeps its path, and a container its name.
_OF_DISK: Final = _words("fstype mode device label")
_OF_CONTAINER: Final = _words(
    "container_image container_version container_status engine_host server_version maintainer"
)
# From any other sender.
_OUTCOME_TAGS: Final = _words("result status state health outcome quality")
_OUTCOMES: Final = _words("""
    ok success succeeded pass passed passing good bad healthy unhealthy normal degraded uncertain unknown
    error fail failed failing failure fault timeout warning critical alarm
    up down on off online offline connected disconnected running stopped idle active inactive
""")
_TALLIES: Final = _words("count counter total gauge n")


def reports_outcome(tag: str, word: str) -> bool:
    return tag.lower() in _OUTCOME_TAGS and word.lower() in _OUTCOMES


def describing(measurement: str, tags: dict[str, str], fields: Collection[str]) -> list[str]:
    if "fstype" in tags:
        return [tag for tag in tags if tag in _OF_DISK]
    if "container_image" in tags:
        return [tag for tag in tags if tag in _OF_CONTAINER or "." in tag]  # its labels have dots
    known = _OF_MEASUREMENT.get(measurement)
    if known is not None:
        return [tag for tag in tags if tag in known or tag.startswith("status_")]  # upsd has one a flag
    found = [tag for tag, word in tags.items() if reports_outcome(tag, word)]
    return [] if found and _TALLIES.issuperset(fields) else found  # a count for each state is a series each
