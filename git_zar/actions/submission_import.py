"""`submission import`: Kaggle's submissions, linked to experiments or listed, never guessed."""

import hashlib
import re
from pathlib import Path

from msgspec import Struct

from git_zar.actions import names
from git_zar.actions.statements import put_statement
from git_zar.actions.verify import Verifier
from git_zar.model import codec
from git_zar.model.history import History
from git_zar.model.layout import STORE
from git_zar.model.records import Artifact, Evidence, Experiment, Submission, SubmittedFile
from git_zar.model.text import listed
from git_zar.model.times import later, order
from git_zar.sources import tables
from git_zar.sources.files import read_limited
from git_zar.sources.kaggle import Upload, read_uploads
from git_zar.store.archive import log_name
from git_zar.store.place import Store, now
from git_zar.store.write import writing


class Unlinked(Struct):
    line: int
    file_name: str
    description: str
    reason: str


class ImportedSubmissions(Struct):
    submissions: list[Submission]
    skipped: int
    """Scores that were already recorded."""
    unlinked: list[Unlinked]
    dry_run: bool


class _Unlinkable(Exception):
    pass


def import_submissions(
    store: Store, file: Path, competition: str, *, dry_run: bool = False
) -> ImportedSubmissions:
    data = read_limited(file, tables.MAX_BYTES)
    uploads, digest = read_uploads(tables.text_of(data, file)), hashlib.sha256(data).hexdigest()
    result, name = ImportedSubmissions([], 0, [], dry_run), log_name(digest, file.name)
    with writing(store, "submission import") as transaction:
        history, linker = (
            transaction.history,
            _Linker(transaction.history, Verifier(transaction.snapshot)),
        )
        for upload in sorted(uploads, key=lambda each: each.submitted_at):
            known = {
                board: _recorded(history, competition, board, upload) for board in upload.scores
            }
            todo = {b: old for b, old in known.items() if not old or old.score != upload.scores[b]}
            result.skipped += len(known) - len(todo)
            try:
                if not todo and known:
                    continue
                source, artifact = linker.link(upload)
            except _Unlinkable as reason:
                result.unlinked.append(
                    Unlinked(upload.line, upload.file_name, upload.description, str(reason))
                )
                continue
            for board, old in todo.items():
                fields = {
                    "id": names.new_id(history, "s"),
                    "supersedes_id": old and old.id,
                    "experiment_id": source.id,
                    "competition": competition,
                    "external_id": old.external_id
                    if old
                    else upload.ref or f"{upload.file_name} {upload.submitted_at}",
                    "artifact": SubmittedFile(artifact.path, artifact.sha256 or ""),
                    "leaderboard": board,
                    "metric": source.comparison.metric,
                    "direction": source.comparison.direction,
                    "score": upload.scores[board],
                    "submitted_at": upload.submitted_at,
                    "observed_at": later(now(), upload.submitted_at),
                    "evidence": [
                        Evidence("file", f"{STORE}/{name}", f"line {upload.line}", digest)
                    ],
                }
                result.submissions.append(
                    put_statement(transaction, Submission, codec.plain(fields), file.name)
                )
        if dry_run or not result.submissions:
            transaction.abandon()
        else:
            transaction.write_out_log(name, data)
    result.unlinked.sort(key=lambda each: each.line)
    return result


def _recorded(history: History, competition: str, board: str, upload: Upload) -> Submission | None:
    """By Kaggle's ref, or by file name and time: older lists have no ref."""
    for each in history.active(Submission):
        if (each.competition, each.leaderboard) != (competition, board):
            continue
        same_time = order(each.submitted_at)[:19] == order(upload.submitted_at)[:19]
        by_name = each.external_id.startswith(f"{upload.file_name} ")
        could_be = by_name or (not upload.ref and each.external_id.isdecimal())
        if each.external_id == upload.ref or (same_time and could_be):
            return each
    return None


class _Linker:
    def __init__(self, history: History, verifier: Verifier) -> None:
        self._history, self._verifier = history, verifier
        rows = [row for row in history.current() if row.status == "succeeded" and row.outputs]
        artifacts = {row.id: history.experiment(row.id).execution.artifacts for row in rows}
        self._files = {
            key: [a for a in found if a.role == "submission"] for key, found in artifacts.items()
        }

    def _named(self, description: str) -> list[str]:
        words = set(re.findall(r"[a-z0-9]+(?:-[a-z0-9]+)*", description.lower()))
        rows = self._history.rows
        whole = [each for each in words if each in rows]
        return sorted(
            whole
            or (
                key for key in rows if re.match(r"e[0-9]+-", key) and key.partition("-")[0] in words
            )
        )

    def link(self, upload: Upload) -> tuple[Experiment, Artifact]:
        if upload.status != "complete" or not upload.scores:
            raise _Unlinkable(f"it has no score (status {upload.status or 'none'})")
        same_name = {
            k: [a for a in v if Path(a.path).name == upload.file_name]
            for k, v in self._files.items()
        }
        ids = self._named(upload.description) or sorted(
            key for key, found in same_name.items() if found
        )
        if len(ids) != 1:
            raise _Unlinkable(
                f"it fits {listed(ids)}" if ids else "no experiment has its ID or file name"
            )
        files = same_name.get(ids[0]) or self._files.get(ids[0], [])
        if len(files) != 1:
            raise _Unlinkable(f"{ids[0]} has {len(files)} submission artifacts that could be meant")
        if self._verifier.sha256(files[0].path) not in (None, files[0].sha256):
            raise _Unlinkable(
                f"{files[0].path} has changed since {ids[0]} wrote it; put that run's file back"
            )
        return self._history.experiment(ids[0]), files[0]
