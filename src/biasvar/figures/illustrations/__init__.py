"""The figures of each illustration, in a module of the same name."""

from collections.abc import Iterator
from importlib import import_module

from biasvar.figures.kinds import Plot
from biasvar.figures.view import View


def plots(view: View) -> Iterator[Plot]:
    name = view.manifest["illustration"]
    return import_module(f"{__name__}.{name}").plots(view)
