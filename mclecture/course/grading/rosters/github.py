"""GitHub Classroom: its roster or its grades file, and a folder of cloned repositories."""

import re
from collections.abc import Sequence
from datetime import datetime

from mclecture.course.grading.rosters.base import Match, Roster, Student, shared_prefix

_USER, _REPOSITORY, _TIME = "github_username", "student_repository_name", "submission_timestamp"


class GitHubClassroom(Roster):
    """A classroom's roster, or an assignment's grades, which also name groups and times."""

    name = "GitHub Classroom"
    columns = (_USER,)
    optional = ("identifier", "roster_identifier", _REPOSITORY, _TIME)
    has_latest_time = True

    def read_row(self, row: dict[str, str], where: str) -> Student | None:
        """Return the student on a row, who may not have linked an account yet."""
        if not re.fullmatch(r"[\w-]*", row[_USER]):
            raise ValueError(f"{where}: {row[_USER]!r} is not a GitHub username")
        name = row.get("identifier") or row.get("roster_identifier") or row[_USER]
        return Student(row[_USER] or name, name) if name else None

    def match(self, files: Sequence[str], handout: str) -> dict[str, Match]:
        """Match by the repository's name, which is assignment-username unless the file gives it."""
        folders = {file: file.casefold().split("/")[:-1] for file in files}
        users = {row[_USER].casefold(): s for s, row in self.rows.items() if row[_USER]}
        prefix = shared_prefix((name for path in folders.values() for name in path), users, "-")
        owners: dict[str, list[Student]] = {}
        for user, student in users.items():
            if name := self.rows[student].get(_REPOSITORY, "").casefold():
                owners.setdefault(name, []).append(student)
            elif prefix is not None:
                owners[prefix + user] = [student]
        matches = dict.fromkeys(files, Match(doubt="no one student's repository holds it"))
        for file, path in folders.items():
            # The outermost repository, since students choose the names of the folders in it.
            names = (n for n in path if n in owners or (prefix and _is_repository(n, prefix)))
            if students := owners.get(next(names, "")):
                matches[file] = Match(tuple(students), time=_time(self.rows[students[0]]))
        return matches


def _is_repository(folder: str, prefix: str) -> bool:
    # `gh classroom clone` puts them all in a folder called assignment-submissions.
    return folder.startswith(prefix) and not folder.startswith(f"{prefix}submissions")


def _time(row: dict[str, str]) -> datetime | None:
    try:
        return datetime.fromisoformat(row.get(_TIME, "").replace(" UTC", "+00:00"))
    except ValueError:
        return None
