"""Write every file that comes of a class's grades: all of them, or none."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from mclecture.course.grading import report
from mclecture.course.grading.changes import Change, find_changes, snapshot
from mclecture.course.grading.classwork import Classwork
from mclecture.course.grading.files import Ledger, write_together
from mclecture.course.grading.grades import Grade, ask_for_marks, grade_table
from mclecture.course.grading.record import Paths
from mclecture.course.grading.rosters.base import EXCUSED, Roster, Student
from mclecture.course.grading.sheets import for_excel
from mclecture.course.grading.similarity import find_likenesses, likeness_table
from mclecture.course.grading.standings import Standing, student_table
from mclecture.course.grading.statistics import exercise_table
from mclecture.course.marking.feedback import feedback_page
from mclecture.course.marking.questions import read_questions


def refuse_edited(paths: Paths, roster: Roster | None) -> None:
    """Raise ValueError if a file of grades has been edited, and so would go stale."""
    ledger = Ledger(paths.ledger)
    for path in [paths.grades, paths.students, *([paths.import_for(roster)] if roster else [])]:
        if ledger.is_edited(path):
            raise ValueError(
                f"{path} has been edited, or is not the grader's. Move it or change -o. "
                f"What you put in {paths.marks} and {paths.adjustments} lasts from run to run"
            )


def publish(work: Classwork, inputs: Mapping[Path, bytes]) -> list[str]:
    """Write the results and the record, with copies of the ``inputs``. Return a report."""
    paths, record, problem_set = work.paths, work.record, work.problem_set
    with work.marks() as marks:
        grades = work.grades(marks)
        ask_for_marks(grades, marks)
        marks.file.save()
    standings = work.standings(grades)
    now = snapshot(work, grades, standings)
    changes, record.last = find_changes(record.last, now, grades), now
    record.changes += [[f"{datetime.now():%Y-%m-%d %H:%M}", *change] for change in changes]
    likenesses = find_likenesses(problem_set, work.papers)
    counted = {s.counted.paper.file: s.counted for s in standings if s.counted}

    results = {
        paths.grades: grade_table(problem_set, grades),
        paths.students: student_table(standings, work.worth),
        paths.exercises: exercise_table(problem_set, list(counted.values())),
    }
    if record.changes:
        results[paths.changes] = for_excel([["when", *Change._fields], *record.changes])
    if likenesses:
        results[paths.similar] = likeness_table(likenesses)
    results |= _import_file(work, standings)
    results |= _feedback(
        work, inputs.get(paths.source) or paths.source.read_bytes(), grades, standings
    )
    refuse_edited(paths, work.roster)
    edited = _write(paths, results, {**inputs, **record.files(paths)})

    lines = [f"Graded {len(grades)} submissions: {paths.grades}", f"Feedback: {paths.feedback}"]
    lines += report.of_changes(changes, paths) + marks.remarks() + report.of_waiting(grades, paths)
    lines += report.of_students(work, standings) + report.of_import(work, standings, results)
    if likenesses:
        lines.append(
            f"Long answers that match, for you to read ({len(likenesses)}): {paths.similar}"
        )
    return lines + edited


def _import_file(work: Classwork, standings: list[Standing]) -> dict[Path, bytes]:
    grades: dict[Student, float | str] = {
        s.student: EXCUSED if s.grade is None else round(s.grade * work.import_factor, 4)
        for s in standings
        if s.grade is not None or s.status == EXCUSED
    }
    if work.roster and (content := work.roster.import_file(grades, work.worth)):
        return {work.paths.import_for(work.roster): content}
    return {}


def _feedback(
    work: Classwork, source: bytes, grades: list[Grade], standings: list[Standing]
) -> dict[Path, bytes]:
    questions = read_questions(source)
    pages = {}
    for name, grade in zip(_feedback_names([grade.paper.file for grade in grades]), grades):
        # A group's page is read by all of it, so it tells of no one member's adjustments.
        own = [s for s in standings if s.counted is grade]
        standing = own[0] if own and len(grade.paper.match.students) <= 1 else None
        pages[work.paths.feedback / name] = feedback_page(questions, grade, standing)
    return pages


def _write(paths: Paths, results: dict[Path, bytes], own: dict[Path, bytes]) -> list[str]:
    """Write results, and remove earlier ones that no longer hold. Say what became of them."""
    ledger = Ledger(paths.ledger)
    ledger.enter(results.values())
    earlier = [*paths.imports(), paths.similar, *sorted(paths.feedback.glob("*"))]
    stale = [path for path in earlier if path.is_file() and path not in results]
    edited = [path for path in results if ledger.is_edited(path)]
    fresh = {
        path: content
        for path, content in results.items()
        if path not in edited and not (path.exists() and path.read_bytes() == content)
    }
    write_together(fresh | own)
    lines = []
    for path in stale:
        # Where case is ignored, a stale name can be that of a new file.
        if not (ledger.is_edited(path) or any(path.samefile(new) for new in results)):
            path.unlink()
            if path in paths.imports():
                lines.append(f"Removed {path}, which was out of date. --roster writes a new one.")
    edited += [path for path in stale if path in paths.imports() and path.exists()]
    if edited:
        lines.append(f"Not updated, as you have edited them: {report.some(list(map(str, edited)))}")
    return lines


def _feedback_names(files: list[str]) -> list[str]:
    """Return file names that are safe, and distinct even where case is ignored."""
    names: dict[str, str] = {}
    for file in files:
        stem = re.sub(r"[^\w() -]", "_", file.removesuffix(".ipynb"))
        stem = stem.encode()[:200].decode(errors="ignore")
        name, copies = f"{stem}.html", 1
        while name.casefold() in names:
            copies += 1
            name = f"{stem}.{copies}.html"
        names[name.casefold()] = name
    return list(names.values())
