"""Round ticks, as many as fit along a panel without their labels touching."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import Locator

from biasvar.figures.words import number

MOST = 6
DIGIT = 0.072  # inches, at the size of tick labels


class RoundTicks(Locator):
    """Where a setting takes only a few short `values`, the ticks are those."""

    def __init__(self, values: Iterable[float] = (), whole: bool = False) -> None:
        self.values = np.unique(list(values))
        self.whole = whole

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        """Widen limits that differ by rounding alone."""
        if abs(v1 - v0) <= 1e-13 * abs(v0):
            v1 = v0
        return super().nonsingular(v0, v1)

    def candidates(self, low: float, high: float) -> Iterator[np.ndarray]:
        """Sets of ticks, from the finest to the coarsest."""
        power = 10 ** np.floor(np.log10((high - low) / MOST))
        for step in power * np.array([1, 2, 5, 10, 20, 50]):
            if step >= 1 or not self.whole:
                yield step * np.arange(np.floor(low / step), high / step + 1)

    def labels(self, ticks: np.ndarray) -> list[str]:
        decimals = max(0, -int(np.floor(np.log10(np.diff(ticks).min()) + 1e-6)))
        return [f"{tick:.{decimals}f}" for tick in ticks]

    def __call__(self) -> list[float]:
        axis = self.axis
        assert isinstance(axis, Axis)
        low, high = sorted(axis.get_view_interval())
        scale, horizontal = axis.get_transform(), isinstance(axis, XAxis)
        inches = axis.axes.bbox.size[1 - horizontal] / axis.axes.figure.dpi
        span, slack = np.ptp(scale.transform([low, high])), 1e-10 * (high - low)
        chosen: list[float] = []
        short = all(float(f"{value:.3g}") == value for value in self.values)
        for ticks in chain([self.values] * short, self.candidates(low, high)):
            ticks = ticks[(low - slack * (low <= 0) <= ticks) & (ticks <= high + slack)]
            if len(ticks) < 2:
                continue
            chosen = ticks.tolist()
            if len(ticks) > MOST:
                continue
            gaps = inches * np.diff(scale.transform(ticks)) / span
            widths = DIGIT * np.array([len(label) for label in self.labels(ticks)])
            if np.all(gaps >= ((widths[1:] + widths[:-1]) / 2 + 0.08 if horizontal else 0.2)):
                break
        return chosen or [float(round((low + high) / 2))]


class RoundLogTicks(RoundTicks):
    def candidates(self, low: float, high: float) -> Iterator[np.ndarray]:
        if high < 4 * low:
            yield from super().candidates(low, high)
        powers = np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
        for steps in ((1, 2, 3, 5), (1, 2, 5), (1, 3)):
            yield np.outer(10**powers, steps).ravel()
        for stride in range(1, len(powers)):
            yield 10 ** powers[powers % stride == 0]

    def labels(self, ticks: np.ndarray) -> list[str]:
        return [number(tick) for tick in ticks]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        """Limits that a logarithm can take, whatever has been drawn."""
        low, high = sorted((v0, v1))
        if not 0 < high < np.inf:
            return 1, 10
        return (low if 0 < low < high else high / 10), high
