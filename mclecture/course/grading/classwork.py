"""A class's papers, with their owners, and the grades that their checks and marks give them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from mclecture.course.grading.adjustments import read_adjustments
from mclecture.course.grading.grades import Grade, make_grade
from mclecture.course.grading.marks import MarkSheet
from mclecture.course.grading.marks_file import open_marks
from mclecture.course.grading.paper import Paper
from mclecture.course.grading.record import Paths, Record, read_record
from mclecture.course.grading.rosters import Match, Roster, Student, match_by_name, read_roster
from mclecture.course.grading.sheets import from_cell
from mclecture.course.grading.standings import Standing, make_standing
from mclecture.course.grading.times import dated
from mclecture.course.source import ProblemSet, read_problem_set


class Classwork:
    """One assignment's submissions, joined to the roster and the adjustments."""

    def __init__(
        self, paths: Paths, record: Record, problem_set: ProblemSet, roster: Roster | None
    ) -> None:
        self.paths, self.record, self.problem_set, self.roster = paths, record, problem_set, roster
        self.worth = sum(exercise.points for exercise in problem_set.exercises)
        files = [entry.submission.file for entry in record.entries]
        self._matches = match_files([*files, *record.retired], roster, record.handout)
        if roster and roster.has_latest_time:
            for file, entry in zip(files, record.entries):
                self._matches[file] = dated(
                    self._matches[file], entry.submission.fingerprint, record
                )
        self.students = (
            list(roster.students.values())
            if roster
            else list(dict.fromkeys(s for file in files for s in self._owners(file)))
        )
        self.adjustments = read_adjustments(paths.adjustments, self.students, self._matches)
        by_hand: dict[str, tuple[Student, ...]] = {}
        for student, adjustment in self.adjustments.items():
            for file in adjustment.files:
                by_hand[file] = (*by_hand.get(file, ()), student)
        for file, students in by_hand.items():
            match = self._matches[file]
            canvas_id = match.canvas_id if match.canvas_id in {s.id for s in students} else ""
            self._matches[file] = replace(
                match, students=students, doubt="", remark="", canvas_id=canvas_id
            )
        earlier = tuple(record.handout_cells)
        self.papers = [
            Paper(
                problem_set,
                entry.submission,
                self._matches[file],
                tuple(entry.former_names),
                earlier,
            )
            for file, entry in zip(files, record.entries)
        ]

    @property
    def import_factor(self) -> float:
        """What a point of the set is worth on the roster's platform."""
        possible = self.roster.points_possible if self.roster else None
        return possible / self.worth if possible and self.worth and self.record.policy.scale else 1

    @classmethod
    def read(cls, grades: Path) -> "Classwork":
        """Return the class whose grade file this is, as it was last graded."""
        paths = Paths(grades)
        record = read_record(paths)
        problem_set = read_problem_set(paths.source)
        roster = None
        if paths.roster.exists():
            roster = read_roster(paths.roster, problem_set.title, record.assignment)
        return cls(paths, record, problem_set, roster)

    @contextmanager
    def marks(self) -> Iterator[MarkSheet]:
        """Read the marks as they are now, and hold them against our other commands."""
        with open_marks(self.paths.marks, self.paths.journal) as file:
            marked = {from_cell(row["file"]) for row in file.sheet.rows.values() if row["version"]}
            gone = sorted(marked - self._matches.keys())
            matches = match_files(gone, self.roster, self.record.handout) | self._matches
            last: dict[str, Any] = next(iter(self.record.last.get("files", {}).values()), {})
            worths = {key: score["worth"] for key, score in last.items() if "worth" in score}
            history = self.record.numberings, worths
            yield MarkSheet(file, self.problem_set, self.papers, matches, *history)

    def grades(self, marks: MarkSheet) -> list[Grade]:
        """Return the grade of each paper."""
        pairs = zip(self.papers, self.record.entries)
        return [make_grade(paper, entry.verdict, marks) for paper, entry in pairs]

    def standings(self, grades: list[Grade]) -> list[Standing]:
        """Return the grade of each student."""
        attempts: dict[Student, list[Grade]] = {student: [] for student in self.students}
        for grade in grades:
            for student in self._owners(grade.paper.file):
                attempts[student].append(grade)
        return [
            make_standing(student, own, self.adjustments[student], self.record.policy, self.worth)
            for student, own in attempts.items()
        ]

    def _owners(self, file: str) -> tuple[Student, ...]:
        """With no roster, a file that names nobody stands for a student of its own."""
        students = self._matches[file].students
        if students or self.roster:
            return students
        name = file.rpartition(".")[0] or file
        return (Student(name, name, (file,)),)


def match_files(files: Sequence[str], roster: Roster | None, handout: str) -> dict[str, Match]:
    """Say whose each file is, by the roster if there is one."""
    if roster:
        return roster.match(files, handout)
    return {file: match_by_name(file, handout) for file in files}
