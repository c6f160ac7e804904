"""Ask a running daemon about what it has seen. Each answer comes with its error bound.

example:
  sudo driftd query stats cellar/temperature --quantiles 0.5,0.99
  sudo driftd query history cellar/temperature --by day
  sudo driftd query word pump/mode boost
  sudo driftd query correlation cellar/temperature garden/temperature
"""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from agent.base.terminal import local_time, print_json, print_paragraph, print_table
from agent.commands.options import add_config, add_json, ask_daemon, names

_FIELDS = ("ask", "name", "quantiles", "by", "window", "value", "word", "other")


def _shares(text: str) -> list[float]:
    try:
        return [float(share) for share in names(text)]
    except ValueError:
        raise ArgumentTypeError("expected numbers from 0 to 1, such as 0.5,0.99") from None


def configure(parser: ArgumentParser) -> None:
    questions = parser.add_subparsers(dest="ask", metavar="QUESTION", required=True)

    def question(ask: str, about: str, name: str = "DEVICE/CHANNEL") -> ArgumentParser:
        asked = questions.add_parser(ask, help=about, description=about)
        asked.add_argument("name", metavar=name)
        add_config(asked)
        add_json(asked)
        return asked

    periods = ("minute", "hour", "day")
    question("stats", "the mean, spread and quantiles of every reading").add_argument(
        "--quantiles", type=_shares, metavar="A,B", help="from 0 to 1 (default: 0.05,0.25,0.5,0.75,0.95)"
    )
    question("averages", "simple, weighted and exponential moving averages")
    question("history", "each recent minute, hour or day").add_argument(
        "--by", choices=periods, help="default: hour"
    )
    question("count", "how many readings came lately").add_argument(
        "--window", metavar="TIME", help="how far back, such as 10m (default: 1h)"
    )
    question("sample", "a uniform sample of every reading")
    question("topic", "how many readings a topic or device has sent", "DEVICE")
    question("value", "how often a channel had exactly this value").add_argument(
        "value", type=float, metavar="VALUE"
    )
    question("word", "how often a text field held this word", "DEVICE/FIELD").add_argument(
        "word", metavar="WORD"
    )
    pair = question("correlation", "how closely two channels move together")
    pair.add_argument("other", metavar="OTHER")
    pair.add_argument("--by", choices=periods, help="whose means to compare (default: the most numerous)")


def run(options: Namespace) -> None:
    request = {key: given for key in _FIELDS if (given := getattr(options, key, None)) is not None}
    answer = ask_daemon(options, {"command": "query"} | request)
    if options.json:
        print_json(answer)
        return
    del answer["ask"]
    bound, rows = answer.pop("bound"), answer.pop("quantiles", None) or answer.pop("periods", None)
    print_table([(key, _shown(key, value)) for key, value in answer.items()])
    if rows:
        print()
        print_table([[key.upper() for key in rows[0]], *([_shown(*x) for x in row.items()] for row in rows)])
    print()
    print_paragraph("No readings in that time." if rows == [] else f"Bound: {bound}.")


def _shown(key: str, value: object) -> str:
    if value is None or value == []:
        return "-"
    if isinstance(value, list):
        return " ".join(_shown(key, x) for x in value)
    if key in ("start", "since"):
        return local_time(str(value))
    return f"{value:.8g}" if isinstance(value, float) else str(value)
