"""The kinds of figure. Each is a function in a file of this package, and one line of `KINDS`.

The function takes a `View`, which is a study's results under a figure's options. It yields a `Plot`
for each figure that they call for, or nothing. Reading a study file imports this table, so it
imports no drawing library.
"""

from typing import NamedTuple

# The options that choose what is shown. Those that dress a figure are the same for every kind.
MODELS = ("model", "scenario")
PATHS = (*MODELS, "complexities")
CURVES = (*PATHS, "curves")
ONE_FIT = (*PATHS, "replicate")


# What a kind may need of a study. `checks.py` tells these from the study file. Any other need is
# found wanting only in the tables.
ONE_X, TWO_X, PIXELS = "one predictor", "two predictors", "a square of pixels as predictors"
NUMBERS, CLASSES, FEW_CLASSES = "a regression", "classes", "at most two classes"
SIMULATION, OWN_DATA, TRUTH = "a simulation", "own data", "a known truth"
KEPT = "one of the first 12 scenarios, whose fits are stored"
VARIED, GRID = "a complexity that varies", "a model that varies several parameters"
LOCAL, SLOPES = "knn or kernel", "a model with slopes"
TREND, TREND_IN_N = "an axis with three numbers or more", "three values of n or more"
CV, LOSSES, AUC = "an error estimator in `cv`", "several losses", "`losses: [auc]`"
SOURCES = "`metrics: [variance_sources]`"
CURVE = (ONE_X, FEW_CLASSES, KEPT)  # for a fit to be drawn over x


def illustration(name: str | None) -> str:
    return f"`illustration: {name}`"


class Kind(NamedTuple):
    function: str  # as `file:name`
    takes: tuple[str, ...]  # nothing, for an illustration's
    needs: tuple[str, ...]


GEOMETRY, SEGMENTATION = (illustration("dimension_geometry"),), (illustration("segmentation"),)
# In the order in which a report shows them. A kind's own words are in `vocabulary.py`.
KINDS = {
    "lines": Kind("lines:plots", (*CURVES, "y", "x", "hue", "row", "col"), ("a metric to draw",)),
    "images": Kind("data:image_plots", (*MODELS, "replicate"), (CLASSES, PIXELS)),
    "effects": Kind("data:effect_plots", ONE_FIT, (NUMBERS, SLOPES)),
    "window": Kind("window:plots", ONE_FIT, (*CURVE, LOCAL, "at most 2,000 rows")),
    "fits": Kind("fits:plots", (*ONE_FIT, "curves"), (*CURVE, VARIED)),
    "fitted_models": Kind("fits:model_plots", ONE_FIT, CURVE),
    "surfaces": Kind("surfaces:plots", ONE_FIT, (NUMBERS, TWO_X, KEPT)),
    "boundaries": Kind("boundaries:plots", ONE_FIT, (CLASSES, TWO_X, KEPT)),
    "overview": Kind("overview:plots", MODELS, ("a model that could be fitted",)),
    "trends": Kind("trends:plots", (*MODELS, "curves"), (TREND,)),
    "trend_decomposition": Kind("trends:part_plots", (*MODELS, "curves"), (SIMULATION, TREND)),
    "error_curves": Kind("curves:error_plots", CURVES, (VARIED,)),
    "grid": Kind("curves:grid_plots", CURVES, (GRID,)),
    "decomposition": Kind("curves:part_plots", CURVES, (SIMULATION, VARIED)),
    "shares": Kind("shares:plots", PATHS, (SIMULATION, TRUTH)),
    "variance_sources": Kind("shares:source_plots", PATHS, (SOURCES,)),
    "refits": Kind("refits:plots", PATHS, (SIMULATION, TRUTH, *CURVE)),
    "variance_maps": Kind("variance_maps:plots", PATHS, (SIMULATION, TRUTH, TWO_X, KEPT)),
    "effective_df": Kind("effective_df:plots", CURVES, (VARIED, "degrees of freedom")),
    "losses": Kind("losses:plots", PATHS, (LOSSES, VARIED)),
    "best_complexity": Kind("best_complexity:plots", PATHS, (TREND, VARIED)),
    "convergence": Kind("coefficients:convergence_plots", MODELS, (TREND_IN_N, SLOPES)),
    "splits": Kind("splits:plots", MODELS, (CV, "held-out rows")),
    "cross_validation": Kind("estimates:plots", CURVES, (CV, VARIED)),
    "estimates": Kind("estimates:gap_plots", CURVES, (SIMULATION, CV, VARIED)),
    "selection": Kind("selection:plots", MODELS, (SIMULATION, CV, VARIED)),
    "ranking": Kind("ranking:plots", MODELS, ("tuned models",)),
    "coefficients": Kind("coefficients:plots", PATHS, (SLOPES, "their standard errors")),
    "coefficient_paths": Kind("slopes:plots", PATHS, (VARIED, SLOPES)),
    "chosen": Kind("slopes:chosen_plots", PATHS, (VARIED, SLOPES, "a method that selects them")),
    "roc": Kind("roc:plots", PATHS, (AUC,)),
    "confusion": Kind("confusion:plots", MODELS, (OWN_DATA, CLASSES)),
    "predictions": Kind("predictions:plots", MODELS, (OWN_DATA, NUMBERS)),
    "interpretability": Kind("ranking:interpretability_plots", MODELS, ("tuned models",)),
    "closed_form": Kind(
        "closed_form:plots", MODELS, (TRUTH, "`linear` along p, n or `predictors`")
    ),
    "curse": Kind("dimension_geometry:curse_plots", (), GEOMETRY),
    "share_inside": Kind("dimension_geometry:cube_plots", (), GEOMETRY),
    "minimisers": Kind("loss_minimisers:plots", (), (illustration("loss_minimisers"),)),
    "segmentation": Kind("segmentation:plots", (), SEGMENTATION),
    "within_cluster": Kind("segmentation:error_plots", (), SEGMENTATION),
}
