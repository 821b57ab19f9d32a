"""The output of `kaggle competitions submissions --csv`."""

from datetime import UTC, datetime
from decimal import Decimal

from msgspec import Struct

from git_zar.errors import ZarError
from git_zar.model.times import stamp
from git_zar.sources.runs import NO_SCORE
from git_zar.sources.tables import Line, Numbers, bad_line, find_table, key_of

_NEEDED = ("fileName", "date", "description", "status", "publicScore", "privateScore")
BOARDS = ("public", "private")


class Upload(Struct, frozen=True):
    line: int
    ref: str | None
    file_name: str
    submitted_at: str
    description: str
    status: str
    scores: dict[str, Decimal]
    """By leaderboard."""


def read_uploads(text: str) -> list[Upload]:
    table = find_table(text, lambda cells: "filename" in map(key_of, cells))
    keys = list(map(key_of, table.lines[0].cells)) if table.lines else []
    if lacking := [name for name in _NEEDED[:-1] if keys.count(name.lower()) != 1]:
        hint = "Save the output of `kaggle competitions submissions --csv`."
        raise ZarError("schema", f"The file needs one column each for {', '.join(lacking)}.", hint)
    lines = [line for line in table.lines[1:] if list(map(key_of, line.cells)) != keys]
    rows = [dict(zip(keys, _fitted(line, len(keys)), strict=True)) for line in lines]
    numbers = Numbers([row.get(f"{board}score", "") for row in rows for board in BOARDS])
    return [_upload(line.number, row, numbers) for line, row in zip(lines, rows, strict=True)]


def _fitted(line: Line, width: int) -> list[str]:
    if any(line.cells[width:]):
        raise bad_line(line.number, f"it has {len(line.cells)} cells for {width} columns")
    return (line.cells + [""] * width)[:width]


def _upload(number: int, row: dict[str, str], numbers: Numbers) -> Upload:
    try:
        moment = datetime.fromisoformat(row["date"].removesuffix(" UTC").replace("/", "-"))
        submitted = stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        hint = "Write it year first, as Kaggle does: 2026-01-31 08:00:00."
        raise bad_line(number, f"cannot be sure of the date {row['date'][:40]!r}", hint) from None
    scores = {}
    for board in BOARDS:
        if (cell := row.get(f"{board}score", "")).lower() not in NO_SCORE:
            try:
                value = numbers.read(cell)
            except ValueError as error:
                raise bad_line(number, str(error), "Write it with a decimal point only.") from None
            if value is None:
                raise bad_line(number, f"the score {cell[:40]!r} is not a number")
            scores[board] = value
    status = row["status"].rpartition(".")[2].lower()
    return Upload(
        number,
        row.get("ref") or None,
        row["filename"],
        submitted,
        row["description"],
        status,
        scores,
    )
