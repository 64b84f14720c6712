"""The marks file, which a spreadsheet and the marking page can both have open.

A spreadsheet saves the copy that it loaded, without what the page has saved since. So the page
also keeps a journal, and stamps each row that it saves. A row with an old stamp comes from an old
copy, and takes back the page's values, except where the person changed it too.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from mclecture.course.grading.files import write_atomically
from mclecture.course.grading.sheets import (
    Sheet,
    as_cell,
    as_number,
    plain,
    read_sheet,
    whole_number,
)

COLUMNS = ["file", "exercise", "points", "out_of", "comment", "answer", "version"]
STAMP, NUMBERING = "saved", "numbering"

_EDITABLE = ("points", "out_of", "comment")
_TRIES = 5


class MarksFile:
    """The ``sheet`` at ``path``, with all that the page has saved, and ``remarks`` on clashes."""

    def __init__(self, path: Path, journal: Path) -> None:
        self.path, self._journal_path = path, journal
        self._journal: list[dict[str, Any]] = json.loads(_content(journal) or "[]")
        self.remarks: list[str] = []
        self.sheet: Sheet
        self._read()

    def add(self, values: dict[str, object]) -> None:
        """Add a row that waits for a mark."""
        self.sheet.put(None, values)
        self._is_changed = True

    def edit(self, number: int | None, values: dict[str, object]) -> None:
        """Change a row, or add one, in a way that a spreadsheet's old copy cannot undo."""
        before = self.sheet.rows[number] if number else {}
        after = {**before, **values}
        identity = list(_identity(after))
        if any(entry["row"] == identity for entry in self._journal):
            after = {column: after.get(column) for column in _EDITABLE}  # The answer can be long.
        entry = {"stamp": f"s{len(self._journal) + 1}", "row": identity}
        self._journal.append(entry | {"before": _editable(before), "after": after})
        self.sheet.put(number, values | {STAMP: entry["stamp"]})
        self._is_changed = True
        write_atomically(self._journal_path, json.dumps(self._journal).encode())

    def annotate(self, number: int, values: dict[str, object]) -> None:
        """Fill in cells that a person left empty."""
        self.sheet.put(number, values)
        self._is_changed = True

    def pin_typed_rows(self, numbering: int, labels: Collection[str]) -> list[list[Any]]:
        """Say, on each row that a person added, which numbering its label is from."""
        loose = {number: row for number, row in self._typed().items() if not row[3]}
        loose = {number: row for number, row in loose.items() if row[1] in labels}
        for number in loose:
            self.annotate(number, {NUMBERING: numbering})
        return [[*row[:3], numbering] for row in loose.values()]

    def pin_again(self, pins: list[list[Any]]) -> None:
        """Give those rows their numbering back, if a copy from before then has been saved."""
        typed, compared = self._typed(), 3 if NUMBERING in self.sheet.header else 2
        held = {(*row[:2], row[3]) for row in typed.values()}
        for pin in (pin for pin in pins if (*pin[:2], pin[3]) not in held):
            if found := [
                n for n, r in typed.items() if not r[3] and r[:compared] == pin[:compared]
            ]:
                del typed[found[0]]
                self.annotate(found[0], {NUMBERING: pin[3]})

    def _typed(self) -> dict[int, list[Any]]:
        return {
            n: [*_identity(row)[:2], as_number(row["points"]), as_number(row.get(NUMBERING, ""))]
            for n, row in self.sheet.rows.items()
            if not row["version"]
        }

    def save(self) -> None:
        """Write the file if anything changed. If somebody has just saved it, merge again."""
        for _ in range(_TRIES):
            if not self._is_changed:
                return
            if _content(self.path) == self._loaded:
                write_atomically(self.path, self.sheet.encode())
                return
            self._read()
        raise OSError(f"{self.path} keeps changing. Close the program that is writing it")

    def _read(self) -> None:
        self._loaded, self._is_changed = _content(self.path), False
        self.sheet = Sheet([list(COLUMNS)], 1, list(COLUMNS))
        if self._loaded is not None:
            self.sheet = read_sheet(self.path, COLUMNS, [STAMP, NUMBERING])
        histories: dict[tuple[str, ...], list[dict[str, Any]]] = {}
        for entry in self._journal:
            histories.setdefault(tuple(entry["row"]), []).append(entry)
        rows = self.sheet.rows
        numbers = {_identity(row): number for number, row in rows.items()}
        stamps = {row.get(STAMP) for row in rows.values()}
        for identity, history in histories.items():
            if history[-1]["stamp"] not in stamps:
                number = numbers.get(identity)
                self._bring_up_to_date(number, rows[number] if number else None, history)

    def _bring_up_to_date(
        self, number: int | None, row: dict[str, str] | None, history: list[dict[str, Any]]
    ) -> None:
        latest = history[-1]
        values = history[0]["after"] | latest["after"]
        if row is not None:
            # The copy held what the page left at its stamp, or found at its next save.
            stamps = ["", *(entry["stamp"] for entry in history)]
            at = stamps.index(row[STAMP]) if row.get(STAMP) in stamps else 0
            copies = [history[at]["before"], *([_editable(history[at - 1]["after"])] if at else [])]
            mine, theirs = _editable(values), _editable(row)
            values = {c: values.get(c) for c in _EDITABLE if any(theirs[c] == k[c] for k in copies)}
            for column in set(_EDITABLE) - set(values):
                if mine[column] not in (theirs[column], copies[0][column]):
                    self.remarks.append(
                        f"{self.path}, row {number}: your {column} of {row[column]!r} replaces "
                        f"{mine[column]!r} from the marking page."
                    )
        self.sheet.put(number, values | {STAMP: latest["stamp"]})
        self._is_changed = True


@contextmanager
def open_marks(path: Path, journal: Path) -> Iterator[MarksFile]:
    """Read the marks while no other command of ours can write them."""
    journal.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(journal.with_suffix(".lock"), timeout=60):
        yield MarksFile(path, journal)


def part_key(cell: str) -> str:
    """Read the exercise column, where a spreadsheet may have made 3 into 3.0."""
    return whole_number(cell) or plain(cell).casefold()


def _identity(row: dict[str, Any]) -> tuple[str, ...]:
    numbering = whole_number(as_cell(row.get(NUMBERING))) if row["version"] else None
    return as_cell(row["file"]), part_key(row["exercise"]), row["version"] + (numbering or "")


def _editable(row: dict[str, Any]) -> dict[str, str]:
    """Return the values in a form that a spreadsheet's formatting does not change."""
    cells = {column: as_cell(row.get(column)).strip() for column in _EDITABLE}
    numbers = {c: as_number(cells[c]) for c in ("points", "out_of")}
    return cells | {c: as_cell(number) for c, number in numbers.items() if number is not None}


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None
