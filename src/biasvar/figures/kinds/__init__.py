"""The kinds of figure. Each is a function in a file of this package, and one line below.

The function takes a `View`, which is a study's results under a figure's options. It yields a `Plot`
for each figure that they call for, or nothing. Reading a study file imports this table, so it
imports no drawing library.
"""

# In the order in which a report shows them.
OF_MODELS = {
    "fits": "fits:plots",
    "fitted_models": "fits:model_plots",
    "surfaces": "surfaces:plots",
    "boundaries": "boundaries:plots",
    "overview": "overview:plots",
    "trends": "trends:plots",
    "trend_decomposition": "trends:decomposition_plots",
    "error_curves": "curves:error_plots",
    "decomposition": "curves:decomposition_plots",
    "shares": "shares:plots",
    "refits": "refits:plots",
    "variance_maps": "variance_maps:plots",
    "effective_df": "effective_df:plots",
    "losses": "losses:plots",
    "best_complexity": "best_complexity:plots",
    "convergence": "coefficients:convergence_plots",
    "splits": "splits:plots",
    "cross_validation": "cross_validation:plots",
    "selection": "selection:plots",
    "ranking": "ranking:plots",
    "coefficients": "coefficients:plots",
    "confusion": "confusion:plots",
    "predictions": "predictions:plots",
    "interpretability": "ranking:interpretability_plots",
    "closed_form": "closed_form:plots",
}
OF_ILLUSTRATIONS = {
    "curse": "dimension_geometry:curse_plots",
    "share_inside": "dimension_geometry:cube_plots",
    "minimisers": "loss_minimisers:plots",
    "segmentation": "segmentation:plots",
    "within_cluster": "segmentation:error_plots",
}
KINDS = OF_MODELS | OF_ILLUSTRATIONS
