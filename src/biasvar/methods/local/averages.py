"""What local averages share: responses summed by site, and splits made by subtraction."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Bools, Floats, Ints
from biasvar.methods.base import Fit, Solver, Splits
from biasvar.methods.compiled import compiled
from biasvar.methods.local.space import Sites, Space

# Numba compiles a function once more for each literal that it is called with, so none is passed.
Whole = int | np.int64


class Task(NamedTuple):
    """T queries on one design, and the arrays that their answers go into."""

    points: Floats
    point: Ints  # (T,): where each query is
    split: Ints  # (T,), ascending: whose held-out rows each query must do without
    rows: Ints  # as in `Splits`, for one replicate
    bounds: Ints
    site: Ints  # (n,): of each row
    values: Floats  # (1 + q [+ 1], n): ones, the responses, and perhaps their variance
    q: int
    sums: Floats  # (1 + q [+ 1], G): `values` summed by site
    kept: Floats  # the same, less the rows that are held out at the moment
    out: Floats  # (q [+ 1], C, T): Σwy, and Σw²σ²
    leverage: Floats  # (C, T): the weight w of the nearest row; empty if it is not wanted
    stretch: Floats  # (splits, p): multiplies the predictors in each split; empty if nothing does


class LocalAverage(Solver):
    """A subclass fills in a task; fits and every kind of cross-validation are made of those."""

    linear = True
    sorts = False  # whether it wants its sites in order

    def __init__(self, x: Floats, complexities: int, metric: str = "euclidean") -> None:
        super().__init__(x)
        self.complexities = complexities
        self.sites: list[Sites] = []
        for design in x:
            space = Space(design, metric)
            self.sites.append(Sites(space, design, space.distinct, self.sorts))

    @abstractmethod
    def average(self, design: int, sites: Sites, task: Task) -> None:
        """Fill `task.out` and `task.leverage`. `sites` are all of the design's, or some."""

    def refit(self, y: Floats, rows: Ints, at: Floats) -> Floats:
        out = np.empty((*y.shape[:2], self.complexities, at.shape[1]))
        for r, kept in enumerate(rows):
            b = r % len(self.x)
            space = self.sites[b].space
            once, copies = np.unique(kept, return_inverse=True)
            sites = Sites(space, self.x[b, once], space.distinct, self.sorts)
            sites.repeat(copies)
            self.average(b, sites, _task(sites, y[r][:, kept], space.place(at[r]), out[r]))
        return out

    def predict(self, y: Floats, at: Floats) -> Floats:
        out = np.empty((*y.shape[:2], self.complexities, at.shape[1]))
        for r, points in enumerate(at):
            b = r % len(self.x)
            sites = self.sites[b]
            self.average(b, sites, _task(sites, y[r], sites.space.place(points), out[r]))
        return out

    def fit(self, y: Floats, at: Floats, variance: Floats | None = None) -> Fit:
        (B, n, _), (R, q, _), C, m = self.x.shape, y.shape, self.complexities, at.shape[1]
        columns = y.reshape(B, -1, n)  # replicates that share a design are just more columns
        Q, noisy = columns.shape[1], self.linear and variance is not None
        if noisy:
            noise = np.broadcast_to(np.asarray(variance), (B, n))
            columns = np.concatenate([columns, noise[:, None]], axis=1)
        V = columns.shape[1]
        fitted, predicted = np.empty((B, V, C, n)), np.empty((B, V, C, m))
        leverage = np.empty((B, C, n))
        for b, sites in enumerate(self.sites):
            out = np.empty((V, C, len(sites))) if sites.renumbered else fitted[b]
            own = np.empty((C, len(sites))) if sites.renumbered else leverage[b]
            task = _task(sites, columns[b], sites.x, out)._replace(q=Q, leverage=own)
            self.average(b, sites, task)
            if sites.renumbered:
                fitted[b], leverage[b] = out[..., sites.of_row], own[:, sites.of_row]
            points = sites.space.place(at[b % len(at)])
            self.average(b, sites, task._replace(**_queries(points, predicted[b])))
        paths = fitted[:, :Q].reshape(R, q, C, n), predicted[:, :Q].reshape(R, q, C, m)
        if not self.linear:
            return Fit(*paths)
        variances = (fitted[:, Q], predicted[:, Q]) if noisy else (None, None)
        return Fit(*paths, leverage.sum(axis=-1), None, leverage, *variances)

    def held_out(self, y: Floats, splits: Splits) -> Floats:
        return self._held_out(y, splits, rescaled=False)

    def held_out_rescaled(self, y: Floats, splits: Splits) -> Floats | None:
        return self._held_out(y, splits, rescaled=True)

    def _held_out(self, y: Floats, splits: Splits, rescaled: bool) -> Floats:
        bounds = np.array(splits.bounds, dtype=np.int64)
        split = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        out = np.empty((*y.shape[:2], self.complexities, len(split)))
        for r, rows in enumerate(np.array(splits.rows, dtype=np.int64, order="C")):
            b = r % len(self.x)
            sites = self.sites[b]
            task = _task(sites, y[r], sites.x, out[r])
            task = task._replace(point=sites.of_row[rows], split=split, rows=rows, bounds=bounds)
            if rescaled:
                stretch, unsure = _stretches(self.x[b], rows, bounds)
                task = task._replace(stretch=stretch)
            if len(sites) < splits.n:  # rows of one split at one site have one answer
                pairs, pair = np.unique(split * len(sites) + task.point, return_inverse=True)
                answers = np.empty((*out.shape[1:3], len(pairs)))
                task = task._replace(split=pairs // len(sites), point=pairs % len(sites))
                self.average(b, sites, task._replace(out=answers))
                out[r] = answers[..., pair]
            else:
                self.average(b, sites, task)
            if rescaled:
                out[r][..., unsure[split]] = np.nan
        return out


def _stretches(x: Floats, rows: Ints, bounds: Ints) -> tuple[Floats, Bools]:
    """1 / sd (splits, p) of standardized x (n, p) without each split's held-out rows.

    Also gives the splits that lose nearly all of a predictor's variance, and too many digits.
    """
    z, t = x - x.mean(axis=0), len(x) - np.diff(bounds)[:, None]
    held, total = z[rows], np.vecdot(z.T, z.T)
    sums = np.add.reduceat(held, bounds[:-1])
    left = total - np.add.reduceat(held * held, bounds[:-1]) - sums * sums / t
    varies = total > len(x) / 2
    sure = varies & (left > total / 16)
    return np.sqrt(t / np.where(sure, left, t)), (varies & ~sure).any(axis=1)


def _queries(points: Floats, out: Floats) -> dict:
    """The fields of a task with one query at each point."""
    m = len(points)
    fields = {"points": points, "point": np.arange(m), "split": np.zeros(m, dtype=np.int64)}
    return fields | {"out": out, "leverage": np.empty((0, 0))}


def _task(sites: Sites, columns: Floats, points: Floats, out: Floats) -> Task:
    """The task of averaging `columns` at each point, with no row held out."""
    values = np.ones((1 + len(columns), columns.shape[1]))
    values[1:] = columns
    sums = values
    if sites.renumbered:
        sums = np.array([np.bincount(sites.of_row, v) for v in values], dtype=float)
    return Task(
        rows=np.empty(0, dtype=np.int64),
        bounds=np.zeros(2, dtype=np.int64),
        site=sites.of_row,
        values=values,
        q=len(columns),
        sums=sums,
        kept=sums.copy(),
        stretch=np.empty((0, 0)),
        **_queries(points, out),
    )


@compiled
def hold_out(task: Task, site: Ints, sums: Floats, kept: Floats, old: Whole, new: Whole) -> None:
    """Put the rows of split `old` back into `kept`, and take out those of `new`; −1 is none."""
    rows, bounds, values = task.rows, task.bounds, task.values
    if old >= 0:
        for t in range(bounds[old], bounds[old + 1]):
            g = site[rows[t]]
            for v in range(len(values)):
                kept[v, g] = sums[v, g]
    if new >= 0:
        for t in range(bounds[new], bounds[new + 1]):
            g = site[rows[t]]
            kept[0, g] -= 1
            for v in range(1, len(values)):
                kept[v, g] = kept[v, g] - values[v, rows[t]] if kept[0, g] else 0.0
