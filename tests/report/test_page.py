import json
import shutil
import subprocess
import sys
import zlib
from base64 import b64decode
from html.parser import HTMLParser
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from stored import CLIMBING, FORMULA, SCRIPT, TITLE, store

import biasvar
from biasvar.figures.style import QUANTITIES
from biasvar.report import write_report
from biasvar.report.design import design
from biasvar.report.slider import STEPS, slider


class Page(HTMLParser):
    """Each element in order, as its attributes, its `tag` and the `text` that follows its start."""

    def __init__(self, path):
        super().__init__()
        self.elements = [{"tag": "", "text": ""}]
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.elements.append({**dict(attrs), "tag": tag, "text": ""})

    def handle_data(self, data):
        self.elements[-1]["text"] += data

    def all(self, *tags, key="text"):
        return [e[key].strip() for e in self.elements if e["tag"] in tags and key in e]

    def sliders(self):
        return [json.loads(e["text"]) for e in self.elements if e.get("type") == "application/json"]


@pytest.fixture(scope="module")
def page(report):
    return Page(report)


@pytest.fixture(scope="module")
def folder(report):
    return report.parent / "50% #1?"


def test_a_study_is_told_in_order(page):
    headings = ["Findings", "Aims", "Data-generating mechanism", "Estimands", "Methods"]
    headings += ["Performance measures", "Figures", "Tables", "Replicates needed", "To reproduce"]
    found = page.all("h3", "dt", "summary")
    assert sorted(headings, key=found.index) == headings


def test_names_stay_text(page):
    assert {TITLE, FORMULA, CLIMBING} <= set(page.all("td"))
    assert SCRIPT in page.all("dd") and TITLE in page.all("a")
    assert "x" not in page.all("img", key="src")


def test_figures_are_embedded_and_every_link_resolves(page, report):
    drawn = list(report.parent.glob("*/figures/*.png"))
    sources = page.all("img", "script", "link", key="src")
    assert len(sources) == len(drawn) > 5 and all(s.startswith("data:image/") for s in sources)
    links = page.all("a", key="href")
    anchors = {f"#{anchor}" for anchor in page.all("span", "header", "h3", key="id")}
    files = {report.parent / unquote(link) for link in links if link not in anchors}
    assert all(file.is_file() for file in files) and set(drawn) <= files
    assert not any("#" in link or "?" in link for link in set(links) - anchors)


def test_the_slider_holds_the_stored_fits_and_errors(page, folder):
    results, path = biasvar.load(folder), page.sliders()[0][0]
    assert path["settings"] == ["20", "9", "3", "1"]
    low, high = path["view"]
    steps = np.frombuffer(zlib.decompress(b64decode(path["refits"])), "<i2").cumsum().cumsum()
    curves = low + (high - low) * steps.reshape(-1, 4, 101)[2] / STEPS
    ours = "scenario == @SCRIPT and model == @TITLE"
    fit = results.fits.query(f"{ours} and replicate == 2 and complexity == 9").prediction
    assert curves[1] == pytest.approx(fit.to_numpy(), abs=1e-3)
    errors = results.summary.query(f"{ours} and metric == 'test_mse'").estimate
    assert path["errors"][0]["values"] == pytest.approx(errors.tolist()[::-1], rel=1e-3)


@pytest.mark.parametrize("quantity", ["test", "train", "bias2", "variance"])
def test_the_slider_has_the_figures_colours(page, quantity):
    assert f".{quantity} {{ stroke: {QUANTITIES[quantity]['color']};" in page.all("style")[0]


def test_the_study_file_shown_reproduces_the_study(page, folder, tmp_path):
    command, source = page.all("pre")[:2]
    file = tmp_path / command.removeprefix("biasvar run ")
    file.write_text(source, "utf-8")
    pd.testing.assert_frame_equal(biasvar.run(file).summary, biasvar.load(folder).summary)


def test_it_is_written_alike_every_time_and_without_matplotlib(report, folder):
    code = (
        "import sys; from biasvar.report import write_report;"
        "write_report(sys.argv[2:], sys.argv[1]); assert 'matplotlib' not in sys.modules"
    )
    again, others = report.with_name("again.html"), map(report.with_name, ["picture", "own"])
    subprocess.run([sys.executable, "-c", code, again, folder, *others], check=True)
    assert again.read_bytes() == report.read_bytes()


