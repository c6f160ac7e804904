"""Whether each semi-supervised method beats its base learner on the labels alone. Prints Markdown."""

from labelled import GENERATED, USUAL, generated, our_scores, parser_for, setting, streams
from measure import markdown_table

ROWS = 10_000
RATES = (0.01, 0.05)
WRAPPERS = ("self-training", "co-training", "tri-training", "clustering-training")
# Each method's rival, as a name and a line of settings.
RIVALS = {
    **dict.fromkeys(WRAPPERS, ("vfdt", 'leaves = "naive-bayes"')),
    "mcik": ("mcik", "unlabelled = false"),
    "sun": ("vfdt", ""),
    "cdrdt": ("vfdt", ""),
}
METHOD = (
    f"Accuracy in % over all rows, in {USUAL}, with {RATES[0]:.0%} and {RATES[1]:.0%} of the labels. In "
    "brackets are the points gained over a rival that is told the same labels and ignores the other rows."
)


def accuracy(options, path, rate, method, settings=""):
    config = path.with_suffix(".toml")
    config.write_text(
        f'[[learner]]\ndevice = "any"\nlabel = "label"\nmethod = "{method}"\nsettings = {{{settings}}}\n'
    )
    scores = our_scores(options, path, [method], USUAL, "--label-rate", rate, "--config", config)
    return scores[method]["accuracy"]


def column(options, path, rate):
    rivals = {rival: accuracy(options, path, rate, *rival) for rival in set(map(RIVALS.get, options.methods))}
    pairs = [(accuracy(options, path, rate, method), rivals[RIVALS[method]]) for method in options.methods]
    return ["-" if None in two else f"{100 * two[0]:.1f} ({100 * (two[0] - two[1]):+.1f})" for two in pairs]


def main():
    parser = parser_for(__doc__, RIVALS)
    options = parser.parse_args()
    if not set(options.methods) <= set(RIVALS):
        parser.error(f"--methods: choose from {', '.join(RIVALS)}")
    made = {"narrow": generated(*GENERATED["narrow"], options.rows or ROWS)}
    columns = {"Method": [f"`{method}`" for method in options.methods]}
    for name, path in streams(options, made):
        columns |= {f"{name}, {rate:.0%}": column(options, path, rate) for rate in RATES}
    print(f"{setting(options)}. {METHOD}")
    print(f"\n{markdown_table(list(columns), list(zip(*columns.values(), strict=True)))}")


if __name__ == "__main__":
    main()
