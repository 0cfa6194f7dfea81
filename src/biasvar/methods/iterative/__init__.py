"""Solvers for the methods that have no closed form."""
