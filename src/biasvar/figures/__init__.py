"""Figures, drawn from a study's tables alone.

`kinds/` holds the kinds of figure, `draw` makes them, and the other files are what kinds share.
"""
