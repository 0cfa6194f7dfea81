"""The report in headless Chromium and Firefox."""

import shutil
from base64 import b64encode
from urllib.request import urlopen

import numpy as np
import pytest
from browsers import chromium, firefox
from stored import SCRIPT, TITLE

import biasvar
from biasvar.report.pictures import vector
from biasvar.report.slider import packed

pytestmark = pytest.mark.browser
only_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)

FIRST, OWN = "article:first-of-type", "#study-own"
PHONE = 390
OPEN_ALL = "$$('details').forEach((details) => (details.open = true))"


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    with chromium() if request.param == "chromium" else firefox(profile) as open_tab:
        yield open_tab


@pytest.fixture
def visit(browser, report):
    """Opens a page, and fails the test if it logs anything or asks for anything but local files."""
    tabs = []

    def visit(file=report, width=1200, **options):
        tabs.append(browser(file, width, **options))
        return tabs[-1]

    yield visit
    for tab in tabs:
        tab.close()
    assert not [fault for tab in tabs for fault in tab.faults]


def drawn(page, study=FIRST):
    """A slider's curves, once they are there."""
    page.wait(f"$('{study} .slider').ariaBusy === 'false'")
    looks = [f"{study} svg[role] .{look}" for look in ("mean", "refits", "marker", "truth")]
    return page("values.map((look) => $(look)?.getAttribute('d'))", *looks)


def choose(page, index):
    page(f"($('select').selectedIndex = {index}, $('select').dispatchEvent(new Event('change')))")


def text(page, selector):
    return page("$(values[0]).textContent", selector)


def test_mailed_alone_it_shows_every_figure_in_its_study(visit, report, tmp_path):
    page = visit(shutil.copy(report, tmp_path / "alone.html"))
    widths = page(
        "$$('article').map((a) => [...a.querySelectorAll('img')].map((i) => i.naturalWidth))"
    )
    for name, found in zip(["50% #1?", "picture", "own"], widths, strict=True):
        assert len(found) == len(list((report.parent / name).glob("figures/*.png"))) and all(found)
    assert TITLE in text(page, "h2")


@only_chromium
def test_without_scripts_the_figures_are_still_in_their_place(visit):
    page = visit(java_script_enabled=False).page
    assert page.locator(".slider").count() == 2 and not page.locator(".slider:visible").count()
    parts = ["[id$=--figures]", "img", "[id$=--tables]"]
    assert sorted(parts, key=lambda part: page.locator(part).first.bounding_box()["y"]) == parts
    page.locator("header a").last.click()
    assert 0 <= page.locator("h2").last.bounding_box()["y"] < 200


def test_a_shrunk_figure_looks_like_its_file(visit, report):
    page = visit()
    page("""window.pixels = async (src) => {
      const image = Object.assign(new Image(), { src });
      await image.decode();
      const paper = new OffscreenCanvas(image.width, image.height).getContext("2d");
      paper.drawImage(image, 0, 0);
      return paper.getImageData(0, 0, image.width, image.height).data;
    }""")
    differing = """Promise.all(values.map(pixels)).then(
      ([a, b]) => a.filter((value, i) => Math.abs(value - b[i]) > 60).length / a.length)"""
    for file in sorted(report.parent.glob("*/figures/*.svg")):
        whole = f"data:image/svg+xml;base64,{b64encode(file.read_bytes()).decode()}"
        assert page(differing, whole, vector(file).source) < 0.002, file.name


@pytest.mark.parametrize("width", [320, PHONE])
def test_nothing_scrolls_sideways(visit, width):
    page = visit(width=width)
    page(OPEN_ALL)
    assert page("document.documentElement.scrollWidth") <= width


@only_chromium
def test_in_print_everything_fits_the_paper(visit):
    page = visit(width=660)
    page.page.emulate_media(media="print")
    page(OPEN_ALL)
    assert max(page("[document.documentElement, ...$$('img')].map((e) => e.scrollWidth)")) <= 660


def test_on_a_phone_figures_are_legible_and_a_tap_enlarges_them(visit):
    page = visit(width=PHONE)
    # The height in pixels of their text, which is 8 points.
    sizes = (
        "$$(values[0]).map((i) => (8 / 72) * i.clientWidth / i.style.getPropertyValue('--inches'))"
    )
    assert min(page(sizes, "figure img")) > 9.5
    page.click("figure img")
    assert page(sizes, "dialog img")[0] > 15
    page.click("dialog .fit")
    assert page("$('dialog img').clientWidth") <= PHONE
    page.key("Escape")
    page.wait("!$('dialog').open")


def test_every_link_resolves(visit):
    page = visit()
    links, anchors = (
        page("$$('a').map((a) => [a.href, a.hash])"),
        page("$$('[id]').map((e) => e.id)"),
    )
    assert len(links) > 50
    for address, anchor in links:
        if anchor:
            assert anchors.count(anchor[1:]) == 1
        else:
            assert address.startswith("file:")
            urlopen(address).close()


