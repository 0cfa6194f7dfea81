"""The built-in methods. Each is one file, imported when a study first names it."""

from importlib import import_module

from biasvar.methods.base import Coefficients, Fit, Method, Parameter, Shape, Solver, Splits

__all__ = [
    "METHODS",
    "Coefficients",
    "Fit",
    "Method",
    "Parameter",
    "Shape",
    "Solver",
    "Splits",
    "built_in",
]

# The name in a study file, which is also the file's name, and the class in that file.
METHODS = {
    "linear": "Linear",
    "polynomial": "Polynomial",
    "step": "Step",
    "ridge": "Ridge",
    "smoothing_spline": "SmoothingSpline",
    "thin_plate": "ThinPlate",
    "knn": "Knn",
    "kernel": "Kernel",
    "tree": "Tree",
    "forest": "Forest",
    "boosting": "Boosting",
    "logistic": "Logistic",
    "sigmoid": "Sigmoid",
    "neural_net": "NeuralNet",
    "forward_selection": "ForwardSelection",
    "best_subset": "BestSubset",
    "lasso": "Lasso",
}


def built_in(name: str) -> type[Method]:
    return getattr(import_module(f"biasvar.methods.{name}"), METHODS[name])
