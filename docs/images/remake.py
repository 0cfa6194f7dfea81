"""Remake the images in this folder from the shipped studies' results, after `make results`."""

from pathlib import Path

from PIL import Image

import biasvar

FOLDER = Path(__file__).parent
RESULTS = FOLDER.parents[1] / "results"

# For each study, the image's name and the figure that it shows.
IMAGES = {
    "overfitting": {"overfitting": "fits", "decomposition": "decomposition"},
    "smoothers": {"refits": "refits", "window": "window"},
    "mixture": {"boundaries": "boundaries"},
    "income": {"surfaces": "surfaces"},
    "cross_validation": {"selection": "selection", "cross_validation": "cross_validation"},
    "error_estimates": {"estimates": "estimates"},
    "sparsity": {"sparsity": "error"},
    "ensembles": {"features": "features"},
    "double_descent": {"double_descent": "closed_form"},
}

for study, images in IMAGES.items():
    results = biasvar.load(RESULTS / study)
    for name, figure in images.items():
        path = FOLDER / f"{name}.png"
        results.figure(figure).savefig(path, dpi=150)
        palette = Image.open(path).convert("RGB").quantize(255, Image.Quantize.MAXCOVERAGE)
        palette.save(path, optimize=True)  # a third of the size
