"""`--html`, in Chromium."""

import json
from itertools import count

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

    def open_page(path, fragment="", width=1280):
        tab.goto("about:blank")  # so that an address that differs only after the # is loaded anew
        tab.set_viewport_size({"width": width, "height": 720})
        tab.goto(path.as_uri() + fragment)
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def address_of(page):
    """Playwright's `page.url` is a copy, which follows a change of the address only some time later."""
    return page.evaluate("location.href")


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


@pytest.fixture(scope="module")
def bump(tmp_path_factory):
    """The page of a run with five causes: two changed numbers, a crash, a timeout and a bound."""
    check = "CHECK: block size 257 " + "with a long tail " * 6
    sized = f"RUN: sh -c 'echo start; echo block size $SIZE {'with a long tail ' * 6}' | FileCheck %s\n{check}"
    extra = {
        "smoke/a/size.test": sized,
        "smoke/a/size.test.too.test": sized,
        "smoke/crash.test": "RUN: sh Inputs/crash | FileCheck %s\nCHECK: whole",
        "smoke/Inputs/crash": "test $SIZE = 257 && exec echo whole; echo hole; echo stack smashed >&2; kill -SEGV $$",
        "smoke/miss.test": "RUN: cat Inputs/miss | FileCheck %s\nCHECK: define {{.*}} @kernel(i32 257)",
        # LLVM's "possible intended match" is the second line, which looks like the check's regular expression.
        "smoke/Inputs/miss": "\n;\ndefine (.*) @other(i8 7)\ndefine dso_local amdgpu_kernel void @kernel(i32 300)\n",
        "smoke/hang.test": "RUN: sh -c 'test $SIZE = 257 || sleep 20'",
        "smoke/regs.test": "RUN: sh -c 'echo vgprs: $SIZE' | FileCheck %s\nCHECK: vgprs: [[#<=270]]",
        "smoke/off.test": "XFAIL: *\nTIMEBOX: 2027-05-01 waits for the new pass\nRUN: false",
    }
    root = tiered_suite(tmp_path_factory.mktemp("bump"), extra)
    pylit(root, "smoke", "--all-lanes", "--timeout=3", "--html=run.html", env=TODAY)
    return root / "run.html"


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
    assert texts(page, ".rerun code") == ["pylit smoke/size.test:2 --lane next", "pylit smoke/size.test --lane next"]
    assert "Rerun" not in page.text_content(".steps")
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


def test_it_leads_with_the_causes_the_largest_first(bump, show):
    page = show(bump)
    assert page.eval_on_selector("section:not([hidden])", "first => first.id") == "causes"
    assert texts(page, ".cause .size") == ["3", "2", "1", "1", "1"]
    assert texts(page, ".cause:first-child .lead code") == ["257", "288"]
    page.click(".cause .name")
    assert texts(page, ".cause-body .line[data-mark=bad] .at") == ["2"]
    cause = page.inner_text(".cause-text .quiet").split()[-1]
    assert f"pylit update --cause {cause}" in texts(page, ".cause-body .rerun code")
    page.click(".cause > .plain")
    assert list(rows(page)) == ["smoke/a/size.test", "smoke/a/size.test.too.test", "smoke/size.test"]
    page.click(".chip.limit")
    assert len(rows(page)) > 3


def test_the_address_keeps_the_view(bump, show):
    page = show(bump)

    def view():
        shown = "#search, #lane, [aria-pressed=true], .test, [aria-expanded=true], details[open] summary"
        return page.eval_on_selector_all(shown, "all => all.map(each => each.value || each.textContent)")

    views = [view()]
    for act in (
        lambda: page.locator("#search").press_sequentially("size.t"),  # one step back, and not one for each letter
        lambda: page.select_option("#lane", "next"),
        lambda: page.click(".chip.failed"),
        lambda: page.click(".test .name"),  # shuts the failure that opened by itself
        lambda: page.click(".test:last-child .name"),
        lambda: page.click("summary"),
        lambda: page.click(".cause:last-child .name"),
    ):
        act()
        assert view() not in views
        views.append(view())
    page.click("nav [href='#slowest']")
    address = address_of(page)
    page.reload()
    for expected in reversed([*views, views[-1]]):
        assert view() == expected
        page.go_back()
    page = show(bump, "#" + address.partition("#")[2])
    assert (view(), page.evaluate("document.activeElement.closest('section').id")) == (views[-1], "slowest")


def test_a_link_leads_to_what_was_opened_last_whatever_its_name(reports, show):
    page = show(reports / "run.html", "#search=odd")
    page.click("summary")
    page = show(reports / "run.html", "#" + address_of(page).partition("#")[2])
    assert ODD_NAME in page.inner_text("details[open]:has(summary:focus)")
    page.fill("#search", "size")
    assert "odd" not in address_of(page)


