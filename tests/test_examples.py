"""The examples and the benchmarks run, and show what they say."""

from decimal import Decimal

import pytest
from harness import ROOT, Repo, loads, posix_only, python


def mock(tmp_path, name, *flags):
    python(ROOT / f"examples/mock-{name}.py", "--output", tmp_path / "out", *flags)
    summary = loads((tmp_path / "out/summary.json").read_bytes())
    assert summary["synthetic"] and loads((tmp_path / "out/events.json").read_bytes())
    Repo(tmp_path / "out/project").assert_valid()
    return summary


def test_the_real_example(tmp_path):
    output = python(ROOT / "examples/real.py", "--output", tmp_path / "out")
    assert "[out_of_scope]" in output and "[inputs_changed]" in output
    assert "Notes (zar):" in output.partition("$ git zar log")[2]
    project = Repo(tmp_path / "out/project")
    leaky, honest, *rest = log = project.log()[::-1]
    assert (leaky["validity"], honest["kind"]) == ("invalid", "validity_fix")
    assert honest["score"] < leaky["score"] < project.ok("status")["selected_score"]
    assert {(each["status"], each["decision"]) for each in rest} == {
        ("succeeded", None),
        ("succeeded", "keep"),
        ("succeeded", "discard"),
        ("failed", "discard"),
    }
    clone = project.clone("clone")
    assert clone.log()[::-1] == log and clone.text("log").out == project.text("log").out
    assert clone.reference("check").code == project.reference("check").code == 0


@pytest.mark.parametrize(
    ("scenario", "expected"),
    [("improvement", (Decimal("0.1"), "keep", True)), ("scope-mismatch", (None, "hold", False))],
)
def test_the_cycle(tmp_path, scenario, expected):
    summary = mock(tmp_path, "cycle", "--scenario", scenario)
    keys = ("improvement", "decision", "workspace_matches_selection")
    assert tuple(map(summary.get, keys)) == expected
    assert all(
        (tmp_path / "out" / name).stat().st_size
        for name in ("context.json", "evidence-page.json", "report.md")
    )


def test_the_memory(tmp_path):
    summary = mock(tmp_path, "memory")
    assert "similar_attempt" in summary["findings"]
    assert [each["resolution_state"] for each in summary["memories"]] == ["recorded"]


def test_the_candidates(tmp_path):
    cards = mock(tmp_path, "candidates")["candidates"]
    assert [(each["status"], len(each["outcomes"])) for each in cards] == [
        ("selected", 0),
        ("deferred", 1),
    ]


def test_the_lineage(tmp_path):
    counts = mock(tmp_path, "lineage")["counts"]
    assert (counts["record_count"], counts["execution_count"]) == (4, 3)


@posix_only
def test_the_benchmark_runs():
    assert python(ROOT / "tests/bench/speed.py", "3", "--runs", "1").count("x |") == 4
