"""Studies that fit no model over replicates. Each is one file, and one line in the table below."""

from importlib import import_module

from biasvar.illustrations.base import Illustration

__all__ = ["ILLUSTRATIONS", "Illustration", "illustration"]

# The name in a study file, which is also the file's name, and the class in that file.
ILLUSTRATIONS = {
    "dimension_geometry": "DimensionGeometry",
    "loss_minimisers": "LossMinimisers",
    "segmentation": "Segmentation",
}


def illustration(name: str) -> type[Illustration]:
    return getattr(import_module(f"biasvar.illustrations.{name}"), ILLUSTRATIONS[name])