def test_a_link_with_names_that_the_run_lacks_still_opens(bump, show):
    page = show(bump, "#lane=gone&cause=%22%5D&open=nothing&at=%22%5D&rows=many")
    assert page.is_visible("#nothing")
    page.click(".chip.limit")
    assert rows(page)


CUT_OFF = """() => [...document.querySelectorAll("header *, main *")].filter((element) => {
    const hidesText = element.clientWidth && element.scrollWidth > element.clientWidth + 1;
    return hidesText || element.getBoundingClientRect().right > innerWidth;
}).map((element) => element.className || element.tagName)"""


def test_nothing_is_cut_off_on_a_phone(bump, show):
    page = show(bump, width=390)
    page.click(".cause .name")
    page.click("summary")
    assert page.evaluate(CUT_OFF) == []
    assert page.locator(".test:first-child .badge:visible").all_inner_texts() == ["PASS", "FAIL"]


def test_the_search_finds_signals_output_and_lanes(bump, show):
    page = show(bump)
    searches = {
        "SIGSEGV": ["smoke/crash.test"],
        "timeout": ["smoke/hang.test"],
        '"stack smashed"': ["smoke/crash.test"],
        "regs.test @next": ["smoke/regs.test"],
        "SIGSEGV @field": [],
        "FAIL: demo :: smoke/crash.test @next (3 of 20)": ["smoke/crash.test"],
    }
    for search, found in searches.items():
        page.fill("#search", search)
        assert list(rows(page)) == found, search


def test_a_crash_is_shown_as_one_and_not_as_a_missed_check(bump, show):
    page = show(bump, "#search=crash.test")
    assert "SIGSEGV" in page.inner_text(".gist")
    assert texts(page, ".detail .cause-kind") == ["crash"]
    assert page.locator(".detail :is(.panes, .hint)").count() == 0


def test_the_hint_and_the_highlight_name_one_line(bump, show):
    page = show(bump, "#search=miss.test")
    assert "is input line 3" in page.inner_text(".hint")
    assert texts(page, ".line[data-mark=guess] .at") == ["3"]


def test_a_link_leads_to_its_own_result_and_takes_the_focus_there(bump, show):
    page = show(bump)

    def focused():
        return page.evaluate("document.activeElement.closest('#matrix .test')?.querySelector('.path').textContent")

    for lane in ("field", "next"):
        entry = page.locator(".slow button", has_text=f"@{lane}").first
        name = entry.locator(".path").text_content()
        entry.press("Enter")
        assert (list(rows(page)), texts(page, "#matrix th.lane"), focused()) == ([name], [lane], name)
    page.locator("#overview button.expected").first.press("Enter")
    assert focused() == "smoke/known.test"


def test_the_timeline_has_a_legend_and_what_is_switched_off(bump, show):
    page = show(bump)
    assert {"grace period", "today", "start not known", "overdue"} <= set(texts(page, ".legend li"))
    marker = page.locator(".box", has_text="waits for the new pass")
    assert "XFAIL at smoke/off.test:2 · Due on 2027-05-01, in 42 days" in marker.inner_text()
    assert texts(page, ".aside p") == ["slow.test takes a day pylit.toml:9"]
    marker.locator("button").click()
    assert rows(page) == {"smoke/off.test": "XFAIL"}


def test_budgets(bump, show):
    assert texts(show(bump), "#budgets tr.failed .number") == ["257", "288", "<= 270", "over by 18"]


def test_a_result_file_of_the_first_release_gives_hints_and_a_command_to_copy(reports, tmp_path, show):
    run = json.loads((reports / "run.json").read_text())
    for entry in run["tests"]:
        if entry["failure"]:
            entry["output"] = "    | help: `288` in place of `257`\nRerun: pylit old.test"
            entry.get("check", {}).pop("hints", None)
            entry.pop("rerun_line", None)
            del entry["rerun"], entry["cause"], entry["cause_details"]
    (tmp_path / "old.json").write_text(json.dumps(run))
    pylit(tmp_path, "merge", "old.json", "--html=old.html")
    page = show(tmp_path / "old.html")
    assert (texts(page, ".hint code"), texts(page, ".rerun code")) == (["288", "257"], ["pylit old.test"])


def made_up(path, results, blocking=True, **info):
    tests = (model.Test(model.Suite("large"), f"t{n:05}.s", f"/t{n:05}.s", blocking=blocking) for n in count())
    records = list(map(Record, tests, results))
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


@pytest.mark.parametrize(
    ("blocking", "words", "counts"),
    [(True, "this run blocks", "2 failed"), (False, "this run does not block", "2 failed, not blocking")],
)
def test_the_header_says_in_words_whether_the_run_blocks(tmp_path, show, blocking, words, counts):
    page = show(made_up(tmp_path / "run.html", [Outcome(FAIL)] * 2, blocking))
    assert (texts(page, "#headline, #counts"), page.title()) == ([words, counts], f"large: {counts}")
