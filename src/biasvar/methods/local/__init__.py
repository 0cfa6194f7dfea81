"""The solvers that average nearby responses: `knn`, `kernel` and `step`.

These modules load Numba, so a method imports them only when it makes a solver. One more letter
is used in shapes: G counts the sites, which are the distinct rows of x.
"""
