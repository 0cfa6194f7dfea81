"""Thin-plate splines: f(x) = plane + Σ cᵢ φ(‖x − xᵢ‖), minimising RSS + penalty·cᵀKc.

Kᵢⱼ = φ(‖xᵢ − xⱼ‖), with φ(r) = r² log r for p = 2 and −r for p = 3, and c is orthogonal to every
plane. Then cᵀKc is the bending energy ∫‖∇²f‖², over 8π. Among such c, K has eigenvectors u and
eigenvalues d > 0. The function with c = u/d, less its least-squares plane, takes the values u on
the training rows and has the penalty 1/d: these functions and the planes are the basis.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from biasvar.arrays import Floats, Ints
from biasvar.methods.base import Shape
from biasvar.methods.basis.orthonormal import EPSILON, lengths, with_constant
from biasvar.methods.basis.penalised import PenalisedMethod, PenalisedSmoother, small_split_seconds
from biasvar.methods.basis.principal_axes import principal_axes
from biasvar.methods.basis.smoother import basis_memory
from biasvar.methods.costs import PASS, PRODUCT, eigen_seconds

MOST_ROWS = 10_000


@dataclass(frozen=True, kw_only=True)
class ThinPlate(PenalisedMethod):
    """From the plane, at df = p + 1, to interpolation, at penalty 0."""

    default_parameter: ClassVar = "df"
    parametric: ClassVar = False
    has_slopes = False

    def smoother(self, x: Floats) -> "PlateSolver":
        plates = PlateBasis(x)
        return PlateSolver(x, plates, self.penalties(plates.spectrum))

    def grid(self, shape: Shape) -> tuple[float, ...]:
        if self.parameter == "df":
            ends = float(min(shape.p + 1, shape.distinct)), float(shape.distinct)
            rounded = (float(f"{df:.3g}") for df in np.geomspace(*ends, 30)[1:-1])
            return tuple(sorted({*ends, *(df for df in rounded if ends[0] < df < ends[1])}))
        # The eigenvalues run from about n down to about the power 4 − p of the rows' spacing.
        unit = (shape.spread or 1.0) ** (4 - shape.p)
        least = 0.1 * shape.n ** (1 - 4 / shape.p)
        return tuple(float(f"{x:.2g}") for x in unit * np.geomspace(least, 10 * shape.n, 30))

    def refusal(self, shape: Shape) -> str | None:
        if shape.p not in (2, 3):
            other = "smoothing_spline" if shape.p == 1 else "kernel or knn"
            return f"it needs 2 or 3 predictors, not {shape.p}; use {other}"
        if shape.n > MOST_ROWS:
            return f"{shape.n:,} rows are past its limit of {MOST_ROWS:,}; lower n or use knn"
        return None

    def unsupported(self, value: float, shape: Shape) -> str | None:
        least = min(shape.p + 1, shape.distinct)
        if self.parameter == "df" and not least <= value <= shape.distinct:
            return f"df runs from {least} (a plane) to {shape.distinct} (interpolation) here"
        return None

    def seconds(self, shape: Shape) -> float:
        n, C = shape.n, len(self.values)
        split = min(small_split_seconds(n - shape.rows, n, C), eigen_seconds(shape.rows))
        products = (shape.queries + shape.held) * n * (PASS + (n + 3 * C) * PRODUCT)
        return eigen_seconds(n) + shape.splits * split + products

    def memory(self, shape: Shape) -> float:
        n, C, v = shape.n, len(self.values), shape.n - shape.rows
        systems = v * v * C if small_split_seconds(v, n, C) < eigen_seconds(shape.rows) else 0
        eigenvectors = 8.0 * 5 * n * n  # the kernel, and what finding them takes
        return eigenvectors + basis_memory(shape, n, C, v * (n + C) + systems)


class PlateBasis:
    """The planes, then the eigenvectors, for x (B, n, p)."""

    def __init__(self, x: Floats) -> None:
        from biasvar.methods.basis.radial import radial

        _, n, p = x.shape
        self.planes = principal_axes(x)
        # Lengths are measured in units of x's spread, so that no term of K swamps the others.
        unit = np.sqrt(self.planes.spectrum[:, 1:].sum(axis=1, keepdims=True) / n)
        self.unit = np.where(unit > 0, unit, 1)
        self.knots = self._scaled(x)
        N, K = self.planes.basis, np.empty((len(x), n, n))
        for knots, matrix in zip(self.knots, K, strict=True):
            radial(knots, knots, matrix)
        KN, resolution = K @ N.mT, 8 * EPSILON * (1 + lengths(K.reshape(len(x), -1)))[:, None]
        # Project the planes out of K, and give them the eigenvalue −1 to set them well apart.
        half = (KN - N.mT @ (N @ KN - np.eye(N.shape[1])) / 2) @ N
        d, U = np.linalg.eigh(K - half - half.mT)
        first = (d < -0.5).sum(axis=1).min()
        d, U = d[:, first:], U.mT[:, first:]
        U = U - (U @ N.mT) @ N
        self.basis = np.concatenate([N, U], axis=1)
        scale = self.unit ** (4 - p)
        free = np.where(self.planes.spectrum > 0, np.inf, 0)
        self.spectrum = np.concatenate([free, np.where(d > resolution, d * scale, 0)], axis=1)
        self.resolution = resolution * scale
        # From the planes and the kernel at a point to the functions there.
        self._mix = np.zeros((len(x), self.basis.shape[1], N.shape[1] + n))
        self._mix[:, : N.shape[1], : N.shape[1]] = np.eye(N.shape[1])
        self._mix[:, N.shape[1] :] = np.concatenate([-U @ KN, U], axis=2) * scale[..., None]

    def _scaled(self, points: Floats) -> Floats:
        return with_constant(points, self.planes.centre)[:, 1:] / self.unit[..., None]

    def at(self, points: Floats) -> Floats:
        """The planes, then d times each other function, at (B or R, m, p): (B or R, k, m)."""
        from biasvar.methods.basis.radial import radial

        planes, scaled = self.planes.at(points), self._scaled(points)
        (B, flat, m), (designs, k, width) = planes.shape, self._mix.shape
        values, functions = np.empty((width, m)), np.empty((B, k, m))
        for b in range(B):  # one design at a time, so that its values stay in cache
            values[:flat] = planes[b]
            radial(self.knots[b % designs], scaled[b], values[flat:])
            np.matmul(self._mix[b % designs], values, out=functions[b])
        return functions


class PlateSolver(PenalisedSmoother):
    def __init__(self, x: Floats, plates: PlateBasis, penalties: Floats) -> None:
        super().__init__(x, plates.basis, plates.spectrum, penalties)
        self.plates = plates
        # Rows too close for their eigenvalue to be resolved still tilt a smoothed fit. When
        # interpolating they count as tied.
        d, flat = plates.spectrum[:, None], plates.planes.basis.shape[1]
        total = d + penalties[..., None]
        resolved = (d > 0) | (total > 1e3 * plates.resolution[..., None])
        self.gain = 1 / np.where(resolved, total, np.inf)
        self.gain[..., :flat] = 1

    def basis_at(self, at: Floats) -> Floats:
        return self.plates.at(at)

    def rebind(self, x: Floats, designs: Ints, path: Ints) -> "PlateSolver":
        return PlateSolver(x, PlateBasis(x), self.penalties[designs][:, path])

    def large_split_seconds(self, v: int) -> float:
        return eigen_seconds(self.x.shape[1] - v)
