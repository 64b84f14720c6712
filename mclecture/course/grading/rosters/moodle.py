"""Moodle: an assignment's grading worksheet, and the names in its zip of submissions."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from mclecture.course.grading.rosters.base import EXCUSED, Match, Roster, Student, letters
from mclecture.course.grading.sheets import for_excel, number_in

# A folder, or the start of a file's name. The number is a participant's, or else a group's.
_NAME = re.compile(r"(?P<name>.+?)(?:_(?P<number>\d+))?_assignsubmission_.+")
_HANDED_IN, _GRADED = "Last modified (submission)", "Last modified (grade)"
_TIMES = ["%A, %d %B %Y, %I:%M %p", "%A, %B %d, %Y, %I:%M %p", "%A, %d %B %Y, %H:%M"]


class Moodle(Roster):
    """A grading worksheet. Its participant numbers hold for one assignment only."""

    name = "Moodle"
    columns = ("Identifier", "Grade")
    optional = (
        *("Full name", "Email address", "ID number", "Username", "Group", "Maximum Grade"),
        *(_HANDED_IN, _GRADED),
    )
    has_latest_time = True

    def read_row(self, row: dict[str, str], where: str) -> Student | None:
        """Return the student on a row, known by whatever lasts from one assignment to the next."""
        if not row["Identifier"]:
            return None
        if not re.fullmatch(r"\D+\d+", row["Identifier"]):
            raise ValueError(f"{where}: {row['Identifier']!r} is not like 'Participant 12'")
        self.points_possible = number_in(row.get("Maximum Grade", ""), where)
        columns = "Email address", "Username", "ID number", "Identifier"
        first, *others = (row[column] for column in columns if row.get(column))
        return Student(first, row.get("Full name") or row["Identifier"], tuple(others))

    @staticmethod
    def read_name(name: str, handout: str) -> Match | None:
        """Read a name that Moodle gave."""
        found = _NAME.fullmatch(name)
        if found is None:
            return None
        return Match((Student(f"{found['name']}_{found['number'] or 0}", found["name"]),))

    def match(self, files: Sequence[str], handout: str) -> dict[str, Match]:
        """Match where number and name agree, since a group's number may be somebody's too."""
        return {file: self._owner(file) for file in files}

    def _owner(self, file: str) -> Match:
        found = next(filter(None, map(_NAME.fullmatch, file.split("/"))), None)
        if found is None:
            return Match(doubt="the name holds no participant number")
        name = letters(found["name"])
        group = [
            s for s, row in self.rows.items() if name and letters(row.get("Group", "")) == name
        ]
        alone = [
            student
            for student, row in self.rows.items()
            if re.sub(r"\D", "", row["Identifier"]) == found["number"]
            # Some versions put the group or the username before the name.
            and (found["name"] == "Participant" or _words(student.name) <= _words(found["name"]))
        ]
        if not (students := group or alone):
            return Match(doubt="no row of the worksheet has both this number and this name")
        return Match(tuple(students), time=_time(self.rows[students[0]].get(_HANDED_IN, "")))

    def import_file(self, grades: Mapping[Student, float | str], worth: float) -> bytes:
        """Return a worksheet. Moodle reads when it was last graded, to protect newer grades."""
        rows: list[list[object]] = [["Identifier", "Full name", "Grade", _GRADED]]
        for student, grade in grades.items():
            row = self.rows[student]
            if grade != EXCUSED:
                rows.append(
                    [row["Identifier"], student.name, grade, row.get(_GRADED, "").strip("-")]
                )
        return for_excel(rows)


def _words(name: str) -> set[str]:
    return {"".join(sorted(letters(word).elements())) for word in re.split(r"[\s_-]", name)} - {""}


def _time(text: str) -> datetime | None:
    for form in _TIMES:
        with suppress(ValueError):
            return datetime.strptime(text, form)
    return None
