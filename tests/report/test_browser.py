"""The report in headless Chromium and Firefox, on local files alone."""

import shutil
from urllib.request import urlopen

import pytest
from stored import SCRIPT, TITLE

import biasvar

pytestmark = pytest.mark.browser

# These stop the browsers' own traffic, which has nothing to do with the page.
QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.region.network.url": "",
    "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
PHONE = {"viewport": {"width": 390, "height": 700}}


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    from playwright.sync_api import sync_playwright

    names = [request.param, f"{request.param}-browser", f"{request.param}-esr"]
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, f"these tests need {request.param} on PATH"
    with sync_playwright() as playwright:
        if request.param == "chromium":
            browser = playwright.chromium.launch(executable_path=program, args=QUIET_CHROMIUM)
        else:  # this channel drives an ordinary Firefox, over WebDriver BiDi
            browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=QUIET_FIREFOX
            )
        yield browser
        browser.close()


@pytest.fixture
def chromium_only(browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("Firefox cannot be told to do this over WebDriver BiDi")


@pytest.fixture
def visit(browser, report):
    """Opens a page, and fails the test if it logs anything or asks for anything but local files."""
    faults, pages = [], []

    def visit(file=report, **options):
        page = browser.new_page(**options)
        page.set_default_timeout(20_000)
        pages.append(page)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.is_navigation_request() or embedded(r) or faults.append(r))
        page.goto(file.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults


def embedded(request):
    return request.url.startswith(("data:", "blob:"))


def ready(page, index=0):
    """One of the sliders, once it has been drawn."""
    slider = page.locator(".slider").nth(index)
    slider.and_(page.locator("[aria-busy=false]")).wait_for()
    return slider


def drawn(slider):
    looks = ("mean", "refits", "marker", "truth")
    return [slider.locator(f"svg[role] .{look}").first.get_attribute("d") for look in looks]


def top(locator):
    return locator.evaluate("element => element.getBoundingClientRect().top")


def test_mailed_alone_it_shows_every_figure_in_its_study(visit, report, tmp_path):
    page = visit(shutil.copy(report, tmp_path / "alone.html"))
    for article, name in zip(
        page.locator("article").all(), ["50% #1?", "picture", "own"], strict=True
    ):
        widths = article.locator("img").evaluate_all("images => images.map(i => i.naturalWidth)")
        assert len(widths) == len(list((report.parent / name).glob("figures/*.png"))) and all(
            widths
        )
    assert TITLE in page.locator("h2").first.inner_text()


def test_without_scripts_the_figures_are_still_in_their_place(chromium_only, visit):
    page = visit(java_script_enabled=False)
    assert page.locator(".slider").count() == 2 and not page.locator(".slider:visible").count()
    parts = [page.locator(f"[id$=--{part}]").first for part in ("figures", "tables")]
    assert top(parts[0]) < top(page.locator("img").first) < top(parts[1])
    page.locator("header a").last.click()
    assert 0 <= top(page.locator("h2").last) < 200


def test_a_shrunk_figure_looks_like_its_file(visit, report):
    """Both are drawn by the browser, and next to no pixel may differ visibly."""
    from base64 import b64encode

    from biasvar.report.pictures import vector

    page = visit()
    for file in sorted(report.parent.glob("*/figures/*.svg")):
        whole = f"data:image/svg+xml;base64,{b64encode(file.read_bytes()).decode()}"
        differing = page.evaluate(
            """async (sources) => {
              const [a, b] = await Promise.all(sources.map(async (src) => {
                const image = Object.assign(new Image(), { src });
                await image.decode();
                const paper = new OffscreenCanvas(image.width, image.height).getContext("2d");
                paper.drawImage(image, 0, 0);
                return paper.getImageData(0, 0, image.width, image.height).data;
              }));
              return a.filter((value, i) => Math.abs(value - b[i]) > 60).length / a.length;
            }""",
            [whole, vector(file).source],
        )
        assert differing < 0.002, file.name


@pytest.mark.parametrize("width", [320, 390])
def test_nothing_scrolls_sideways(visit, width):
    page = visit(viewport={"width": width, "height": 700})
    page.locator("details").evaluate_all("all => all.forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_in_print_everything_fits_the_paper(chromium_only, visit):
    page = visit(viewport={"width": 660, "height": 700})
    page.emulate_media(media="print")
    page.locator("details").evaluate_all("all => all.forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 660
    assert max(page.locator("img").evaluate_all("all => all.map(i => i.clientWidth)")) <= 660


def test_on_a_phone_figures_are_legible_and_a_tap_enlarges_them(visit):
    page = visit(**PHONE)
    per_inch = "i => i.clientWidth / i.style.getPropertyValue('--inches')"
    scales = page.locator("figure img").evaluate_all(f"all => all.map({per_inch})")
    assert min(scales) * 8 / 72 > 9.5  # the pixels of their 8-point text
    page.locator("figure img").first.click(position={"x": 50, "y": 50})
    enlarged = page.locator("dialog img")
    assert enlarged.evaluate(per_inch) > 1.5 * scales[0]
    page.get_by_role("button", name="Fit to screen").click()
    assert enlarged.evaluate("image => image.clientWidth") <= 390
    page.get_by_role("button", name="Close").click()
    assert not enlarged.is_visible()


def test_every_link_resolves(visit):
    page = visit()
    links = page.locator("a").evaluate_all("links => links.map(a => [a.href, a.hash])")
    assert len(links) > 50
    anchors = page.locator("[id]").evaluate_all("all => all.map(element => '#' + element.id)")
    for address, anchor in links:
        if anchor:
            assert anchors.count(anchor) == 1
        else:
            assert address.startswith("file:")
            urlopen(address).close()


@pytest.mark.parametrize("options", [{}, PHONE])
def test_the_bar_always_says_where_you_are(visit, options):
    page = visit(**options)
    for study in (0, 2):
        article = page.locator("article").nth(study)
        bar, current = article.locator(".where"), article.locator("[aria-current=location]")
        article.locator("figure").last.evaluate("figure => figure.scrollIntoView()")
        current.filter(has_text="Figures").wait_for()
        assert top(bar) == pytest.approx(0, abs=1) and bar.get_by_text("All studies").is_visible()
        bar.get_by_text("Checks").click()
        current.filter(has_text="Checks").wait_for()
        assert top(article.locator("[id$=--checks]")) >= bar.bounding_box()["height"]
    assert TITLE in page.locator(".where b").first.inner_text()


def test_the_contents_work_before_any_figure_has_arrived(visit, report, tmp_path):
    whole = report.read_text("utf-8")
    early = whole[: whole.index("<div data-study")]
    assert "data:image" not in early and len(early) < len(whole) / 3
    (tmp_path / "early.html").write_text(early, "utf-8")
    page = visit(tmp_path / "early.html")
    page.locator("header a").last.click()
    last = page.locator("article").last
    assert 0 <= top(last.locator("h2")) < 200 and last.locator(".findings li").first.is_visible()
    # The figures of an earlier study arrive above the reader, who stays on the same line.
    before = top(last.locator("h2"))
    plates = whole[len(early) : whole.index("<script>placePlates")]
    page.evaluate(
        """(plates) => {
          document.querySelector("main").insertAdjacentHTML("beforeend", plates);
          placePlates(document.querySelector("main").lastElementChild);
        }""",
        plates,
    )
    ready(page)
    assert page.locator("article").first.locator("img").count()
    assert top(last.locator("h2")) == pytest.approx(before, abs=2)


def test_the_study_file_is_saved_as_it_is_shown_and_runs(chromium_only, visit, report, tmp_path):
    source = visit().locator(".source").first
    source.locator("summary").click()
    with source.page.expect_download() as saving:
        source.locator("button").click()
    file = tmp_path / saving.value.suggested_filename
    saving.value.save_as(file)
    assert file.read_text("utf-8") == source.locator("pre").text_content()
    assert biasvar.run(file).summary.equals(biasvar.load(report.parent / "50% #1?").summary)


def test_the_page_says_what_plus_or_minus_is_beside_the_findings(visit):
    notes = visit().locator(".findings .reading")
    assert "± is one Monte Carlo standard error" in notes.first.inner_text()
    assert "hindsight" in notes.first.inner_text() and "over rows" in notes.last.inner_text()


def test_the_slider_moves_the_fits_and_the_marker_together(visit):
    page = visit()
    slider = ready(page)
    assert slider.locator("option").first.inner_text() == f"{TITLE}: {SCRIPT}"
    slider.locator("input").press("Home")
    rigid = drawn(slider)
    assert slider.locator("output").inner_text() == "k = 20"
    slider.locator("input").press("End")
    flexible = drawn(slider)
    assert slider.locator("output").inner_text() == "k = 1"
    assert [a != b for a, b in zip(rigid, flexible, strict=True)] == [True, True, True, False]
    assert "Training MSE 0" in slider.locator(".key").last.text_content()
    slider.locator("select").select_option(index=1)
    assert drawn(ready(page))[3] != rigid[3]


def test_the_browser_unpacks_the_curves_that_were_packed(visit):
    import numpy as np

    from biasvar.report.slider import packed

    values = np.array([0.0, 0.5, np.nan, 2.0, -1.0, np.nan, np.nan, 0.123, 1e9])
    found = visit().evaluate("text => unpack(text)", packed(values, [0, 1]))
    assert found == [0, 0.5, None, 2, -1, None, None, 0.123, 2]


def test_after_back_the_menu_and_the_curves_agree(visit):
    page = visit()
    first = drawn(ready(page))
    ready(page).locator("select").select_option(index=1)
    ready(page).locator("input").press("End")
    second = drawn(ready(page))
    assert second != first
    with page.expect_navigation():
        page.locator("figcaption a", has_text="SVG").first.click()
    page.evaluate("history.back()")
    slider = ready(page)
    assert slider.locator("select").evaluate("menu => menu.selectedIndex") == 1
    assert drawn(slider) == second and slider.locator("output").inner_text() == "k = 1"


def test_the_slider_opens_at_the_least_test_error_and_marks_it(visit, report):
    summary = biasvar.load(report.parent / "50% #1?").summary
    rows = summary.query("metric == 'test_mse' and model == @TITLE and scenario == @SCRIPT")
    least = f"k = {rows.setting[rows.estimate.idxmin()]}"
    slider = ready(visit())
    assert slider.locator("output").inner_text() == least
    assert f"Least test MSE: {least}" in slider.locator(".key .best").inner_text()
    centre = "path => { const box = path.getBBox(); return box.x + box.width / 2; }"
    mark, marker = (slider.locator(f"svg[role] .{look}") for look in ("least", "marker"))
    assert mark.evaluate(centre) == pytest.approx(marker.evaluate(centre), abs=0.2)
    slider.locator("input").press("Home")
    assert mark.evaluate(centre) > marker.evaluate(centre)


@pytest.mark.parametrize("width", [320, 390, 700, 1200])
def test_nothing_jumps_as_the_slider_moves(visit, width):
    slider = ready(visit(viewport={"width": width, "height": 700}))
    places = """section => JSON.stringify([...section.querySelectorAll(".key span, input")].map(
      (e) => [e.offsetLeft, e.offsetTop, e.offsetWidth, e.offsetHeight]))"""
    seen = set()
    for key in ("Home", "ArrowRight", "ArrowRight", "End"):
        slider.locator("input").press(key)
        seen.add(slider.evaluate(places))
    assert len(seen) == 1


def test_the_slider_works_on_own_data(visit):
    slider = ready(visit(), 1)
    fit = slider.locator("svg[role] .mean")
    slider.locator("input").press("Home")
    rigid = fit.get_attribute("d")
    slider.locator("input").press("ArrowRight")
    assert fit.get_attribute("d") != rigid and slider.locator("output").inner_text() == "m: k = 3"
