"""Figures, drawn from a study's tables alone. `kinds` lists them and `draw` makes them."""
