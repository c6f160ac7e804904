"""SUN beside CDRDT, CVFDT and the last label, with half of the labels told. Prints Markdown."""

from labelled import GENERATED, USUAL, generated, our_scores, parser_for, percent, setting, streams
from measure import markdown_table

ROWS = 20_000
DELAYS = {"on time": 0, "1,000 rows late": 1000}


def main():
    options = parser_for(__doc__, ("sun", "cdrdt", "cvfdt", "no-change")).parse_args()
    made = {"narrow": generated(*GENERATED["narrow"], options.rows or ROWS)}
    runs = {
        f"{name}, {when}": our_scores(
            options, path, options.methods, USUAL, "--label-rate", 0.5, "--label-delay", delay
        )
        for name, path in streams(options, made)
        for when, delay in DELAYS.items()
    }
    lines = [
        [f"`{method}`", *(percent(run[method], digits=2) for run in runs.values())]
        for method in options.methods
    ]
    print(f"{setting(options)}. Accuracy in % over all rows, in {USUAL}, with half of the labels told.")
    print(f"\n{markdown_table(['Method', *runs], lines)}")


if __name__ == "__main__":
    main()
