"""What the work tree holds that the journal should: records from `zar`, a pull or a hand edit."""

from collections.abc import Container

from git_zar.git import code
from git_zar.model import links
from git_zar.model.layout import PROGRAM, SINGLES, STORE, Document
from git_zar.store.read import Snapshot


def pending(snapshot: Snapshot, written: Container[str]) -> dict[str, Document | None]:
    """The names to take in, with their documents. Those with broken links only get a warning."""
    store, history = snapshot.store, snapshot.history
    names = [
        name
        for name, entry in snapshot.entries.items()
        if entry.state in ("new", "merged") and name not in written
    ]
    found: dict[str, Document | None] = {}
    for done, name in enumerate(names):
        store.progress("Taking in records", done, len(names))
        found[name] = None if name == PROGRAM else snapshot.document(name)
    records = [document for name, document in found.items() if document and name not in SINGLES]
    faults = links.weed(history, records)[1]
    store.warn(*faults[:5])
    for each in faults:
        found.pop(each.path, None)
    if PROGRAM not in written and _guide_was_put_back(snapshot):
        found[PROGRAM] = None
    return found


def _guide_was_put_back(snapshot: Snapshot) -> bool:
    """An earlier program.md is an edit, and not git's doing, while HEAD has the current one."""
    entry, store = snapshot.entries.get(PROGRAM), snapshot.store
    if not entry or entry.state != "behind" or not entry.file:
        return False
    (committed,) = code.read_objects(store.git(), [f"HEAD:{store.location}{STORE}/{PROGRAM}"])
    return committed is not None and committed[0] == entry.journal
