"""Write a repository with a made-up history, as `zar` would have left it.

Each experiment has a code commit and an 8 KiB log of its own. About 10% are kept and 6% fail.
"""

import argparse
import hashlib
import json
import random
import subprocess
from datetime import UTC, datetime
from pathlib import Path

START = 1_760_000_000
TRAIN = {"name": "train", "argv": ["python", "train.py"], "cwd": "."}
SHARED = {
    "comparison": {
        "id": "synthetic",
        **dict.fromkeys(("dataset_ref", "split_ref", "evaluation_ref"), "made up"),
        "metric": "val_loss",
        "direction": "minimize",
        "min_delta": 0,
    },
    "environment": {"os": "linux", "runtime": "python", "device": "cpu"},
}
CHATTER = "".join(f"step {step:5d}  train_loss {4 / step:.6f}\n" for step in range(1, 257))
PARTS = ("attention heads", "embedding size", "gradient clip", "learning rate", "momentum")


def plan(name, baseline, hypothesis, code_ref):
    return {
        "id": name,
        "kind": "performance" if baseline else "baseline",
        "hypothesis": hypothesis,
        "parent_id": baseline,
        "baseline_id": baseline,
        "code_ref": code_ref,
        "config_ref": "in-code",
        "command": TRAIN,
        "review_ids": [],
        "run_context": {"scope": "full", "seed": 0, "budget_ref": "default"},
    }


def moment(number, offset=0):
    return f"{datetime.fromtimestamp(START + 300 * number + offset, UTC):%Y-%m-%dT%H:%M:%SZ}"


def git(root, *words, feed=None):
    return subprocess.check_output(["git", *words], cwd=root, input=feed, text=True)


def save(path, number, record):
    times = {"created_at": moment(number), "updated_at": moment(number, 280)}
    path.write_text(json.dumps({"schema_version": 1, "revision": 3, **times, **record}))


def ending(root, name, number, score, choice):
    log = f"{name}\n{CHATTER}{f'val_loss: {score}' if score else 'MemoryError'}\n".encode()
    (root / "runs" / f"{name}.log").write_bytes(log)
    cited = {"kind": "file", "ref": f"runs/{name}.log", "locator": None}
    evidence = [cited | {"sha256": hashlib.sha256(log).hexdigest()}]
    decision = {"status": choice, "validity": "valid" if score else "invalid"}
    decision |= {"reason": "Judged by its score", "evidence": evidence, "next_action": None}
    run = {"status": "succeeded", "exit_code": 0, "score": score, "note": None}
    run |= {} if score else {"status": "failed", "exit_code": 1, "note": "MemoryError"}
    run |= {"started_at": moment(number), "finished_at": moment(number, 240)}
    return {
        "execution": run | {"evidence": evidence, "artifacts": []},
        "decision": decision,
        "decision_history": [{"decided_at": moment(number, 280), "decision": decision}],
    }


def write(root, count):
    store, chance = root / ".autoresearch", random.Random(1)
    (root / "runs").mkdir(parents=True)
    for name in ("experiments", "reviews", "submissions", "reports"):
        (store / name).mkdir(parents=True)
    git(root, "init", "-q", "-b", "main")
    for setting in ("user.name=Benchmark", "user.email=benchmark@example.invalid", "gc.auto=0"):
        git(root, "config", *setting.split("="))
    stream = "".join(
        f"commit refs/heads/main\ncommitter B <b@example.invalid> {START + 300 * n} +0000\n"
        f"data <<END\nVariant {n}\nEND\nM 644 inline train.py\ndata <<END\nVARIANT = {n}\nEND\n"
        "M 644 inline .gitignore\ndata <<END\n*.log\nEND\n"
        for n in range(count)
    )
    git(root, "fast-import", "--quiet", feed=stream)
    git(root, "checkout", "-qf", "main")

    leader, best = None, 3.0
    for number, commit in enumerate(git(root, "rev-list", "--reverse", "main").split()):
        name, luck = f"run-{number}", chance.random() if leader else 0
        score = round(best - 1e-4 if luck < 0.1 else best + luck / 50, 6) if luck < 0.94 else None
        idea = f"Multiply the {chance.choice(PARTS)} by {chance.uniform(0.3, 3):.2f}"
        record = plan(name, leader, idea, f"git:{commit}") | SHARED
        record |= ending(root, name, number, score, "keep" if luck < 0.1 else "discard")
        save(store / "experiments" / f"{name}.json", number, record)
        if luck < 0.1:
            leader, best = name, score

    project = {"id": "project-synthetic", "name": "Synthetic", "objective": "Lower val_loss"}
    project |= {"commands": [TRAIN], "editable_paths": ["train.py"], "next_action": None}
    project |= {"budget": {"max_experiments": count + 500, "max_run_seconds": 600}}
    save(store / "project.json", 0, project | SHARED | {"selected_experiment_id": leader})
    (store / "program.md").write_text("A made-up history.\n")
    git(root, "add", ".autoresearch")
    git(root, "commit", "-qm", "Add the records")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("count", type=int)
    write(*vars(parser.parse_args()).values())
