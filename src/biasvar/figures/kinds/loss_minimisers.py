"""A skewed response and some classes, above what each guess about them would cost."""

import pandas as pd
from matplotlib.axes import Axes

from biasvar.figures import style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.marks import BEST
from biasvar.figures.view import View
from biasvar.figures.words import number

NAMES = {"squared": "Squared", "absolute": "Absolute", "zero_one": "0-1"}
SHADE = "#c6dbef"


def plots(view: View) -> Plots:
    if "minimisers" in view.tables:
        yield Plot("The best guess under each loss", ("expected_loss", "minimisers"), paint)


def paint(view: View, canvas: Canvas) -> str:
    axes = canvas.panels(6, height=1.65, heights=[1, 1.6])
    for above, below, best in zip(axes, axes[3:], view.minimisers.itertuples(), strict=False):
        rows = view.expected_loss[view.expected_loss.loss == best.loss]
        above.sharex(below)
        (classes if best.loss == "zero_one" else response)(above, below, rows)
        answer = f"the {best.minimiser}, {number(best.formula)}"
        above.set_title(f"{NAMES[best.loss]} loss is least at\n{answer}")
        above.set_ylim(bottom=0)
        least = rows.formula.iloc[(rows.guess - best.formula).abs().argmin()]
        below.plot(best.formula, least, label="Least expected loss", **BEST)
        below.set(ylabel="Expected loss", ylim=(0, 1.08 * min(rows.formula.max(), 4 * least) or 1))
        for ax in (above, below):
            ax.axvline(best.formula, **style.QUANTITIES["noise"])
    return (
        "The loss decides the best guess: the mean, the median or the likeliest class. "
        "Above: the distribution of a skewed response, and of a class. Below: the expected loss of"
        " always making the same guess, by formula and by simulation. The dashed lines are at the"
        " mean, the median and the likeliest class, and each passes through its loss's minimum."
    )


def response(above: Axes, below: Axes, rows: pd.DataFrame) -> None:
    above.fill_between(
        rows.guess, rows.density, color=SHADE, linewidth=0, label=style.PART + "Density"
    )
    above.set(xlabel="Response", ylabel="Density")
    below.plot(rows.guess, rows.formula, label="Formula", **style.QUANTITIES["test"])
    simulated(below, rows.iloc[::8])
    below.set(xlabel="Guess", xlim=(0, rows.guess.max()))


def classes(above: Axes, below: Axes, rows: pd.DataFrame) -> None:
    above.bar(rows.guess, rows.density, width=0.7, color=SHADE, label=style.PART + "Probability")
    above.set(xlabel="Class", ylabel="Probability")
    ends = rows.guess - 0.35, rows.guess + 0.35
    below.hlines(rows.formula, *ends, label=style.PART + "Formula", **style.QUANTITIES["test"])
    simulated(below, rows)
    below.set(xlabel="Guessed class", xticks=rows.guess)


def simulated(ax: Axes, rows: pd.DataFrame) -> None:
    rings: style.Look = {"color": style.INK, "ms": 3, "mfc": "white", "mew": 0.7}
    ax.plot(rows.guess, rows.simulated, "o", label="Simulation", **rings)
