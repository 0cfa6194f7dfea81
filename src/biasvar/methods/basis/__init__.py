"""Least squares, plain or penalised, in an orthonormal basis of the training rows."""
