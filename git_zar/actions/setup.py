"""`init` and `project set`."""

import os
import re
import shlex
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from git_zar.actions import restore
from git_zar.bundled import bundled
from git_zar.errors import ZarError, refuse, warning
from git_zar.model import codec, inputs, lifecycle, shape
from git_zar.model.history import History
from git_zar.model.layout import PROGRAM, PROJECT, STORE
from git_zar.model.own import Fingerprint, Pick, Settings
from git_zar.model.records import Budget, Command, Comparison, Direction, Environment, Project
from git_zar.sources.fingerprints import MISSING
from git_zar.sources.machine import observed_environment
from git_zar.store import files
from git_zar.store.inputs import fingerprints
from git_zar.store.place import Store, now
from git_zar.store.read import NoProject, read
from git_zar.store.write import Transaction, writing

DEFAULT_BUDGET = Budget(100, 3600)


class Options(Struct, frozen=True):
    """The flags. None or empty leaves a setting as it is."""

    metric: str | None = None
    direction: Direction | None = None
    cmd: str | None = None
    edit: tuple[str, ...] = ()
    objective: str | None = None
    name: str | None = None
    min_delta: Decimal | None = None
    max_experiments: int | None = None
    max_seconds: int | None = None
    runtime: str | None = None
    device: str | None = None
    next_action: str | None = None
    track: tuple[str, ...] = ()
    pattern: str | None = None
    pick: Pick | None = None
    data: tuple[str, ...] = ()
    eval: tuple[str, ...] = ()


class Configured(Struct):
    project: Project
    settings: Settings
    new_comparison: bool


class Initialized(Struct):
    initialized: bool
    outcome: Literal["created", "restored", "unchanged"]
    root: str
    project: Project


def command_from(line: str) -> Command:
    """A line that needs a shell is stored as `sh -c LINE`, so that it prints back as it runs."""
    unquoted = re.sub(r"'[^']*'|\"[^\"$`]*\"", "", line)
    try:
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError as error:
        raise ZarError("arguments", f"Cannot read --cmd: {error}.", "Check its quotes.") from None
    if not words:
        raise ZarError("arguments", "--cmd is empty.", "Give the command that trains and scores.")
    needs_shell = re.search(r"[|&;<>()$`*?~\n]", unquoted) or not all(map(str.strip, words))
    return Command("train", ["sh", "-c", line] if needs_shell else words, ".")


@contextmanager
def founding(store: Store, subject: str) -> Iterator[Transaction]:
    """A write that starts a history. If it fails, no part of the store is left."""
    files.require_real_folders(store)
    existed, project = (
        store.folder.exists(),
        lifecycle.blank_project(f"project-{uuid.uuid4()}", now()),
    )
    try:
        with writing(store, subject, founding=project) as transaction:
            if (store.folder / PROJECT).exists():
                existed = True
                raise ZarError("conflict", "Another command has just created the project.")
            guide = files.content(store, PROGRAM)
            template = bundled("skills/git-zar/assets/program.md")
            transaction.put_bytes(
                PROGRAM, guide if isinstance(guide, bytes) else template.read_bytes()
            )
            yield transaction
    except BaseException:
        if not existed and not (store.folder / PROJECT).exists():
            shutil.rmtree(store.folder, ignore_errors=True)
        raise


def init(store: Store, options: Options, *, new: bool = False) -> Initialized:
    try:
        history = read(store).history
    except NoProject:
        return _create(store, options)
    present = (store.folder / PROJECT).exists()
    if new and present:
        hint = f"To start again, remove it first: `git rm -r {STORE} && git commit`."
        raise ZarError("conflict", f"{store.folder} already holds a project.", hint)
    if new:
        _configured(store, history, options)  # bad flags must fail before any file is removed
        restore.clear_away(store)
        return _create(store, options)
    if not present:
        restore.restore(store)
    if options != Options() and _would_change(store, history, options):
        message = "The project exists, so the flags were not applied."
        store.warn(warning("flags_ignored", message, "Give them to `git zar project set`."))
    return Initialized(
        False, "unchanged" if present else "restored", str(store.root), history.project
    )


def _would_change(store: Store, history: History, options: Options) -> bool:
    return _configured(store, history, options) != (history.project, history.settings)


def _create(store: Store, options: Options) -> Initialized:
    with founding(store, "init") as transaction:
        project, settings = _configured(store, transaction.history, options)
        if settings != Settings():
            transaction.put(settings)
        project = transaction.put(project)
    return Initialized(True, "created", str(store.root), project)


def set_from_flags(store: Store, options: Options) -> Configured:
    with writing(store, "project set") as transaction:
        history, old = transaction.history, transaction.history.project
        project, settings = _configured(store, history, options)
        if settings != history.settings:
            transaction.put(settings)
        transaction.put(lifecycle.revised(project, now()))
    return Configured(history.project, history.settings, project.comparison != old.comparison)


def set_from_file(store: Store, document: codec.Json, path: str) -> Configured:
    wanted = inputs.read(document, Project, path, sparse=False)
    refuse(shape.faults_of(wanted))
    with writing(store, "project set") as transaction:
        history, old = transaction.history, transaction.history.project
        transaction.put(lifecycle.set_project(history, wanted, now()))
    return Configured(history.project, history.settings, wanted.comparison != old.comparison)


