"""Which figures a shape gets, that they can be read, and the files that they become."""

import json
import re
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from pictures import flaws

import biasvar
from biasvar.figures import theme
from biasvar.figures.draw import draw, figure_names, painted, plan, write_figures
from biasvar.figures.kinds import KINDS
from biasvar.figures.options import READERS
from biasvar.figures.settle import settle
from biasvar.tables.results import ResultTables

EXPECTED = {
    "curve": "fits decomposition refits refits_2 effective_df losses splits cross_validation"
    " estimates selection ranking interpretability",
    "single": "fitted_models refits coefficients",
    "dozen": "error_curves decomposition effective_df ranking",
    "fifty": "overview trends trends_2 trend_decomposition error_curves decomposition"
    " best_complexity",
    "plane": "surfaces variance_maps coefficients",
    "mixture": "boundaries error_curves decomposition decomposition_2 effective_df ranking",
    "descent": "trend_decomposition closed_form",
    "sparse": "overview trends trend_decomposition error_curves grid decomposition"
    " coefficient_paths chosen",
    "own numbers": "fits fitted_models ranking coefficients predictions",
    "own classes": "boundaries error_curves confusion",
}


@pytest.mark.parametrize("name", EXPECTED)
def test_figures_follow_from_the_shape_and_can_be_read(study, drawn, name):
    assert figure_names(study(name)) == EXPECTED[name].split()
    for figure_name, (_, plot, *_) in plan(study(name)).items():
        figure, caption = drawn(name, figure_name)
        assert flaws(figure) == [], figure_name
        assert len(figure.axes) <= 12
        assert figure.get_figheight() < 9.5
        assert caption.endswith(".")
        assert set(plot.tables) <= set(study(name).tables)


def test_the_name_of_a_study_does_not_choose_its_figures(study):
    results = study("single")
    renamed = ResultTables(results.manifest | {"name": "double_descent"}, results.tables)
    assert figure_names(renamed) == figure_names(results)


def test_a_kind_is_drawn_on_request_only_where_it_can_be(study):
    results = study("own numbers")
    written = results.manifest["study"] | {"figures": list(KINDS)}
    asking = ResultTables(results.manifest | {"study": written}, results.tables)
    added = set(figure_names(asking)) - set(figure_names(results))
    assert {"splits", "effective_df", "interpretability"} <= added
    assert not added & {"closed_form", "decomposition", "refits", "boundaries"}


def test_captions_say_what_was_left_out(drawn):
    assert "Shows 3 of the 50 scenarios" in drawn("fifty", "error_curves")[1]
    assert "Not shown: line." in drawn("fifty", "error_curves")[1]
    assert "Shows" not in drawn("fifty", "overview")[1]


def test_files_are_the_same_every_time_and_users_text_stays_text(study, tmp_path):
    first = write_figures(study("single"), tmp_path / "a")
    with matplotlib.rc_context({"font.size": 30, "savefig.bbox": "tight", "text.usetex": True}):
        second = write_figures(study("single"), tmp_path / "b")
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]
    assert not any(re.search(rb"CreationDate|dc:date", path.read_bytes()) for path in first)

    names = EXPECTED["single"].split()
    files = {f"{name}.{suffix}" for name in names for suffix in ("png", "svg", "pdf")}
    assert {path.name for path in first} == files | {"captions.json"}
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {*first, *second}
    captions = json.loads((tmp_path / "a" / "captions.json").read_text(encoding="utf-8"))
    assert [entry["name"] for entry in captions] == names
    assert all(list(entry) == ["name", "title", "caption", "tables"] for entry in captions)
    for name in ("fitted_models", "refits"):
        assert (
            "../<b>R&D_50% $x$"
            in ElementTree.parse(tmp_path / "a" / f"{name}.svg").getroot().itertext()
        )


def test_drawing_leaves_matplotlib_as_it_was(study):
    from matplotlib import pyplot

    before = dict(matplotlib.rcParams.copy()), pyplot.get_fignums()
    figure = draw(study("single"), "shares")
    assert figure.axes[0].get_xlabel() == "MSE"
    assert (dict(matplotlib.rcParams.copy()), pyplot.get_fignums()) == before


def test_an_unknown_figure_names_the_nearest(study):
    with pytest.raises(
        biasvar.StudyError, match=r"did you mean 'refits'.*expected one of.*decomposition"
    ):
        draw(study("single"), "refit")


def test_slides_are_sixteen_by_nine(drawn):
    assert drawn("plane", "surfaces")[0].bbox.size == pytest.approx([1920, 1080])
    assert drawn("single", "coefficients")[0].get_figwidth() == 7


def test_listing_the_kinds_imports_no_heavy_library():
    code = "import sys, biasvar.figures.options; print({'matplotlib', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_constant_predictor_spans_no_plane(tmp_path):
    rows = "".join(f"{i},1,{i % 2}\n" for i in range(20))
    (tmp_path / "flat.csv").write_text("a,b,y\n" + rows)
    data = {"file": str(tmp_path / "flat.csv"), "target": "y", "features": ["a", "b"]}
    results = biasvar.run({"data": data, "models": {"knn": "knn"}})
    assert figure_names(results) == ["error_curves", "confusion"]


def test_the_manual_lists_every_kind():
    manual = (Path(__file__).parents[2] / "docs" / "figures.md").read_text(encoding="utf-8")
    assert [kind for kind in KINDS if f"`{kind}`" not in manual] == []
    assert [option for option in READERS if f"`{option}`" not in manual] == []


def test_a_notebook_shows_a_figure_and_a_retouched_one_keeps_its_fonts(study, tmp_path):
    figure = study("single").figure("shares")
    assert figure._repr_png_()[0].startswith(b"\x89PNG")
    figure.savefig(tmp_path / "mine.pdf")
    assert b"/Type3" not in (tmp_path / "mine.pdf").read_bytes()


def test_long_names_widen_a_lone_panel():
    models = {
        f"Nearest neighbours with exactly {k} of them, untuned": {
            "method": "knn",
            "params": {"k": k},
        }
        for k in range(1, 7)
    }
    results = biasvar.run({"scenario": {"truth": "x", "n": 20}, "models": models, "cv": {}})
    figure = draw(results, "fitted_models")
    assert figure.get_figheight() < 0.7 * figure.get_figwidth()


@pytest.mark.parametrize("dpi", [72, 110, 300])
def test_no_text_is_cut_off_at_another_resolution(study, dpi):
    figure = draw(study("fifty"), "overview")
    figure.set_dpi(dpi)
    assert flaws(figure) == []


@pytest.mark.parametrize("name", ["fits", "ranking", "effective_df"])
def test_a_settled_figure_looks_the_same(study, name):
    settings = theme.settings(None) | {"axes.grid": True}
    canvas = painted(plan(study("curve"))[name], settings)[0]
    pictures = [BytesIO(), BytesIO()]
    canvas.figure.savefig(pictures[0], format="raw")
    with matplotlib.rc_context(settings):
        settle(canvas)
    canvas.figure.savefig(pictures[1], format="raw")
    before, after = (
        np.frombuffer(picture.getvalue(), np.uint8).astype(int) for picture in pictures
    )
    assert np.mean(np.abs(before - after) > 30) < 1e-4
