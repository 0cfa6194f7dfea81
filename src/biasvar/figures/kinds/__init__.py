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


class Kind(NamedTuple):
    function: str  # as `file:name`
    takes: tuple[str, ...]  # nothing, for an illustration's
    needs: str  # of the study, for the message when it cannot be drawn


# In the order in which a report shows them.
KINDS = {
    "lines": Kind("lines:plots", (*CURVES, "y", "x", "hue", "row", "col"), "a metric to draw"),
    "images": Kind("data:image_plots", (*MODELS, "replicate"), "classes, and a square of pixels"),
    "effects": Kind("data:effect_plots", ONE_FIT, "a regression, and a model with slopes"),
    "window": Kind("window:plots", ONE_FIT, "knn or kernel, on one predictor"),
    "fits": Kind("fits:plots", (*ONE_FIT, "curves"), "one predictor, and a complexity that varies"),
    "fitted_models": Kind("fits:model_plots", ONE_FIT, "one predictor, and at most two classes"),
    "surfaces": Kind("surfaces:plots", ONE_FIT, "a regression on two predictors"),
    "boundaries": Kind("boundaries:plots", ONE_FIT, "classes on two predictors"),
    "overview": Kind("overview:plots", MODELS, "a model that could be fitted"),
    "trends": Kind("trends:plots", (*MODELS, "curves"), "an axis with three numbers or more"),
    "trend_decomposition": Kind("trends:part_plots", (*MODELS, "curves"), "a simulated trend"),
    "error_curves": Kind("curves:error_plots", CURVES, "a complexity that varies"),
    "grid": Kind("curves:grid_plots", CURVES, "a model that varies several parameters"),
    "decomposition": Kind("curves:part_plots", CURVES, "a simulation whose complexity varies"),
    "shares": Kind("shares:plots", PATHS, "a simulation with a known truth"),
    "variance_sources": Kind("shares:source_plots", PATHS, "`metrics: [variance_sources]`"),
    "refits": Kind("refits:plots", PATHS, "a simulation with one predictor and a known truth"),
    "variance_maps": Kind("variance_maps:plots", PATHS, "two predictors and a known truth"),
    "effective_df": Kind("effective_df:plots", CURVES, "a varied model with degrees of freedom"),
    "losses": Kind("losses:plots", PATHS, "several losses, and a complexity that varies"),
    "best_complexity": Kind("best_complexity:plots", PATHS, "a trend whose complexity varies"),
    "convergence": Kind("coefficients:convergence_plots", MODELS, "coefficients at three n"),
    "splits": Kind("splits:plots", MODELS, "a `cv` that holds rows out"),
    "cross_validation": Kind("estimates:plots", CURVES, "`cv`, and a complexity that varies"),
    "estimates": Kind("estimates:gap_plots", CURVES, "a simulation with `cv`, and a varied model"),
    "selection": Kind("selection:plots", MODELS, "a simulation with `cv`, and a varied model"),
    "ranking": Kind("ranking:plots", MODELS, "tuned models"),
    "coefficients": Kind("coefficients:plots", PATHS, "coefficients with standard errors"),
    "coefficient_paths": Kind("slopes:plots", PATHS, "a varied model with coefficients"),
    "chosen": Kind("slopes:chosen_plots", PATHS, "a varied model that selects predictors"),
    "roc": Kind("roc:plots", PATHS, "`losses: [auc]`"),
    "confusion": Kind("confusion:plots", MODELS, "own data with classes"),
    "predictions": Kind("predictions:plots", MODELS, "own data with a numeric target"),
    "interpretability": Kind("ranking:interpretability_plots", MODELS, "tuned models"),
    "closed_form": Kind("closed_form:plots", MODELS, "`linear` along p, n or `predictors`"),
    "curse": Kind("dimension_geometry:curse_plots", (), "`illustration: dimension_geometry`"),
    "share_inside": Kind("dimension_geometry:cube_plots", (), "`illustration: dimension_geometry`"),
    "minimisers": Kind("loss_minimisers:plots", (), "`illustration: loss_minimisers`"),
    "segmentation": Kind("segmentation:plots", (), "`illustration: segmentation`"),
    "within_cluster": Kind("segmentation:error_plots", (), "`illustration: segmentation`"),
}
