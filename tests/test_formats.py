"""Results stored by a release open, whole, in every later one. Never regenerate `formats/`."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import biasvar
from biasvar.figures.draw import write_figures
from biasvar.report import write_report
from biasvar.tables.export import write_tables
from biasvar.tables.manifest import FORMAT

FORMATS = Path(__file__).with_name("formats")
# What each held when it was stored: the sum of its estimates, and the shape of each table.
STORED = {
    "1/simulated": (
        5.307985673835982,
        {
            "coefficients": (2, 19),
            "comparison": (2, 11),
            "failures": (13, 10),
            "fits": (5555, 11),
            "pointwise": (303, 18),
            "replicates": (55, 15),
            "samples": (240, 10),
            "selection": (54, 15),
            "selection_summary": (4, 21),
            "summary": (36, 20),
            "surfaces": (603, 14),
            "tuned": (2, 14),
        },
    ),
    "1/observed": (
        2.8,
        {
            "coefficients": (4, 11),
            "comparison": (2, 11),
            "confusion": (8, 9),
            "predictions": (30, 14),
            "replicates": (6, 11),
            "samples": (30, 12),
            "selection": (8, 15),
            "selection_summary": (4, 21),
            "summary": (6, 20),
            "tuned": (2, 14),
        },
    ),
    "2/simulated": (
        31.097702508293043,
        {
            "coefficients": (8, 24),
            "comparison": (4, 14),
            "fits": (1920, 14),
            "pointwise": (96, 23),
            "replicates": (120, 22),
            "roc": (606, 13),
            "samples": (280, 13),
            "selection": (160, 20),
            "selection_summary": (8, 29),
            "summary": (92, 24),
            "tuned": (4, 20),
            "tuned_metrics": (23, 17),
        },
    ),
    "2/own": (
        0.4444444444444444,
        {
            "coefficients": (4, 13),
            "comparison": (2, 13),
            "confusion": (8, 9),
            "predictions": (72, 15),
            "replicates": (6, 12),
            "samples": (36, 12),
            "selection": (8, 18),
            "selection_summary": (4, 27),
            "summary": (6, 22),
            "tuned": (2, 21),
            "tuned_metrics": (4, 15),
        },
    ),
}


def test_every_format_has_a_stored_result():
    assert {int(name.split("/")[0]) for name in STORED} == set(range(1, FORMAT + 1))


@pytest.mark.parametrize("name", STORED)
def test_a_stored_result_opens_whole_and_is_redrawn(name, tmp_path):
    total, shapes = STORED[name]
    folder = shutil.copytree(FORMATS / name, tmp_path / "study")
    results = biasvar.load(folder)
    for table, shape in shapes.items():
        stored = pd.read_parquet(folder / f"{table}.parquet")
        assert stored.shape == shape
        pd.testing.assert_frame_equal(getattr(results, table)[stored.columns], stored)
    assert results.summary.estimate.sum() == pytest.approx(total, rel=1e-12)
    assert write_tables(results, folder / "tables")
    assert any(file.suffix == ".png" for file in write_figures(results, folder / "figures"))
    write_report([folder], tmp_path / "report.html")
    assert results.manifest["title"] in (tmp_path / "report.html").read_text(encoding="utf-8")
