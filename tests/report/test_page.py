"""The HTML page, in a real browser."""

import pytest
from playwright.sync_api import sync_playwright

from tests.report.scenes import MARKUP
from tests.support.tools import need

FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium = need("chromium")
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS.split(), env=environment)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a run's page from a file, and fails the test if it asks for anything or complains."""
    page, trouble = browser.new_page(viewport={"width": 1000, "height": 700}), []
    file = tmp_path / "report.html"
    page.on("request", lambda request: request.url == file.as_uri() or trouble.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))

    def open_page(scene):
        file.write_text(scene.report("html"))
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")


def test_the_first_screen_has_the_outcome_and_the_commands_and_the_timeline_has_the_rest(scenes, visit):
    scene = scenes.escalated
    page = visit(scene)
    assert page.inner_text("h1") == "The agent could not finish"
    decision = page.locator("#decision")
    assert decision.bounding_box()["y"] + decision.bounding_box()["height"] < 700
    assert decision.locator("code").all_inner_texts() == [option["command"] for option in scene.outcome.options]
    assert "test_add is now skipped" in page.inner_text("#attempt-1")
    last = " ".join(page.inner_text("#attempt-3").split())
    assert "gained test_calc.CalcTest.test_add Tests lost test_calc.CalcTest.test_double" in last
    page.click("#attempt-2 .guidance summary")
    assert page.inner_text("#attempt-2 .guidance pre") == scene.bench.agent.prompt(2)
    page.click("#attempt-2 >> text=What it changed")
    assert page.inner_text("#attempt-2 .add") == "+    return a * b"


def test_what_a_decision_rests_on_needs_no_click(scenes, visit):
    assert "+        self.assertEqual(double(4), 12)" in visit(scenes.approval).inner_text("#change")
    halted = visit(scenes.halted)
    assert "snapshot failed" in " ".join(halted.inner_text("#health").split())
    assert "Checks now" not in halted.inner_text("main"), "that tree was never checked"
    story = visit(scenes.plan).inner_text("#timeline")
    parts = ["Stage 1", "Attempt 1", "Stage 2", "Attempt 2", "Escalated", "put it in calc.py", "Attempt 3", "Resolved"]
    assert sorted(parts, key=story.index) == parts


def test_markup_stays_text_and_nothing_overflows_a_phone(scenes, visit):
    page = visit(scenes.hostile)
    page.set_viewport_size({"width": 340, "height": 700})
    unfold(page)
    assert page.locator("body :is(script, img, a, b, i)").count() == 0
    assert all(MARKUP in page.inner_text(part) for part in ("#summary", "#attempt-1 .diff >> nth=1", "#trail"))
    assert "test_<b>bold</b>_@octocat" in page.inner_text("#attempt-1 .more")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_the_contrast_to_be_read(scenes, visit, scheme):
    page = visit(scenes.escalated)
    page.emulate_media(color_scheme=scheme)
    unfold(page)
    pairs = page.evaluate("""[...document.querySelectorAll('main *')].map(element => {
        let ground = element
        while (getComputedStyle(ground).backgroundColor == 'rgba(0, 0, 0, 0)') ground = ground.parentElement
        return [getComputedStyle(element).color, getComputedStyle(ground).backgroundColor]
    })""")
    for ink, ground in {(luminance(ink), luminance(ground)) for ink, ground in pairs}:
        lighter, darker = (ground, ink) if scheme == "light" else (ink, ground)
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def luminance(color):
    """As WCAG defines it."""
    channels = [int(part) / 255 for part in color.strip("rgb()").split(",")]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]
