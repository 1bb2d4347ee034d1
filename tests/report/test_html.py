"""`--html`, in Chromium."""

import pytest

from pylit.model import test as model
from pylit.model.events import Record, RunEnded, RunInfo
from pylit.model.outcome import FAIL, PASS, SKIPPED, Attempt, Outcome
from pylit.report import html
from pylit.report.tier_summary import TierSummary
from tests.support import missing, pylit, tool
from tests.tiered_suite import TIERS, TODAY, tiered_suite, timebox

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
MARKUP = "</script><script>document.title='ran'</script><img src=x onerror=alert(1)><!-- $data &amp;"
ODD_NAME = "smoke-dev/<b>odd.test"


@pytest.fixture(scope="module")
def tab():
    chromium = tool("chromium", "chromium")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        missing("playwright", "install the `dev` extra")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()


@pytest.fixture
def show(tab):
    """Opens a page, which must load nothing else and raise no error."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.is_navigation_request() or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield lambda path: tab.goto(path.as_uri()) and tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """run.html from a run, and merged.html from its result file once the failing test has been edited."""
    extra = {
        ODD_NAME: f"RUN: cat %s | FileCheck %s\n{MARKUP}\nCHECK: {{{{^}}}}<i>absent\n",
        f"{ODD_NAME}.timebox": timebox("2027-01-01", MARKUP, "link = 'javascript:alert(1)'\n"),
    }
    root = tiered_suite(tmp_path_factory.mktemp("suite"), extra)
    assert pylit(root, *TIERS, "--all-lanes", "--html=run.html", "-o", "run.json", env=TODAY).returncode == 1
    (root / "smoke/size.test").write_text("RUN: true\n")
    assert pylit(root, "merge", "run.json", "--html=merged.html", env=TODAY).returncode == 1
    return root


def texts(page, selector):
    return page.eval_on_selector_all(selector, "all => all.map(each => each.textContent)")


def rows(page):
    return dict(zip(texts(page, ".test .path"), texts(page, ".test .lane:nth-child(2)"), strict=True))


@pytest.mark.parametrize("name", ["run.html", "merged.html"])
def test_the_first_failure_is_open_with_its_checks_beside_its_input(reports, show, name):
    page = show(reports / name)
    assert page.title() == "demo: 1 failed"
    assert texts(page, "#matrix th") == ["Test", "field", "next", "Time"]
    assert texts(page, ".test:first-child :is(.path, .badge)") == ["smoke/size.test", "PASS", "FAIL"]
    assert texts(page, "#overview .toolchain") == ["clang 19", "clang 22", "does not block"]
    assert texts(page, ".line[data-mark=ok] .text") == ["CHECK: start", "start"]
    assert texts(page, ".line[data-mark=bad] .text") == ["CHECK: block size 257"]
    assert texts(page, ".line[data-mark=guess] .text") == ["block size 288"]
    assert texts(page, ".hint code") == ["288", "257"]
    assert texts(page, ".rerun code") == ["pylit smoke/size.test --lane next"]
    checks, given = (pane.bounding_box() for pane in page.locator(".pane").all())
    assert checks["y"] == given["y"]
    assert checks["x"] + checks["width"] <= given["x"]
    assert texts(page, ".box .about > div .badge") == ["overdue", "due", "waiting"]
    assert len(texts(page, ".slow")) > 5


def test_filters_and_links(reports, show):
    page = show(reports / "run.html")
    assert len(rows(page)) == 9
    page.check("#differ")
    assert rows(page) == {"smoke/size.test": "PASS"}
    page.uncheck("#differ")
    page.click(".chip.skipped")
    assert rows(page) == {"smoke/slow.test": "EXCLUDED", "smoke/wide.test": "UNSUPPORTED"}
    page.fill("#search", "TAKES day")
    assert list(rows(page)) == ["smoke/slow.test"]
    page.click("#overview tbody tr:nth-child(3) td:last-child button.excused")
    assert rows(page) == {ODD_NAME: "FAIL", "smoke-dev/broken.test": "FAIL"}
    assert texts(page, "#matrix th") == ["Test", "next", "Time"]
    page.select_option("#tier", label="smoke")
    assert page.is_visible("#nothing")


def test_time_boxes_lie_on_one_axis_around_today(reports, show):
    page = show(reports / "run.html")
    today = page.locator(".axis .today").bounding_box()["x"]
    overdue, due, waiting = (bar.bounding_box() for bar in page.locator(".span").all())
    day = (today - due["x"]) / 109  # from 2026-12-01 to 2027-03-20
    assert [round(bar["width"] / day) for bar in (overdue, due, waiting)] == [31, 108, 182]
    assert "Due in smoke on 2027-03-19, 1 day ago" in page.inner_text("[data-state=due]")
    assert texts(page, "[data-state=due] .standing > span") == ["fieldPASS1 of 3 passes", "nextPASS1 of 3 passes"]


def test_names_output_and_reasons_stay_text(reports, show):
    page = show(reports / "run.html")
    page.fill("#search", "odd")
    assert texts(page, ".line .text").count(MARKUP) == 2
    assert MARKUP in page.inner_text("[data-state=overdue]")
    assert page.title() == "demo: 1 failed"
    assert page.locator("main :is(img, script, a, .path b, .text *)").count() == 0


def test_it_follows_the_systems_theme_until_told_otherwise(reports, show):
    page = show(reports / "run.html")

    def is_dark():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor").split(",")[1]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()
    page.emulate_media(color_scheme="light")


def made_up(path, results, **info):
    suite = model.Suite("large")
    records = [Record(model.Test(suite, f"t{n:05}.s", f"/t{n:05}.s"), result) for n, result in enumerate(results)]
    run = RunEnded(RunInfo("id", 0.0, **info), tuple(records), 1.0)
    path.write_text(html.render(run, lambda _: TierSummary()))
    return path


def test_twenty_thousand_tests_make_a_small_page_on_which_each_can_be_found(tmp_path, show):
    flood = Outcome(FAIL, (Attempt(FAIL, message="a line of output\n" * 1000),), elapsed=2.0)
    path = made_up(tmp_path / "large.html", [Outcome(PASS, elapsed=0.01)] * 19_000 + [flood] * 1000)
    assert path.stat().st_size < 10_000_000
    page = show(path)
    assert page.title() == "large: 1,000 failed"
    assert page.locator("*").count() < 1000
    page.click("#more")
    assert len(rows(page)) == 225
    page.fill("#search", "t18999")
    assert rows(page) == {"t18999.s": "PASS"}
    page.fill("#search", "t19999")
    assert "no room for more output" in page.inner_text(".steps")


def test_a_test_that_did_not_run_is_never_shown_as_passed(tmp_path, show):
    page = show(made_up(tmp_path / "cut.html", [Outcome(PASS), Outcome(SKIPPED, message="not run: interrupted")]))
    assert page.title() == "large: incomplete"
    assert texts(page, ".chip:not([hidden])") == ["1 never ran", "1 passed"]
    page = show(made_up(tmp_path / "dry.html", [Outcome(PASS)], executed=False))
    assert (page.title(), rows(page)) == ("large: no test ran", {"t00000.s": "NOT RUN"})
