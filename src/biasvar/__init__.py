"""Reproducible simulation studies of statistical learning methods."""
