"""The report in headless Chromium."""

import shutil
from urllib.request import urlopen

import pytest
from stored import SCRIPT, TITLE

pytestmark = pytest.mark.browser

# These stop the browser's own traffic, which has nothing to do with the page.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, report):
    """Opens a page, and fails the test if it logs anything or asks for anything but itself."""
    faults, pages = [], []

    def visit(file=report, **options):
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.is_navigation_request() or faults.append(r.url))
        page.goto(file.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults


def test_mailed_alone_and_without_scripts_it_shows_every_figure(visit, report, tmp_path):
    page = visit(shutil.copy(report, tmp_path / "alone.html"), java_script_enabled=False)
    widths = page.locator("img").evaluate_all("images => images.map(i => i.naturalWidth)")
    assert len(widths) == len(list(report.parent.glob("*/figures/*.png"))) and all(widths)
    assert page.locator(".slider").count() == 2 and not page.locator(".slider:visible").count()
    assert TITLE in page.locator("h2").first.inner_text()


@pytest.mark.parametrize(("width", "media"), [(320, "screen"), (390, "screen"), (660, "print")])
def test_nothing_scrolls_sideways(visit, width, media):
    page = visit(viewport={"width": width, "height": 700})
    page.emulate_media(media=media)
    page.locator("details").evaluate_all("all => all.forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_every_link_resolves(visit):
    page = visit()
    links = page.locator("a").evaluate_all("links => links.map(a => [a.href, a.hash])")
    assert len(links) > 50
    for address, anchor in links:
        if anchor:
            assert page.locator(anchor).count() == 1
        else:
            assert address.startswith("file:")
            urlopen(address).close()


def test_the_slider_moves_the_fits_and_the_marker_together(visit):
    slider = visit().locator(".slider").first

    def drawn():
        looks = ("mean", "refits", "marker", "truth")
        return [slider.locator(f"svg[role] .{look}").first.get_attribute("d") for look in looks]

    assert slider.locator("option").first.inner_text() == f"{TITLE}: {SCRIPT}"
    slider.locator("input").press("Home")
    rigid = drawn()
    assert slider.locator("output").inner_text() == "k = 20"
    slider.locator("input").press("End")
    flexible = drawn()
    assert slider.locator("output").inner_text() == "k = 1"
    assert [a != b for a, b in zip(rigid, flexible, strict=True)] == [True, True, True, False]
    assert "Training MSE 0" in slider.locator(".key").last.text_content()
    slider.locator("select").select_option(index=1)
    assert drawn()[3] != rigid[3]


def test_the_slider_works_on_own_data(visit):
    slider = visit().locator(".slider").last
    fit = slider.locator("svg[role] .mean")
    slider.locator("input").press("Home")
    rigid = fit.get_attribute("d")
    slider.locator("input").press("ArrowRight")
    assert fit.get_attribute("d") != rigid and slider.locator("output").inner_text() == "m: k = 3"