def test_failed_fits_are_listed_and_damage_stays_with_its_study(tmp_path):
    straight = {"truth": "x", "n": 20, "noise_sd": 0.2}
    results = biasvar.run({"scenario": straight, "models": {"m": "sigmoid"}, "cv": {}})
    folders = [store(results, tmp_path / name) for name in ("damaged", "whole")]
    (folders[0] / "summary.parquet").write_bytes(b"")
    write_report(folders, tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert any(text.startswith("cannot read") for text in page.all("p"))
    reason, count = next(results.failures.reason.value_counts().items())
    assert {str(count), reason} <= set(page.all("td"))


def test_kept_chapters_give_the_same_page_without_opening_the_results(report, folder, tmp_path):
    folders = [folder, report.with_name("picture"), report.with_name("own")]
    kept, again = (
        {f: tmp_path / f"{i}.json" for i, f in enumerate(folders)},
        report.with_name("k.html"),
    )
    write_report(folders[::-1], again, kept)
    kept[folders[1]].write_text(kept[folders[1]].read_text()[:99])
    write_report(folders, again, kept)
    assert again.read_bytes() == report.read_bytes()
    gone = {tmp_path / f.name: file for f, file in kept.items()}
    write_report(gone, again, gone)
    assert again.read_bytes() == report.read_bytes()
    write_report(folders[:1], again, kept)
    assert "All studies" not in again.read_text("utf-8")


def test_the_slider_keeps_the_least_error_and_names_what_it_leaves_out():
    ks = {"method": "knn", "vary": {"k": {"from": 1, "to": 150}}}
    scenario = {"truth": "sin(6*x1)", "n": 160, "p": [1, 3], "noise_sd": [0.5, 1, 2], "test": 50}
    results = biasvar.run({"scenario": scenario, "models": {"m": ks}, "replicates": 20, "cv": {}})
    made, errors = slider(results), results.summary.query("metric == 'test_mse'")
    least = errors.loc[errors.groupby("scenario").estimate.idxmin()].set_index("scenario").setting
    assert len(made["paths"]) == 3 and made["omitted"].count("p=3") == 3
    for path in made["paths"]:
        assert len(path["settings"]) <= 41
        assert path["settings"][path["best"]] == least[path["label"].removeprefix("m: ")]


def test_on_a_grid_the_slider_holds_the_other_parameters_at_their_best():
    tree = {"method": "tree", "vary": {"depth": [1, 3, 6], "min_leaf": [1, 4]}}
    study = {"scenario": {"truth": "sin(6*x)", "n": 40}, "models": {"m": tree}, "replicates": 20}
    results = biasvar.run(study | {"cv": {}})
    errors = results.summary.query("metric == 'test_mse'")
    leaf, (path,) = errors.param_min_leaf[errors.estimate.idxmin()], slider(results)["paths"]
    assert path["label"] == f"m (min_leaf = {float(leaf):g})" and path["settings"] == [
        "1",
        "3",
        "6",
    ]
    expected = errors.estimate[errors.param_min_leaf == leaf].tolist()
    assert path["errors"][0]["values"] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(("kept", "shown"), [("pdf", ""), ("png", "webp"), ("svg", "svg+xml")])
def test_any_one_format_of_figures_gives_a_report(report, tmp_path, kept, shown):
    others = shutil.ignore_patterns(*(f"*.{suffix}" for suffix in {"pdf", "png", "svg"} - {kept}))
    folder = shutil.copytree(report.with_name("picture"), tmp_path / "picture", ignore=others)
    write_report([folder], tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert any(link.endswith(kept) for link in page.all("a", key="href"))
    media = {source.partition(";")[0] for source in page.all("img", key="src")}
    assert media == ({f"data:image/{shown}"} if shown else set())


@pytest.mark.parametrize("labels", [("no", "yes"), (-1, 5), (False, True)])
def test_the_slider_draws_any_two_classes_at_0_and_1(labels):
    x = np.linspace(0, 1, 20)
    table = pd.DataFrame({"x": x, "y": [labels[i % 3 == 0] for i in range(20)]})
    models = {"m": {"method": "knn", "vary": {"k": [1, 5]}}}
    data = {"table": table, "target": "y", "task": "classification"}
    (path,) = slider(biasvar.run({"data": data, "models": models, "replicates": 2}))["paths"]
    (low, high), packed = path["view"], zlib.decompress(b64decode(path["dots"][1]))
    heights = low + (high - low) * np.frombuffer(packed, "<i2").cumsum().cumsum() / STEPS
    assert heights == pytest.approx([float(i % 3 == 0) for i in range(20)], abs=1e-3)


@pytest.mark.parametrize("vary", ["df", {"df": None}])
def test_a_model_tuned_within_its_fits_may_name_a_default_grid(vary):
    model = {"method": "ridge", "vary": vary, "tuned_by": {"kfold": 3}}
    scenario = {"truth": "x1", "p": 3, "n": 20, "test": 10}
    results = biasvar.run({"scenario": scenario, "models": {"m": model}, "cv": {}, "replicates": 2})
    [varied] = design(results)["methods"].rows["varied"]
    assert varied == 'the default grid of df, chosen within every fit by kfold = 3, rule = "min"'
