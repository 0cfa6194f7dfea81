"""Refuse a study's wrong figures before anything is fitted."""

from biasvar.figures.options import check_figures

__all__ = ["check_figures"]
