"""The cache never changes an answer."""

import os
import shutil
import sys
import time

import pytest
from bench import history
from harness import Repo, posix_only

from git_zar.store import cache, files

QUESTIONS = ("status", "context", "log", "check", "lineage", "show base")


def answers(repo):
    return [repo.zar(line).out for line in QUESTIONS]


@pytest.fixture
def cached(based):
    based.experiment("0.6", "--id second", decide="discard")
    based.ok("experiment correct second --score 0.7 -m Misread")
    based.ok("memory add --experiment second -m Lesson")
    time.sleep(0.1)  # a file that has only just been written is not cached
    answers(based)
    return based


def test_a_deleted_truncated_garbled_or_foreign_cache(cached, monkeypatch):
    expected, folder = answers(cached), cached.path / ".git/zar"
    paths = list(folder.iterdir())
    assert len(paths) > 1
    for damage in (lambda d: b"", lambda d: d[: len(d) // 2], lambda d: d.replace(b"0.", b"9.")):
        for path in paths:
            path.write_bytes(damage(path.read_bytes()))
        assert answers(cached) == expected
    with monkeypatch.context() as patch:
        patch.setattr(cache, "_FORMAT", b"git zar 99 cache 1\n")
        for path in paths:
            cache.save(folder.parent, path.name, {"tip": None, "entries": {"of": "another shape"}})
    assert answers(cached) == expected
    shutil.rmtree(folder)
    assert answers(cached) == expected


@posix_only
def test_unchanged_records_are_not_read_again(cached, monkeypatch):
    opened, content = [], files.content
    monkeypatch.setattr(files, "content", lambda *each: opened.append(each[1]) or content(*each))
    cached.ok("status")
    assert set(opened) == {"project.json"}


def test_a_same_size_edit_with_the_old_time_is_seen(cached):
    path = cached.store / "experiments/base.json"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b'"score": 0.5', b'"score": 0.9'))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "record_altered" in cached.zar("status").warnings
    cached.ok("restore")
    assert "record_altered" not in cached.zar("status").warnings


def test_a_journal_that_moved_or_vanished_is_seen(cached):
    cached.ok("commit")
    cached.worktree("other").experiment("0.9", "--id elsewhere")
    assert cached.log()[0]["id"] == "elsewhere"
    cached.git("update-ref", "-d", cached.git("for-each-ref", "--format=%(refname)", "refs/zar"))
    assert "elsewhere" not in cached.zar("log").out


def test_a_read_only_repository(cached):
    """Writing fails by an audit hook, as file modes would not stop root."""
    expected = answers(cached)
    shutil.rmtree(cached.path / ".git/zar")
    before = sorted(cached.path.rglob("*"))
    script = """
import os, sys
from git_zar.cli.main import main
def refuse(event, args):
    if event == "os.mkdir" or event == "open" and type(args[0]) is not int and args[2] & os.O_CREAT:
        raise OSError(30, "Read-only file system")
sys.addaudithook(refuse)
sys.exit(main(sys.argv[1:]))
"""
    found = [
        cached.spawn(sys.executable, "-Bc", script, *line.split(), "--json").stdout
        for line in QUESTIONS
    ]
    assert found == expected and sorted(cached.path.rglob("*")) == before


def test_a_long_history_is_taken_in_whole(tmp_path):
    history.write(tmp_path / "long", 300)
    repo = Repo(tmp_path / "long")
    before = repo.log()
    repo.ok("commit")
    assert int(repo.git("rev-list", "--count", "--glob=refs/zar", "--not", "main")) == 1
    repo.git("reset", "-q", "--hard", "HEAD~100")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert repo.log() == before and len(repo.note_lines()) == 300
    assert repo.zar("check").warnings == set()
