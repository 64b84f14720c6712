"""What the rosters of all platforms share."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from mclecture.course.grading.sheets import Sheet, plain, whole_number

EXCUSED = "excused"


@dataclass(frozen=True)
class Student:
    """A student. The ``id`` is the same all term, and people also know them by ``aliases``."""

    id: str
    name: str
    aliases: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Match:
    """The ``students`` who handed a file in, or the ``doubt`` that keeps it from anybody."""

    students: tuple[Student, ...] = ()
    doubt: str = ""
    remark: str = ""
    late: bool | None = None  # None where the platform does not say
    time: datetime | None = None
    attempt: int = 0  # Larger is later.
    canvas_id: str = ""


class Roster:
    """A class list. A subclass knows one platform's columns, file names and import file."""

    name: ClassVar[str]
    columns: ClassVar[Sequence[str]]
    optional: ClassVar[Sequence[str]] = ()
    has_latest_time: ClassVar[bool] = False  # one for each student, and none for a file

    def __init__(self, path: Path, sheet: Sheet, title: str, assignment: str | None) -> None:
        self.path = path
        self.students: dict[str, Student] = {}
        self.rows: dict[Student, dict[str, str]] = {}
        self.points_possible: float | None = None
        self.remarks: list[str] = []
        self.choose_column(sheet.header, title, assignment)
        for line, cells in sheet.rows.items():
            row = {name: plain(cell) for name, cell in cells.items()}
            if student := self.read_row(row, f"{path}, row {line}"):
                if self.students.setdefault(student.id.casefold(), student) != student:
                    raise ValueError(f"{path}, row {line}: two students have the ID {student.id}")
                self.rows[student] = row

    def choose_column(self, header: list[str], title: str, assignment: str | None) -> None:
        """Find the gradebook's column for this assignment."""
        if assignment:
            raise ValueError(f"--assignment names a gradebook's column, and {self.path} has none")

    def read_row(self, row: dict[str, str], where: str) -> Student | None:
        """Return the student on a row, if there is one."""
        raise NotImplementedError

    def match(self, files: Sequence[str], handout: str) -> dict[str, Match]:
        """Say whose each file is. ``handout`` is the set's own file name, without its suffix."""
        raise NotImplementedError

    @staticmethod
    def read_name(name: str, handout: str) -> Match | None:
        """Read the name of a file or folder with no roster, if it has this platform's form."""
        return None

    def import_file(self, grades: Mapping[Student, float | str], worth: float) -> bytes | None:
        """Return the file that gives these grades to the platform, if it takes one."""
        return None


def find_student(wanted: str, students: Iterable[Student], where: str) -> Student:
    """Return the one student with this ID, alias or name, or raise ValueError."""
    known = {s: {_spelling(text) for text in (s.id, s.name, *s.aliases) if text} for s in students}
    found = [student for student, names in known.items() if _spelling(wanted) in names]
    if not found:  # Canvas lists "Ada Lovelace" as "Lovelace, Ada".
        found = [s for s in known if _given_name_first(s.name) == _spelling(wanted)]
    if len(found) == 1:
        return found[0]
    if found:
        both = " and ".join(f"{student.name} ({student.id})" for student in found)
        raise ValueError(f"{where}: {wanted!r} could be {both}. Use a name or ID that only one has")
    near = difflib.get_close_matches(_spelling(wanted), sorted(set().union(*known.values())), 1)
    hint = f" The nearest is {near[0]!r}" if near else ""
    raise ValueError(f"{where}: no student is called {wanted!r}.{hint}")


def letters(name: str) -> Counter[str]:
    """Return what is left of a name whatever its order, case, accents and punctuation."""
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def find_column(
    header: list[str], form: re.Pattern[str], title: str, assignment: str | None
) -> re.Match[str] | None:
    """Return the heading, of a ``form`` with a name and an id, that stands for the assignment."""
    columns = [match for name in header if (match := form.fullmatch(name))]
    names = [assignment] if assignment else [title, title.partition(":")[0]]
    wanted = {plain(name).casefold() for name in names}
    found = [c for c in columns if wanted & {c[0].casefold(), c["name"].casefold(), c["id"]}]
    if len(found) > 1 or (assignment and not found):
        raise ValueError(
            f"{len(found)} columns of the gradebook match {names[0]!r}. "
            f"Give --assignment one of: {'; '.join(column[0] for column in columns)}"
        )
    return found[0] if found else None


def shared_prefix(names: Iterable[str], usernames: Iterable[str], separator: str) -> str | None:
    """Return the assignment's part of names like ``hw-1-ann-lee``, or None if it is in doubt.

    Both parts may hold the separator, so one name can fit ``lee`` and ``ann-lee``.
    The true prefix is the one that fits the most students.

    Examples
    --------
    >>> shared_prefix(["hw-1-ann-lee", "hw-1-lee"], ["lee", "ann-lee"], "-")
    'hw-1-'
    """
    known = set(usernames)
    votes = Counter(
        name[:cut]
        for name in set(names)
        for cut in [0, *(found.end() for found in re.finditer(separator, name))]
        if name[cut:] in known
    ).most_common(2)
    tied = len(votes) == 2 and votes[0][1] == votes[1][1]
    return votes[0][0] if votes and not tied else None


def _given_name_first(name: str) -> str:
    family, _, given = name.partition(",")
    return _spelling(f"{given} {family}")


def _spelling(text: str) -> str:
    return whole_number(text) or " ".join(plain(text).casefold().split())
