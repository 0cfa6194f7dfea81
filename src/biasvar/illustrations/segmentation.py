"""Learning without a response: K-means on the colours of a synthetic landscape."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Interval

from biasvar.arrays import Floats, Ints
from biasvar.illustrations.base import Columns, Illustration
from biasvar.seeds import stream

Clusters = Annotated[int, Interval(ge=1, le=20)]

CHANNELS = ("red", "green", "blue")


class Clustering(NamedTuple):
    centres: Floats
    cluster: Ints  # of each row
    errors: Floats  # each row's squared distance from its centre


@dataclass(frozen=True, kw_only=True)
class Segmentation(Illustration):
    clusters: Clusters = 3  # K for the picture
    most_clusters: Clusters = 8  # the error curve runs from K = 1 to this
    height: Annotated[int, Interval(ge=16, le=400)] = 144  # in pixels; the width is 4/3 of it
    starts: Annotated[int, Interval(ge=1, le=50)] = 6  # K-means keeps the best of these

    def tables(self, seed: int) -> dict[str, Columns]:
        image = landscape(stream(seed, "image"), self.height)
        colours = image.reshape(-1, 3)
        row, column = np.indices(image.shape[:2]).reshape(2, -1)
        ks = np.arange(1, max(self.clusters, self.most_clusters) + 1)
        path = list(k_means(colours, len(ks), self.starts, stream(seed, "starts")))
        centres, cluster, _ = path[self.clusters - 1]
        error = np.array([clustering.errors.mean() for clustering in path])
        return {
            "pixels": {
                "row": row,
                "column": column,
                **dict(zip(CHANNELS, colours.T, strict=True)),
                "cluster": cluster,
                **{f"centre_{name}": centres[cluster, j] for j, name in enumerate(CHANNELS)},
            },
            "within_cluster": {"clusters": ks, "error": error, "explained": 1 - error / error[0]},
        }


def k_means(x: Floats, most: int, starts: int, rng: np.random.Generator) -> Iterator[Clustering]:
    """The best clustering found for each K from 1 to `most`.

    Each start adds one centre to the clustering before, drawn as in k-means++. Lloyd's iterations
    never raise the error, so it falls with K, which unrelated starts would not ensure.
    """
    from scipy.cluster.vq import kmeans, vq

    def settle(start: Floats) -> Clustering:
        centres, _ = kmeans(x, start, thresh=1e-9)
        cluster, distance = vq(x, centres)
        return Clustering(centres, cluster.astype(np.int64), distance**2)

    best = settle(x[:1])
    yield best
    for _ in range(1, most):
        added = rng.choice(x, starts, p=best.errors / best.errors.sum())
        tries = [settle(np.vstack([best.centres, centre])) for centre in added]
        best = min(tries, key=lambda clustering: clustering.errors.sum())
        yield best


def landscape(rng: np.random.Generator, height: int) -> Floats:
    """Sky, sun, hills and a field, shaded and grainy: (height, width, 3), from 0 to 1."""
    down, across = np.indices((height, height * 4 // 3)) / height
    image = np.empty((*down.shape, 3))

    def paint(where: np.ndarray, top: tuple[float, ...], bottom: tuple[float, ...]) -> None:
        depth = (down[where] - down[where].min()) / np.ptp(down[where])
        image[where] = np.outer(1 - depth, top) + np.outer(depth, bottom)

    paint(down >= 0, (0.25, 0.45, 0.85), (0.8, 0.9, 1.0))
    paint(np.hypot(down - 0.22, across - 1.02) < 0.12, (1.0, 0.9, 0.4), (1.0, 0.72, 0.25))
    paint(down > 0.48 + 0.09 * np.sin(6 * across + 2), (0.25, 0.48, 0.3), (0.1, 0.3, 0.15))
    paint(down > 0.76 + 0.05 * np.sin(3.5 * across), (0.95, 0.82, 0.42), (0.8, 0.58, 0.2))
    paint(
        (abs(across - 0.3) < 0.04) & (abs(down - 0.74) < 0.17), (0.25, 0.15, 0.1), (0.4, 0.3, 0.2)
    )
    paint(np.hypot(down - 0.48, across - 0.3) < 0.16, (0.2, 0.45, 0.15), (0.05, 0.2, 0.08))
    return np.clip(image + rng.normal(scale=0.025, size=image.shape), 0, 1)