@pytest.mark.parametrize("width", [1200, PHONE])
def test_the_bar_always_says_where_you_are(visit, width):
    page = visit(width=width)
    for study in (FIRST, OWN):
        current = f"$('{study} [aria-current=location]').textContent"
        page(f"$('{study} figure:last-of-type').scrollIntoView()")
        page.wait(f"{current} === 'Figures'")
        assert page(f"top('{study} .where')") == pytest.approx(0, abs=1)
        page.click(f"{study} .where [href$=--checks]")
        page.wait(f"{current} === 'Checks'")
        assert page(f"top('{study} [id$=--checks]') - $('{study} .where').offsetHeight") >= 0
    assert TITLE in text(page, ".where b")
    page.click(f"{OWN} .which a")
    page.wait("top('#contents') > -1")


def test_the_contents_work_before_any_figure_has_arrived(visit, report, tmp_path):
    whole = report.read_text("utf-8")
    early = whole[: whole.index("<div data-study")]
    assert "data:image" not in early and len(early) < len(whole) / 3
    (tmp_path / "early.html").write_text(early, "utf-8")
    page = visit(tmp_path / "early.html")
    page.click("header li:last-child a")
    page.wait(f"top('{OWN} h2') < 200")
    # The figures of an earlier study arrive above the reader, who stays on the same line.
    before, plates = (
        page(f"top('{OWN} h2')"),
        whole[len(early) : whole.index("<script>placePlates")],
    )
    page("$('main').insertAdjacentHTML('beforeend', values[0])", plates)
    page("placePlates($('main').lastElementChild)")
    assert drawn(page) and page(f"$$('{FIRST} img').length")
    page("Promise.all($$('img').map((image) => image.decode()))")
    assert page(f"top('{OWN} h2')") == pytest.approx(before, abs=2)


@only_chromium
def test_the_study_file_is_saved_as_it_is_shown_and_runs(visit, report, tmp_path):
    source = visit().page.locator(".source").first
    source.locator("summary").click()
    with source.page.expect_download() as saving:
        source.locator("button").click()
    file = tmp_path / saving.value.suggested_filename
    saving.value.save_as(file)
    assert file.read_text("utf-8") == source.locator("pre").text_content()
    assert biasvar.run(file).summary.equals(biasvar.load(report.parent / "50% #1?").summary)


def test_the_page_says_what_plus_or_minus_is_beside_the_findings(visit):
    simulated, own = visit()("$$('.findings .reading').map((note) => note.innerText)")
    assert "± is one Monte Carlo standard error" in simulated and "hindsight" in simulated
    assert "± is one standard error over rows" in own


def test_the_slider_moves_the_fits_and_the_marker_together(visit):
    page = visit()
    assert text(page, "option") == f"{TITLE}: {SCRIPT}"
    page.press("input", "Home")
    rigid = drawn(page)
    assert text(page, "output") == "k = 20"
    page.press("input", "End")
    flexible = drawn(page)
    assert text(page, "output") == "k = 1"
    assert [a != b for a, b in zip(rigid, flexible, strict=True)] == [True, True, True, False]
    assert "Training MSE 0" in text(page, ".errors + .key")
    choose(page, 1)
    assert drawn(page)[3] != rigid[3]


def test_the_browser_unpacks_the_curves_that_were_packed(visit):
    curve = packed(np.array([0.0, 0.5, np.nan, 2.0, -1.0, np.nan, np.nan, 0.123, 1e9]), [0, 1])
    assert visit()("unpack(values[0])", curve) == [0, 0.5, None, 2, -1, None, None, 0.123, 2]


def test_after_back_the_menu_and_the_curves_agree(visit):
    page = visit()
    first = drawn(page)
    choose(page, 1)
    page.press("input", "End")
    second = drawn(page)
    assert second != first
    page.follow_and_come_back("figcaption a[href$='.svg']")
    assert drawn(page) == second
    assert page("$('select').selectedIndex") == 1 and text(page, "output") == "k = 1"


def test_the_slider_opens_at_the_least_test_error_and_marks_it(visit, report):
    summary = biasvar.load(report.parent / "50% #1?").summary
    rows = summary.query("metric == 'test_mse' and model == @TITLE and scenario == @SCRIPT")
    least, page = f"k = {rows.setting[rows.estimate.idxmin()]}", visit()
    assert text(page, "output") == least and f"Least test MSE: {least}" in text(page, ".key .best")
    centres = "values.map((s) => $(s).getBBox()).map((box) => box.x + box.width / 2)"
    marks = ".errors .least", ".errors .marker"
    star, marker = page(centres, *marks)
    assert star == pytest.approx(marker, abs=0.2)
    page.press("input", "Home")
    assert page(centres, *marks) == [star, pytest.approx(0)]


@pytest.mark.parametrize("width", [320, PHONE, 700, 1200])
def test_nothing_jumps_as_the_slider_moves(visit, width):
    page, seen = visit(width=width), set()
    places = "$$('.key span, input').map((e) => [e.offsetLeft, e.offsetTop, e.offsetWidth]).join()"
    for key in ("Home", "ArrowRight", "ArrowRight", "End"):
        page.press("input", key)
        seen.add(page(places))
    assert len(seen) == 1


def test_the_slider_works_on_own_data(visit):
    page = visit()
    page.press(f"{OWN} input", "Home")
    rigid = drawn(page, OWN)[0]
    page.press(f"{OWN} input", "ArrowRight")
    assert drawn(page, OWN)[0] != rigid and text(page, f"{OWN} output") == "m: k = 3"
