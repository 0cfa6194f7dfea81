"""A user's own figures: options, styles, formats and Axes."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from pictures import flaws, key, lines

import biasvar
from biasvar import figures
from biasvar.figures.draw import facts_of, of_entry, write_figures
from biasvar.figures.kinds import KINDS
from biasvar.figures.options import Entry
from biasvar.figures.theme import LETTERS
from biasvar.figures.vocabulary import can_show, vocabulary
from biasvar.results import Results
from biasvar.study import read_study

AWKWARD = "<b>R&D_50% $x$"
SMALL = {
    "scenario": {"truth": "x", "n": [10, 20], "test": 10},
    "models": {"knn": {"method": "knn", "vary": {"k": [1, 3]}}},
    "cv": {},
    "replicates": 2,
}


def with_keys(results, **keys):
    return Results(results.manifest | {"study": results.manifest["study"] | keys}, results.tables)


def svg_text(figure, folder):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(folder / "figure.svg")
    return [text.strip() for text in ElementTree.parse(folder / "figure.svg").getroot().itertext()]


@pytest.mark.parametrize(
    ("name", "kind"),
    [("curve", "fits"), ("curve", "refits"), ("curve", "ranking"), ("sparse", "lines"),
     ("own classes", "boundaries")],
)  # fmt: skip
def test_titles_limits_and_size_work_alike(study, name, kind):
    own = {"title": "T", "xlabel": "X", "ylabel": "Y", "xlim": [0.5, 3], "ylim": [-1, 2]}
    figure = study(name).figure(kind, size=[8, 6], **own)
    assert figure.get_suptitle() == "T"
    assert (figure.axes[0].get_xlim(), figure.axes[0].get_ylim()) == ((0.5, 3), (-1, 2))
    assert figure.axes[0].get_ylabel() == "Y" and "X" in [ax.get_xlabel() for ax in figure.axes]
    assert list(figure.get_size_inches()) == [8, 6]


def test_options_choose_what_is_shown(study):
    results = study("fifty")
    where = {"truth": "Sine", "n": 50, "noise_sd": 0.5}
    chosen = {"model": "knn", "curves": ["variance", "train_mse"], "complexities": [2, 8]}
    [ax] = results.figure("error_curves", scenario=where, **chosen).axes
    rows = results.summary.query("truth == 'Sine' and n == 50 and noise_sd == 0.5")
    variance = rows.query("model == 'knn' and metric == 'variance'").set_index("complexity")
    assert list(lines(ax)) == ["Variance", "Training MSE"]
    assert dict(lines(ax)["Variance"].get_xydata()) == variance.estimate[[2, 8]].to_dict()
    [same] = results.figure("error_curves", scenario=rows.scenario.iloc[0], **chosen).axes
    assert same.get_ylim() == ax.get_ylim()


def test_another_replicate_has_its_own_data_and_fit(study):
    results = study("curve")
    data, _ = results.figure("fits", model="_poly", complexities=[3], replicate=4).axes
    points = results.samples.query("replicate == 4")
    [fit] = [line for label, line in lines(data).items() if "degree = 3" in label]
    assert lines(data)["Data"].get_ydata() == pytest.approx(points.y.to_numpy())
    cubic = np.polyfit(points.x1, points.y, 3)
    assert fit.get_ydata() == pytest.approx(np.polyval(cubic, fit.get_xdata()), abs=1e-4)


def test_another_replicate_is_drawn_as_a_surface_beside_the_truth(study):
    results = study("plane")
    truth, fit = results.figure("surfaces", replicate=3).axes
    heights = results.samples.query("replicate == 3").y.to_numpy()
    assert truth.get_title() == "Truth"
    assert fit.lines[-1].get_data_3d()[2] == pytest.approx(heights)


def test_a_panel_keeps_its_tick_labels_in_any_axes_of_the_users(study):
    figure = Figure()
    for ax in (figure.subplots(1, 2)[1], figure.add_axes((0.1, 0.1, 0.3, 0.3))):
        study("sparse").figure("chosen", model="subset", ax=ax)
        assert ax.get_yticklabels()[0].get_text() == "x1"


def test_a_model_with_one_complexity_is_a_level_line_beside_each_path(study):
    figure = study("curve").figure("lines", x="complexity")
    assert [ax.get_xlabel() for ax in figure.axes] == ["Neighbours, k", "Degree"]
    assert [set(lines(ax)) for ax in figure.axes] == [{"knn", AWKWARD}, {"_poly", AWKWARD}]


def test_labels_and_colours_reach_a_metric_a_model_and_any_other_entry(study):
    labels = {"test_mse": "Testfehler", "knn": "Nachbarn", "Truth": "Wahrheit", "x": "Zeit"}
    colors = {"test_mse": "teal", "Truth": "red", "Best": "navy", "_poly": "black"}
    figure = study("curve").figure("fits", model="knn", labels=labels, colors=colors)
    data, errors = figure.axes
    assert {"Testfehler", "Wahrheit"} <= set(key(figure)) and "Truth" not in key(figure)
    assert (errors.get_title(), data.get_xlabel()) == ("Nachbarn", "Zeit")
    assert lines(errors)["Testfehler"].get_color() == "teal"
    assert lines(data)["Wahrheit"].get_color() == "red"
    assert to_hex("teal") in [to_hex(band.get_facecolor()[0]) for band in errors.collections]
    assert [[line.get_color() for line in ax.lines].count("navy") for ax in figure.axes] == [1, 1]


def test_only_a_figures_own_words_are_mathematics(study, tmp_path):
    own = {"title": r"$\alpha$", "labels": {"knn": r"$\beta$ and \$5"}}
    text = svg_text(study("curve").figure("ranking", **own), tmp_path)
    assert {"α", "β", AWKWARD} <= set(text)
    assert not any("alpha" in part or "beta" in part for part in text)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("fits", {"colour": "red"}, "did you mean 'colors'.*model, scenario, complexities"),
        ("ranking", {"replicate": 1}, "unknown option of ranking.*expected one of model, scenario"),
        ("fits", {"model": "nope"}, "expected one of knn, _poly"),
        ("fits", {"scenario": {"n": 41}}, "no scenario's n is 41; expected one of 40"),
        ("fits", {"complexities": [6]}, "no complexity is 6; expected one of 1, 2, 4, 8, 16"),
        ("fits", {"curves": "test_auc"}, "expected one of .*test_mse"),
        ("fits", {"replicate": 99}, "no stored replicate is 99; expected one of 0, 1"),
        ("fits", {"labels": {"Truht": "W"}}, "did you mean 'Truth'"),
        ("fits", {"colors": {"Truht": "red"}}, "did you mean 'Truth'"),
        ("fits", {"colors": {"Truth": "reddish"}}, "unknown colour"),
        ("fits", {"title": r"$\nope$"}, "cannot set .* as mathematics"),
        ("fits", {"ylim": 3}, "expected two limits"),
        ("fits", {"size": "poster"}, "paper, slide"),
        ("lines", {"x": "m"}, "expected one of model, scenario, metric, complexity"),
        ("boundaries", {}, "needs classes"),
    ],
)
def test_a_wrong_option_lists_the_right_ones(study, kind, options, message):
    with pytest.raises(biasvar.StudyError, match=message):
        study("curve").figure(kind, **options)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"figures": [{"kind": "fits", "model": "kn"}]}, r"figures\[0\].model: unknown model"),
        ({"figures": [{"kind": "fits", "complexities": 2}]}, "no complexity is 2"),
        ({"figures": [{"kind": "lines", "y": "nonzeros"}]}, "unknown metric"),
        ({"figures": [{"kind": "fits", "name": "../up"}]}, "letters, digits"),
        ({"figures": [{"kind": "fits", "name": n} for n in "aA"]}, "already named"),
        ({"figures": [{"title": "T"}]}, "needs a kind"),
        ({"figures": [{"kind": "fits", "labels": {"Truht": "W"}}]}, "did you mean 'Truth'.*Data, "),
        ({"figures": [{"kind": "fits", "labels": {"n = 11": "W"}}]}, "unknown key 'n = 11'"),
        ({"figures": [{"kind": "fits", "colors": {"kmn": "red"}}]}, "one of .*knn, train_mse"),
        ({"figures": [{"kind": "fits", "colors": {"Row": "red"}}]}, "unknown key 'Row'"),
        ({"figures": [{"kind": "fits", "replicate": 20}]}, r"replicate is 20; .* 0, 1, .*19$"),
        ({"figures": [{"kind": "boundaries", "title": "T"}]}, "needs classes"),
        ({"figures": [{"kind": "effects", "title": "T"}]}, "needs a model with slopes"),
        ({"figures": [{"kind": "trends", "title": "T"}]}, "needs an axis with three numbers"),
        ({"figures": [{"kind": "curse", "title": "T"}]}, "needs `illustration: dimension_geo"),
        ({"figures": [{"kind": "lines", "y": "regret"}]}, "regret needs .*`cv`"),
        ({"figures": [{"kind": "lines", "hue": "rule"}]}, "only regret"),
        ({"figures": [{"kind": "lines", "x": "n", "col": "n"}]}, "n is already the x"),
        (
            {
                "scenario": [{"truth": "x", "n": 10}, {"truth": "2*x", "n": 20}],
                "figures": [{"kind": "fits", "scenario": {"truth": "x", "n": 20}}],
            },
            "no scenario has all of these values; there are .*n=10",
        ),
        (
            {
                "scenario": {"truth": "x", "n": list(range(10, 23))},
                "figures": [{"kind": "fits", "scenario": {"n": 22}}],
            },
            "one of the first 12 scenarios",
        ),
        (
            {
                "scenario": {"truth": "x", "n": 30_000},
                "figures": [{"kind": "fits", "replicate": 3}],
            },
            "replicate is 3; expected one of 0, 1, 2$",
        ),
        ({"figure_formats": ["jpg"]}, "png, svg, pdf"),
        ({"figure_style": "gplot"}, "did you mean 'ggplot'"),
        ({"figure_style": {"font.sise": 3}}, "did you mean 'font.size'"),
    ],
)
def test_a_study_is_refused_before_it_runs(keys, message):
    with pytest.raises(biasvar.StudyError, match=message):
        read_study(SMALL | keys)


@pytest.mark.parametrize("name", ["curve", "mixture", "sparse", "ranked", "own classes"])
def test_no_kind_that_can_be_drawn_is_refused_from_the_study_file(study, name):
    results = study(name)
    possible = [kind for kind in KINDS if list(of_entry(results, Entry(kind, None, {}), True))]
    entries = [{"kind": kind, "title": "T"} for kind in possible]
    assert len(possible) > 5
    read_study(results.manifest["study"] | {"figures": entries})


@pytest.mark.parametrize("name", ["curve", "sparse", "ranked", "own classes"])
def test_every_legend_entry_and_axis_label_is_a_key_known_before_fitting(study, drawn, name):
    facts = facts_of(study(name))
    for figure, _ in (drawn(name, each) for each in study(name).figures):
        titles = [ax.get_xlabel() for ax in figure.axes] + [ax.get_ylabel() for ax in figure.axes]
        for texts, legend in ((key(figure), True), (titles, False)):
            words = vocabulary(facts, legend)
            assert [text for text in texts if not can_show(text, words)] == []


def test_labels_reach_the_name_of_an_axis_and_keep_the_numbers_beside_a_word(study):
    labels = {"snr": "Rauschen", "s": "Anzahl", "Truth": "not in this figure"}
    figure = study("sparse").figure("lines", x="snr", col="s", labels=labels)
    assert [ax.get_title() for ax in figure.axes] == ["Anzahl = 1", "Anzahl = 3"]
    assert figure.axes[0].get_xlabel() == "Rauschen"
    fits = study("curve").figure("fits", model="knn", labels={"rigid": "Starr", "k": "K"})
    assert "Starr: K = 16" in key(fits) and fits.axes[1].get_xlabel() == "K"
    ranking = study("curve").figure("ranking", labels={"test_mse": "Testfehler"})
    assert ranking.axes[0].get_xlabel() == "Testfehler"


@pytest.mark.parametrize(
    ("name", "kind", "entry"),
    [("own classes", "confusion", "knn"), ("sparse", "overview", "Shading"),
     ("sparse", "chosen", "Shading"), ("curve", "splits", "Held out")],
)  # fmt: skip
def test_colours_reach_heat_maps(study, name, kind, entry):
    shades = study(name).figure(kind, colors={entry: "teal"}).axes[0].collections[0].get_cmap()
    assert to_hex("teal") in (to_hex(shades(0.0)), to_hex(shades(1.0)))


def test_a_lone_line_takes_the_colour_of_its_model(study):
    [ax] = study("curve").figure("lines", model="knn", x="k", colors={"knn": "teal"}).axes
    assert [to_hex(line.get_color()) for line in ax.lines] == [to_hex("teal")]


def test_a_grid_whose_values_are_lists_can_have_figures():
    grid = {"alpha": [0.1, 1], "hidden_layer_sizes": [[2], [2, 2]]}
    models = {"net": {"method": "sklearn.neural_network.MLPRegressor", "vary": grid}}
    entry = {"kind": "grid", "complexities": ["1"], "colors": {"[2, 2]": "teal"}}
    assert read_study(SMALL | {"models": models, "figures": [entry]}).cases


def test_entries_are_named_or_replace_their_default(study):
    results = study("single")
    entries = [{"kind": "refits", "title": "Mine"}, {"kind": "shares", "name": "main"}]
    own = with_keys(results, figures=entries)
    assert own.figures == ["main", "fitted_models", "refits", "coefficients"]
    assert own.figure("refits", ylabel="Y").get_suptitle() == "Mine"
    assert with_keys(own, default_figures=False).figures == ["main", "refits"]


def test_a_style_file_and_the_formats_decide_the_files(tmp_path):
    (tmp_path / "mine.mplstyle").write_text('axes.facecolor: "#ffeedd"  # warm\nfont.size: 10\n')
    entry = {"kind": "error_curves", "name": "main", "title": "T", "caption": "Look."}
    keys = {"figures": [entry], "default_figures": False, "figure_formats": ["svg"]}
    results = biasvar.run(SMALL | keys | {"figure_style": str(tmp_path / "mine.mplstyle")})
    (tmp_path / "mine.mplstyle").unlink()
    picture, listing = write_figures(results, tmp_path / "out")
    assert sorted((tmp_path / "out").iterdir()) == [listing, picture]
    assert "#ffeedd" in picture.read_text() and "font-size: 10px" in picture.read_text()
    assert "Biasvar" not in picture.read_text()
    [entry] = json.loads(listing.read_text())
    assert (entry["name"], entry["title"], entry["caption"][:6]) == ("main", "T", "Look. ")


def test_a_hollow_marker_stays_hollow_on_a_dark_style(study):
    figure = with_keys(study("curve"), figure_style="dark_background").figure("selection")
    squares = [line for line in figure.axes[1].lines if line.get_marker() == "s"]
    assert {to_hex(line.get_markerfacecolor()) for line in squares} == {"#000000"}


def test_the_users_rcparams_are_kept(study):
    cycle = matplotlib.cycler(color=["#111111", "#222222", "#333333"])
    own = {"font.size": 12, "font.family": "serif", "axes.grid": True, "axes.prop_cycle": cycle}
    with matplotlib.rc_context(own):
        ax = study("curve").figure("effective_df").axes[0]
    assert ax.get_xticklabels()[0].get_fontsize() == 12 < ax.xaxis.label.get_fontsize()
    assert ax.xaxis.label.get_fontfamily() == ["serif"] and ax.get_xgridlines()[0].get_visible()
    assert lines(ax)["_poly"].get_color() == "#222222"


@pytest.mark.parametrize("size", [None, "paper", "slide"])
@pytest.mark.parametrize("kind", ["fits", "ranking"])
def test_the_layout_holds_under_a_larger_font_and_longer_labels(study, kind, size):
    long = "A label that goes on for far longer than anyone had thought it would"
    labels = {"knn": long, "test_mse": long}
    with matplotlib.rc_context({"font.size": 13}):
        own = {"title": f"{long}, and then {long}", "xlabel": long, "labels": labels}
        figure = study("curve").figure(kind, size=size, **own)
    assert flaws(figure) == []


def test_one_panel_goes_into_the_users_own_axes(study, tmp_path):
    figure = Figure((9, 3))
    left, right = figure.subplots(1, 2)
    left.plot([1, 2], [0.1, 0.1], label="Mine")
    assert study("curve").figure("decomposition", model="knn", ax=left, title="L") is figure
    study("curve").figure("ranking", ax=right)
    assert figure.axes == [left, right] and list(figure.get_size_inches()) == [9, 3]
    assert left.get_title() == "L" and not figure.legends
    assert {"Mine", "Variance"} <= {text.get_text() for text in left.get_legend().get_texts()}
    assert AWKWARD in svg_text(figure, tmp_path)
    with pytest.raises(biasvar.StudyError, match="one panel, and this figure has 2"):
        study("curve").figure("decomposition", ax=Figure().subplots())


def test_the_slim_font_has_every_letter_that_a_kind_can_write():

    source = "".join(path.read_text() for path in Path(figures.__file__).parent.rglob("*.py"))
    # The rest are in captions and docstrings only.
    assert set(re.sub(f"[{LETTERS}\n]", "", source)) <= set("ᵢ")
