"""A night of research on a real model, in under a minute.

This script plays the agent: it edits the code and runs the training, and `git zar` records.
Every score comes from a real run.
"""

import shlex
import subprocess
import sys
from pathlib import Path

from driver import Driver, parser

agent = Driver(parser(__doc__).parse_args().output, echo=True)


def change(subject: str, *edits: tuple[str, str], file: str = "train.py") -> None:
    text = (agent.root / file).read_text("utf-8")
    for old, new in edits:
        assert old in text, old
        text = text.replace(old, new)
    agent.write(file, text)
    agent.commit(subject)
    print(f"\n\n# {subject}")


def experiment(flags: str = "") -> str:
    """Start, run what `start` prints, and finish. Returns the experiment's ID."""
    started = agent.zar(f"start {flags}")
    command = next(line[5:] for line in started.splitlines() if line.startswith("Run: "))
    with open(agent.root / "run.log", "wb") as log:
        words = [sys.executable, *shlex.split(command)[1:]]
        code = subprocess.run(words, cwd=agent.root, stdout=log, stderr=log).returncode
    agent.zar(f"finish --log run.log --exit-code {code}")
    return started.split()[1]


def confirmed(name: str) -> str:
    for _ in range(2):
        experiment(f"--confirm {name}")
    return name


def decide(name: str) -> None:
    shown = agent.data(f"show {name}")
    if shown["verdict"] == "better":
        agent.zar(f"keep {name} -m 'The gain is above seed noise'")
    else:
        reason = {None: "It crashed", "worse": "It is clearly worse"}.get(
            shown["verdict"], "No gain above noise"
        )
        agent.follow(agent.zar(f"discard {name} -m {shlex.quote(reason)}"))


for source in Path(__file__).with_name("handwriting").glob("*.py"):
    agent.write(source.name, source.read_text("utf-8"))
agent.commit("Fit a decision tree")
agent.zar(
    "init --metric accuracy --maximize --cmd 'python train.py {seed}' --edit train.py "
    "--eval evaluate.py --max-experiments 20 --max-seconds 120 --name 'Handwritten digits'"
)
leaky = experiment()
agent.zar("keep -m 'The starting point'")

print("\n\n# Review before tuning")
AUGMENT = "images, labels = augment(images, labels, seed)\n"
line = (agent.root / "train.py").read_text("utf-8").splitlines(True).index(AUGMENT) + 1
agent.zar(
    "review add --topic 'duplicates across splits' --assessment confirmed_issue "
    "-m 'Noisy copies are made before the split, so most test images have a twin in training' "
    f"--evidence train.py:{line}"
)
agent.zar(f"discard {leaky} --invalid -m 'Inflated by copies of the test images'")
change(
    "Augment only the training images",
    (AUGMENT, ""),
    ("model = ", "train_x, train_y = augment(train_x, train_y, seed)\nmodel = "),
)
honest = experiment("--fix --review r1")
agent.zar("keep -m 'Lower, but honest'")
confirmed(honest)

TREE = (
    "from sklearn.tree import DecisionTreeClassifier",
    "DecisionTreeClassifier(random_state=seed)",
)
FOREST = (
    "from sklearn.ensemble import RandomForestClassifier",
    "RandomForestClassifier(30, random_state=seed)",
)
SVM = "from sklearn.svm import SVC", 'SVC(kernel="rbf", gamma=0.001)'

change("Limit the tree to depth 4", ("Classifier(", "Classifier(max_depth=4, "))
decide(experiment())
change("Use a forest of 30 trees", *zip(TREE, FOREST, strict=True))
decide(confirmed(experiment()))
change("Split on 100 features at a time", ("(30, ", "(30, max_features=100.0, "))
decide(experiment())
agent.zar("memory add -m 'A float max_features is a share, at most 1' --remedy 'Pass an integer'")

change("Test on fewer images", ("test_size=0.5", "test_size=0.05"), file="evaluate.py")
agent.zar("start", expect=3)
agent.run("git", "revert", "--no-edit", "HEAD", show=True)

change("Use an RBF kernel", *zip(FOREST, SVM, strict=True))
decide(confirmed(experiment()))
change("Double the noise of the copies", ("normal(0, 0.1,", "normal(0, 0.2,"))
decide(experiment())

print("\n\n# The morning after")
agent.zar(
    "candidate add -m 'Augment with shifts of one pixel' --analysis 'Noise adds no new shapes'"
)
agent.zar("check")
agent.zar("report --output report.html")
agent.zar("commit")
agent.zar("log")
agent.run("git", "log", "--notes=zar", "-8", show=True)
