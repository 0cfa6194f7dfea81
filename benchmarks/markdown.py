"""Tables that print a row at a time, since a row may take a minute."""

import numpy as np


def row(*entries: object) -> str:
    return f"| {' | '.join(map(str, entries))} |"


def header(*names: str) -> str:
    return f"{row(*names)}\n{row('---', *['---:'] * (len(names) - 1))}"


def figure(value: float) -> str:
    """Three significant digits, written out."""
    return f"{float(f'{value:.3g}'):,.12g}"


def times(ratio: float) -> str:
    return f"{figure(ratio)}x"


def overview(against: str, ratios: dict[str, float]) -> str:
    if not ratios:
        return ""
    worst = sorted(ratios, key=ratios.__getitem__)[:3]
    mean, median = np.exp(np.log([*ratios.values()]).mean()), np.median([*ratios.values()])
    return (
        f"\nAgainst {against}: geometric mean {times(mean)}; median {times(median)};"
        f" least {'; '.join(f'{times(ratios[name])} ({name})' for name in worst)}."
    )
