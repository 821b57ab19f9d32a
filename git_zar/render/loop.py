"""`start`, `finish` and the decisions as text: the answer first, the next command last."""

from typing import TYPE_CHECKING

from git_zar.model.records import Experiment
from git_zar.model.text import one_line
from git_zar.render import words
from git_zar.render.words import clipped, lines

if TYPE_CHECKING:
    from git_zar.actions.decide import Decided, Selected
    from git_zar.actions.finish import Finished
    from git_zar.actions.start import Started

_DONE = {"keep": "Kept", "discard": "Discarded", "hold": "Held"}


def started(view: "Started") -> str:
    record = view.experiment
    role = {
        "baseline": "as a baseline",
        "validity_fix": "as a validity fix, in a new comparison",
        "confirmation": (
            f"to confirm {record.parent_id} with seed "
            f"{record.run_context and record.run_context.seed}"
        ),
        "performance": f"against {record.baseline_id} ({words.score(view.baseline_score)})",
    }[record.kind]
    return lines(
        f"Started {record.id} {role}: {clipped(record.hypothesis, 72)}",
        (view.overrides and f"Overridden: {', '.join(each.code for each in view.overrides)}")
        or None,
        f"Run: {view.command_line.replace(chr(10), ' ')}",
        "Next: git zar finish --log FILE --exit-code N",
    )


def _subject(record: Experiment) -> str:
    """A confirmation is evidence about its parent, and that is the one to decide."""
    return (record.kind == "confirmation" and record.parent_id) or record.id


def finished(view: "Finished") -> str:
    record, run = view.experiment, view.experiment.execution
    if run.score is None:
        return lines(
            f"{record.id} {run.status}: {clipped(run.note or '', 200)}",
            f"Next: git zar discard {record.id} -m REASON",
        )
    where = (
        "stated, not read"
        if view.score_source == "stated"
        else next((e.locator for e in run.evidence[::-1] if e.locator), "")
    )
    others = "".join(
        f", {one_line(name, 30)} {words.score(value)}"
        for name, value in list(view.metrics.items())[:5]
    )
    subject, noise = _subject(record), view.noise
    decide = f"git zar keep|discard {subject} -m REASON"
    if (
        view.verdict in ("noise_unknown", "within_noise")
        and view.judgement
        and (view.judgement.gain or 0) > 0
    ):
        decide = f"git zar start --confirm {words.to_confirm(view.judgement, subject)}, or {decide}"
    elif view.verdict == "not_comparable":
        decide = f"git zar hold {subject} -m REASON --next ACTION"
    elif view.verdict is None:
        decide = f"git zar keep {subject} -m REASON"
    if view.parent_decided:
        decide = "commit a change, then git zar start"
    return lines(
        (
            f"{record.id} succeeded: {one_line(record.comparison.metric, 40)} "
            f"{words.score(run.score)} ({clipped(where or '', 40)}){others}"
        ),
        words.judged(view.judgement) if view.judgement else None,
        f"Seed noise is {words.about(noise.deviation, 3)} (df {noise.degrees_of_freedom})."
        if noise and not view.judgement
        else None,
        f"Next: {decide}",
    )


def decided(view: "Decided") -> str:
    record, selected = view.experiment, view.selected_experiment_id
    assert record.decision
    selection = (
        "It is selected."
        if view.selected
        else f"{selected} stays selected."
        if selected
        else "Nothing is selected."
    )
    head = f"{_DONE[record.decision.status]} {record.id}. {selection}" + (
        f" Record commit {view.commit[:7]}." if view.commit else ""
    )
    if view.restore_command:
        return lines(
            head, f"Next, bring the code of {record.baseline_id} back:", view.restore_command
        )
    return lines(head, "Next: commit a change, then git zar start")


def selected(view: "Selected") -> str:
    head = (
        f"Selected {view.selected_experiment_id}."
        if view.selected_experiment_id
        else "Nothing is selected."
    )
    code = (
        " No code was changed, and the work tree does not match it."
        if view.workspace_matches_selection is False
        else ""
    )
    return lines(head + code, "Next: git zar commit")
