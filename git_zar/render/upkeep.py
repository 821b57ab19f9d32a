"""Text for the commands that set up, move and mend a project."""

from typing import TYPE_CHECKING

from git_zar.model.text import counted, listed, one_line
from git_zar.render import fields
from git_zar.render.status import setup_command
from git_zar.render.words import lines, score

if TYPE_CHECKING:
    from git_zar.actions.commit import Committed
    from git_zar.actions.forget import Forgotten
    from git_zar.actions.hooks import Hooks
    from git_zar.actions.importing import Imported
    from git_zar.actions.restore import Restored
    from git_zar.actions.setup import Configured, Initialized
    from git_zar.actions.skill import Installed
    from git_zar.actions.submission_import import ImportedSubmissions
    from git_zar.actions.sync import Outgoing, Synced
    from git_zar.actions.workspace import GitStatus


def _next(missing: list[str], otherwise: str) -> str:
    return f"Next: {setup_command(missing) if missing else otherwise}"


def initialized(view: "Initialized") -> str:
    head = {
        "created": f"Created a project in {view.root}.",
        "restored": f"Restored the project in {view.root} from its journal.",
        "unchanged": f"{view.root} already has a project; nothing changed.",
    }[view.outcome]
    shown = (
        fields.aligned(fields.fields_of(view.project))
        if view.initialized and view.project.comparison
        else None
    )
    return lines(
        head,
        shown,
        _next(view.project.missing, "git zar start" if view.initialized else "git zar context"),
    )


def configured(view: "Configured") -> str:
    head = (
        "Saved."
        + " It opens a new comparison, so the next run is a baseline." * view.new_comparison
    )
    shown = fields.project_fields(view.project, view.settings)
    return lines(head, fields.aligned(shown), _next(view.project.missing, "git zar status"))


def git_status(view: "GitStatus") -> str:
    head = f"The code is {'clean' if view.code_clean else 'NOT clean'} at {view.head[:12]}."
    pending = counted(len(view.record_changes), "record file")
    return lines(
        head,
        *(f"  {each.status} {one_line(each.path)}" for each in view.code_changes[:50]),
        f"{pending} to commit.\nNext: git zar commit" if view.record_changes else None,
    )


def committed(view: "Committed") -> str:
    if not view.commit:
        return "Nothing to commit."
    return f"Record commit {view.commit[:7]}: {view.subject} ({counted(len(view.paths), 'file')})"


def restored(view: "Restored") -> str:
    if not (view.restored or view.removed):
        return "The files already match the journal."
    return lines(
        f"Restored {counted(len(view.restored), 'file')}: {listed(view.restored, 3)}"
        if view.restored
        else None,
        f"Removed what a sync set aside: {listed(view.removed)}" if view.removed else None,
        *(f"Saved the replaced version as {each}" for each in view.saved),
        "Next: git zar commit (during a merge: git add .autoresearch)",
    )


def hooks_installed(view: "Hooks") -> str:
    chained = f" Your own {' and '.join(view.chained)} will run first." if view.chained else ""
    return f"Installed {' and '.join(view.hooks)} in {view.folder}, and the merge driver.{chained}"


def hooks_removed(view: "Hooks") -> str:
    back = f" Your own {' and '.join(view.chained)} is back." if view.chained else ""
    return f"Removed {counted(len(view.hooks), 'hook')} and the merge driver.{back}"


def outgoing(view: "Outgoing") -> str:
    size = (
        f"{view.log_bytes / 2**20:.1f} MiB"
        if view.log_bytes >= 2**20
        else f"{view.log_bytes} bytes"
    )
    rejected = f"the rejected code of {counted(len(view.rejected_code), 'experiment')}"
    return (
        f"{counted(len(view.records), 'record')}, {counted(len(view.logs), 'archived log')} "
        f"({size}), and their code commits, {rejected} too"
    )


def synced(view: "Synced", *, dry_run: bool) -> str:
    got = (
        f"{'Would receive' if dry_run else 'Received'} {counted(len(view.received), 'record')} "
        f"from {view.remote}."
    )
    if view.pushed:
        sent = (
            f"Published {outgoing(view.outgoing)}."
            if view.outgoing
            else "Published the journal and notes."
        )
    else:
        sent = (
            f"Would publish {outgoing(view.outgoing)}." if view.outgoing else "Nothing to publish."
        )
    logs = [f"  {each}" for each in view.outgoing.logs[:200]] if dry_run else []
    return lines(
        got, sent, *logs, "Next: git zar commit" if view.received and not dry_run else None
    )


def forgotten(view: "Forgotten") -> str:
    return lines(
        f"Took {listed(view.logs)} out of the journal." if view.logs else None,
        f"The journal on {view.remote} no longer reaches any forgotten log."
        if view.remote
        else None,
        "Next: git gc --prune=now"
        + ", and if it was synced: git zar logs forget --remote REMOTE" * (not view.remote),
    )


def skill_installed(view: "Installed") -> str:
    return lines(
        f"{'Would install' if view.dry_run else 'Installed'} the skill in {view.destination}.",
        *view.next_steps,
    )


def imported(view: "Imported") -> str:
    if not view.segments:
        return "Nothing to import: the file has no rows."
    head = (
        f"{'Would import' if view.dry_run else 'Imported'} {counted(view.imported, 'experiment')}"
    )
    return lines(
        head + (f"; {view.skipped} were already there." if view.skipped else "."),
        *(
            f"  {each.direction} {one_line(each.metric, 40)}: {each.keep} keep, "
            f"{each.discard} discard, {each.crash} crash; best kept {score(each.best)}; "
            f"{counted(each.linked_commits, 'commit')} linked"
            for each in view.segments
        ),
        None
        if view.dry_run
        else "Next: git zar log"
        + (f", and for new work: {setup_command(view.missing)}" if view.missing else ""),
    )


def submissions_imported(view: "ImportedSubmissions") -> str:
    head = (
        f"{'Would record' if view.dry_run else 'Recorded'} "
        f"{counted(len(view.submissions), 'leaderboard score')}"
    )
    return lines(
        head + (f"; {view.skipped} were already there." if view.skipped else "."),
        *(
            f"  {each.id}: {each.experiment_id} {each.leaderboard} {each.score}"
            for each in view.submissions
        ),
        *(
            (
                f"  Not linked, line {each.line}, {one_line(each.file_name, 60)}: "
                f"{one_line(each.reason)}"
            )
            for each in view.unlinked
        ),
    )
