"""The Markdown report, and the HTML one in a real Chromium."""

import os
import shutil

import pytest
from bench import history
from harness import Repo, posix_only
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def night(based):
    based.experiment("0.51", "--id again --confirm base", change=False)
    based.experiment(
        "0.4", "--id worse", decide="discard", subject="Narrow <img src=x onerror=alert(1)>"
    )
    based.experiment(None, "--id crash", decide="discard")
    based.commit("Widen the net", {"train.py": "WIDTH = '</script>'\n"})
    based.experiment("10", "--id best", decide="keep", change=False)
    based.experiment("9", "--id open")
    return based


def written(repo, name):
    repo.ok("report --output", name)
    return repo.store / "reports" / name


def test_markdown_leads_with_the_answer(night):
    lines = written(night, "r.md").read_text("utf-8").splitlines()
    assert lines[0] == f"<!-- zar-report:v1 project_id={night.ok('status')['project_id']} -->"
    opening = " ".join(lines[:12])
    for words in ("Selected: best, acc 10", "+9.495", "is above noise", "decision: open"):
        assert words in opening
    assert "```mermaid" in lines and "  n0 -->|baseline, parent| n1" in lines


def test_markdown_stays_under_a_kilobyte_for_each_experiment(based):
    empty, text = written(based, "one.md").stat().st_size, "<*&長*> " * 300
    for _ in range(4):
        based.commit(None, {"other.py": str(based.edits)})
        based.ok("start -m", text, "--override", text)
        based.finish(f"Error {text}\n", "--exit-code 1")
        based.ok("discard -m", text)
    assert written(based, "five.md").stat().st_size - empty < 4 * 1000


@pytest.mark.parametrize("suffix", ["md", "html"])
def test_only_our_own_report_is_replaced_and_only_in_reports(project, tmp_path, suffix):
    path = written(project, f"r.{suffix}")
    project.refused(f"report --output r.{suffix}")
    project.ok(f"report --output r.{suffix} --overwrite")
    path.write_text("The owner's notes\n")
    project.refused(f"report --output r.{suffix} --overwrite")
    for name in (f"../r.{suffix}", tmp_path / f"r.{suffix}", f"missing/r.{suffix}", "r.txt"):
        project.refused("report --output", name)


@posix_only
def test_a_report_follows_no_link(project, tmp_path):
    (project.store / "reports/out").symlink_to(tmp_path)
    project.refused("report --output out/r.md")


def test_a_log_kept_out_of_the_archive_stays_out_of_the_report(project):
    project.ok("start")
    project.finish("token=SECRET\nacc: 1\n", "--exit-code 0 --no-archive")
    assert "SECRET" not in written(project, "r.html").read_text("utf-8")


@pytest.fixture
def page():
    """Fails the test if the page logs an error or loads anything."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    program = os.environ.get("GIT_ZAR_CHROMIUM") or next(found, None)
    if not program:
        pytest.skip("needs Chromium on PATH, or its path in GIT_ZAR_CHROMIUM")
    with sync_playwright() as driver:
        page, events = driver.chromium.launch(executable_path=program, args=QUIET).new_page(), []
        for event in ("console", "pageerror", "dialog", "request"):
            page.on(event, lambda what: events.append(getattr(what, "url", what)))
        yield page
        assert len(events) == 1 and events[0].startswith("file:")


def test_sorting_filtering_and_opening_in_chromium(night, page):
    page.goto(written(night, "r.html").as_uri())
    shown = page.locator("#table tbody:visible button")
    expect(page.locator("#answer .figure")).to_have_text(["10", "+9.495", "Yes"])
    expect(page.locator("#progress .band, #progress .best, #progress .cross")).to_have_count(3)
    expect(shown).to_have_text(["open", "best", "crash", "worse", "again", "base"])

    page.get_by_role("button", name="Score").click()
    expect(shown).to_have_text(["worse", "base", "again", "open", "best", "crash"])
    page.get_by_role("button", name="Score").click()
    expect(shown).to_have_text(["best", "open", "again", "base", "worse", "crash"])
    page.select_option("#outcome", "keep")
    expect(shown).to_have_text(["best", "base"])
    page.fill("#search", "WIDEN")
    expect(shown).to_have_text(["best"])

    shown.click()
    expect(page.locator("#x-best .add")).to_have_text("+WIDTH = '</script>'")
    expect(page.locator("#x-best pre").last).to_have_text("acc: 10")
    page.locator("#lineage a[href='#x-crash']").click()
    expect(page.locator("#x-crash .detail")).to_be_visible()


def test_a_thousand_experiments_on_a_phone_in_the_dark(tmp_path, page):
    history.write(tmp_path / "long", 1000)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(written(Repo(tmp_path / "long"), "r.html").as_uri())
    page.fill("#search", "run-999")
    expect(page.locator("#shown")).to_have_text("1 of 1000 shown")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 23)")
