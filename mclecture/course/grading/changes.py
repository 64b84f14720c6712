"""Say which grades differ from the last run's, and why."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from mclecture.course.grading.classwork import Classwork
from mclecture.course.grading.grades import BY_HAND, Grade, Score
from mclecture.course.grading.sheets import as_cell, as_number
from mclecture.course.grading.standings import Standing
from mclecture.course.grading.written import short_hash
from mclecture.course.source import ProblemSet, Role

FIRST_MARK = "marked by hand"

# What a score rests on, in the order of blame.
_CAUSES = {
    "work": "the student's work changed",
    "worth": "the exercise's points changed",
    "check": "the exercise's code changed in the source",
    "options": "--seed, --key, --seconds, --megabytes or --include changed",
    "owner": "the file was matched to another student",
    "setup": "other code changed in the source",
}
_STANDING_CAUSES = {
    "file": "another file counts",
    "points": "the file's points changed",
    "penalty": "the late penalty changed",
    "adjustment": "an adjustment changed",
    "status": "the status changed",
}


class Change(NamedTuple):
    """A part of a file, or a student's grade, that is not as it was."""

    who: str
    what: str
    before: Any
    after: Any
    why: str

    def __str__(self) -> str:
        before, after = (as_cell(points) or "none" for points in (self.before, self.after))
        return f"{self.who}, {self.what}: {before} -> {after} ({self.why})"


def snapshot(work: Classwork, grades: list[Grade], standings: list[Standing]) -> dict[str, Any]:
    """Return every grade, with all that it rests on, as JSON data."""
    bases = _bases(work.problem_set)
    files = {
        grade.paper.file: {
            score.part.key: _scored(grade, score)
            | bases[score.part.exercise]
            | {"options": work.record.options}
            for score in grade.scores
        }
        for grade in grades
    }
    students = {
        s.student.id: {
            "name": s.student.name,
            "grade": s.grade,
            "file": s.counted and s.counted.paper.file,
            "points": s.counted and s.counted.total,
            "penalty": s.penalty,
            "adjustment": [s.adjustment, work.adjustments[s.student].grade],
            "status": s.status,
        }
        for s in standings
    }
    return {"files": files, "students": students}


def snapshot_of_rows(rows: dict[str, dict[str, str]]) -> dict[str, Any]:
    """Return what a grade file alone says of the last run."""
    files = {
        file: {
            column.removeprefix("exercise_"): {"points": as_number(cell)}
            for column, cell in row.items()
            if column.startswith("exercise_")
        }
        for file, row in rows.items()
    }
    return {"files": files, "students": {}} if rows else {}


def relabel(last: dict[str, Any], today: Callable[[str], str | None]) -> None:
    """Give the parts in a snapshot the labels that they have today."""
    for file, scores in last.get("files", {}).items():
        last["files"][file] = {today(k) or f"{k} (removed)": score for k, score in scores.items()}


def find_changes(
    before: dict[str, Any], after: dict[str, Any], grades: list[Grade]
) -> list[Change]:
    """Compare two snapshots. The first run changes nothing."""
    if not before:
        return []
    changes: list[Change] = []
    left = dict(before["files"])
    for grade in grades:
        paper = grade.paper
        name = next(
            (n for n in (paper.file, *paper.former_names, as_cell(paper.file)) if n in left), None
        )
        if name is None:
            changes.append(Change(paper.file, "total", None, grade.total, "a new file"))
        else:
            changes += _in_file(paper.file, left.pop(name), after["files"][paper.file])
    for file, scores in left.items():
        total = sum(score["points"] or 0 for score in scores.values())
        changes.append(Change(file, "total", total, None, "the file was replaced or forgotten"))
    for id, now in after["students"].items():
        then = before["students"].get(id)
        if then and then["grade"] != now["grade"]:
            causes = [why for key, why in _STANDING_CAUSES.items() if then[key] != now[key]]
            # The file's own lines have said it all, unless more than its points changed.
            if any(then[key] != now[key] for key in ("file", "penalty", "adjustment")):
                why = "; ".join(causes[:-1] if then["status"] != now["status"] else causes)
                if not then["file"] and now["file"] and then["grade"] is None:
                    why = "their first file"
                changes.append(Change(now["name"], "grade", then["grade"], now["grade"], why))
    return changes


def _in_file(file: str, before: dict[str, Any], after: dict[str, Any]) -> Iterator[Change]:
    for key in before | after:
        then, now = before.get(key, {}), after.get(key, {})
        if then.get("points") != now.get("points"):
            yield Change(
                file, f"exercise {key}", then.get("points"), now.get("points"), _why(then, now)
            )
        elif now.get("typed") and then.get("work", now["work"]) != now["work"]:
            why = "the student's work changed, but a row that you added to the marks still counts"
            yield Change(file, f"exercise {key}", now["points"], now["points"], why)


def _why(then: dict[str, Any], now: dict[str, Any]) -> str:
    if not (then and now):
        return "the source's exercises changed"
    causes = [key for key in _CAUSES if key in then and then[key] != now[key]]
    if now["mark"] is not None and now["mark"] != then.get("mark"):
        return FIRST_MARK if then["points"] is None else "the hand mark changed"
    if now["mark"] is None and then.get("mark") is not None and "work" not in causes:
        return "the hand mark was removed"
    if "work" not in then:
        return "an earlier release of the grader gave the last grade"
    return "; ".join(_CAUSES[key] for key in causes) or "the installed packages changed, or timing"


def _scored(grade: Grade, score: Score) -> dict[str, Any]:
    return {
        "points": score.points,
        "mark": score.mark.points if score.mark and score.state == BY_HAND else None,
        "typed": bool(score.mark and score.state == BY_HAND and not score.mark.version),
        "work": grade.paper.work[score.part.key].version,
        "owner": [student.id for student in grade.paper.match.students],
        "worth": score.part.points,
    }


def _bases(problem_set: ProblemSet) -> dict[int, dict[str, str]]:
    code = [cell for cell in problem_set.cells if cell.cell_type == "code"]
    setup = short_hash(json.dumps([cell.text for cell in code if cell.role is Role.GIVEN]))
    return {
        exercise.number: {
            "check": short_hash(
                json.dumps([c.text for c in code if c.exercise == exercise.number])
            ),
            "setup": setup,
        }
        for exercise in problem_set.exercises
    }
