"""Units that differ only in scale. A dashboard's export changes between them from row to row."""

_PREFIXES = {"n": 1e-9, "µ": 1e-6, "μ": 1e-6, "u": 1e-6, "m": 1e-3, "c": 1e-2, "": 1.0, "h": 1e2, "k": 1e3}
_PREFIXES |= {
    "K": 1e3,
    "M": 1e6,
    "G": 1e9,
    "T": 1e12,
    "Ki": 2.0**10,
    "Mi": 2.0**20,
    "Gi": 2.0**30,
    "Ti": 2.0**40,
}
_BASES = "W Wh VA VAr var V A Ah Ω Hz Pa bar g m L l J N s B b B/s b/s W/m² g/m³ S/cm Sv Sv/h lux"
_SHORT = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "Mil": 1e6, "G": 1e9, "Bil": 1e9}  # of a plain number
_SECONDS = {"min": 60.0, "hour": 3600.0, "day": 86400.0, "week": 604800.0, "year": 31536000.0}

# The unit that each is a multiple of, and how many of that it holds.
_SCALES = {prefix + base: (base, size) for base in _BASES.split() for prefix, size in _PREFIXES.items()}
_SCALES |= {name + plural: ("s", size) for name, size in _SECONDS.items() for plural in ("", "s")}
_SCALES |= {name: ("", size) for name, size in _SHORT.items()}


def is_scaled(unit: str) -> bool:
    return unit in _SCALES


def converted(value: float, unit: str, wanted: str) -> float | None:
    """None if the two units differ in more than scale."""
    (base, size), (wanted_base, wanted_size) = (_SCALES.get(each, (each, 1.0)) for each in (unit, wanted))
    # Rounded, so that 1.001 kW is exactly 1001 W.
    return float(f"{value * size / wanted_size:.15g}") if base == wanted_base else None
