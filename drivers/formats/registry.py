"""The formats that driftd reads."""

# Each is a module in drivers.formats.parsers whose PARSER is a class of one of the kinds in parser.py.
# They are tried in this order, so a strict format goes before a lenient one of the same kind.
PARSERS: tuple[str, ...] = (
    "senml",
    "json",
    "value",
    "vedirect",
    "nmea",
    "influx",
    "pairs",
    "columns",
)
FORMATS = ("auto", *PARSERS)  # what a source's `format` may be