def _configured(store: Store, history: History, options: Options) -> tuple[Project, Settings]:
    project, old = history.project, history.settings
    if options == Options():
        return project, old
    settings = replace(
        old,
        pattern=old.pattern if options.pattern is None else options.pattern or None,
        pick=options.pick or old.pick,
        track=[name for name in options.track if name] if options.track else old.track,
        data=_inputs(store, options.data, old.data),
        eval=_inputs(store, options.eval, old.eval),
    )
    comparison = _comparison(project.comparison, options)
    inputs_moved = (settings.data, settings.eval) != (old.data, old.eval)
    if comparison and (comparison != project.comparison or inputs_moved):
        project, settings = with_new_comparison(store, history, comparison, settings)
    was = project.environment
    project = replace(
        project,
        name=options.name or project.name,
        objective=options.objective or project.objective,
        environment=Environment(
            was.os, options.runtime or was.runtime, options.device or was.device
        ),
        commands=project.commands if options.cmd is None else _commands(project, options.cmd),
        budget=Budget(
            options.max_experiments or project.budget.max_experiments,
            options.max_seconds or project.budget.max_run_seconds,
        ),
        editable_paths=[_pathspec(store, each) for each in options.edit] or project.editable_paths,
        next_action=project.next_action
        if options.next_action is None
        else options.next_action or None,
    )
    if project.environment != was and project.selected_experiment_id and was.is_known:
        message = "Runs in the new environment cannot be compared with earlier ones."
        store.warn(warning("environment_changed", message, "The next start is a baseline."))
    return with_defaults(
        project, history.budget_used
    ) if history.project.missing else project, settings


def with_defaults(project: Project, used: int) -> Project:
    seen, given, rule = observed_environment(), project.environment, project.comparison
    return replace(
        project,
        objective=project.objective or (rule and f"{rule.direction.capitalize()} {rule.metric}"),
        environment=Environment(
            given.os or seen.os, given.runtime or seen.runtime, given.device or seen.device
        ),
        budget=Budget(
            project.budget.max_experiments or used + (DEFAULT_BUDGET.max_experiments or 0),
            project.budget.max_run_seconds or DEFAULT_BUDGET.max_run_seconds,
        ),
    )


def _commands(project: Project, line: str) -> list[Command]:
    return [command_from(line), *(each for each in project.commands if each.name != "train")]


def _pathspec(store: Store, spec: str) -> str:
    found = spec if spec.startswith(":") or not spec.strip() else store.from_root(spec)
    if store.repo and os.path.isabs(found):
        if not (store.root / found).is_relative_to(store.repo.top):
            raise ZarError(
                "arguments", f"--edit {spec} is outside the repository.", "Name code in it."
            )
        return os.path.relpath(found, store.root).replace(os.sep, "/")
    return found


def _inputs(store: Store, given: tuple[str, ...], old: list[str]) -> list[str]:
    paths = [store.from_root(each) for each in given if each]
    for path in paths:
        if not (store.root / path).exists():
            raise ZarError("io", f"{path} does not exist.", "Check --data and --eval.", path)
    return sorted(set(paths)) if given else old


def _comparison(old: Comparison | None, options: Options) -> Comparison | None:
    metric = options.metric or (old and old.metric)
    if not metric:
        if options.direction or options.min_delta is not None:
            raise ZarError("arguments", "The project has no metric.", "Add --metric NAME.")
        return None
    same = old if old and old.metric == metric else None
    direction = options.direction or (same and same.direction)
    if not direction:
        message = f"Is a lower or a higher {metric} better?"
        raise ZarError("arguments", message, "Add --minimize or --maximize.")
    least = (
        options.min_delta
        if options.min_delta is not None
        else same.min_delta
        if same
        else Decimal()
    )
    base = old or Comparison(
        "new", "not declared", "in the code", metric, direction, "in the code", least
    )
    return replace(base, metric=metric, direction=direction, min_delta=least)


def with_new_comparison(
    store: Store, history: History, comparison: Comparison, settings: Settings
) -> tuple[Project, Settings]:
    """Open a comparison for the data and evaluator as they are now. Nothing in it is selected."""
    prints = fingerprints(store, [*settings.data, *settings.eval], history.outputs())
    old = history.project.comparison
    earlier = {row.comparison_id for row in history.rows.values()} | ({old.id} if old else set())
    comparison = replace(
        comparison,
        id=f"c{len(earlier) + 1}-{os.urandom(2).hex()}",
        dataset_ref=_described(settings.data, prints) or comparison.dataset_ref,
        evaluation_ref=_described(settings.eval, prints) or comparison.evaluation_ref,
    )
    if prints:
        settings = replace(settings, fingerprints=settings.fingerprints | {comparison.id: prints})
    return replace(history.project, comparison=comparison, selected_experiment_id=None), settings


def _described(paths: list[str], prints: Fingerprint) -> str:
    return ", ".join(f"{path}@{prints.get(path, MISSING)[:12]}" for path in paths)
