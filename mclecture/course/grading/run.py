"""Grade a batch of submissions as part of a class."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from mclecture.course.grading.batch import judge_all
from mclecture.course.grading.changes import relabel, snapshot_of_rows
from mclecture.course.grading.classwork import Classwork, match_files
from mclecture.course.grading.intake import forget, rows_without_a_record, take_in
from mclecture.course.grading.judge import Judge
from mclecture.course.grading.keys import hold_borrowed_variants, require_the_key
from mclecture.course.grading.marks_file import open_marks
from mclecture.course.grading.publish import publish, refuse_edited
from mclecture.course.grading.record import Paths, Record, read_record
from mclecture.course.grading.report import some
from mclecture.course.grading.rosters import Roster, read_roster
from mclecture.course.grading.sheets import as_cell, plain
from mclecture.course.grading.times import note_times
from mclecture.course.grading.written import handout_cells, short_hash
from mclecture.course.source import ProblemSet


@dataclass(frozen=True)
class Request:
    """What to grade.

    The roster, its ``assignment``, the ``policy``, the ``limits`` and the ``seed`` last to later
    runs. The last two replace the judge's own.
    """

    source: Path
    submitted: Path
    output: Path
    workers: int = 1
    roster: Path | None = None
    assignment: str | None = None
    policy: Mapping[str, Any] = field(default_factory=dict)
    forget: Sequence[str] = ()
    rescale_marks: bool = False
    limits: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None


def grade(judge: Judge, request: Request) -> list[str]:
    """Write the grade file and its companions, and return a report, line by line."""
    paths, problem_set = Paths(request.output), judge.problem_set
    inputs = {paths.source: request.source.read_bytes()}
    inputs[paths.claim] = json.dumps([problem_set.title, problem_set.functions]).encode()
    with paths.locked():
        record = _record_of(problem_set, paths)
        record.handout = request.source.stem
        record.handout_cells = sorted(handout_cells(problem_set).union(record.handout_cells))
        record.policy = replace(record.policy, **request.policy)
        judge = _as_the_class_was_judged(judge, request, record)
        record.options = short_hash(
            repr([judge.seed, judge.key, judge.limits, sorted(judge.handouts.items())])
        )
        roster = _roster(request, record, paths, problem_set.title)
        refuse_edited(paths, roster)
        if request.roster:
            inputs[paths.roster] = request.roster.read_bytes()
        unrecorded = rows_without_a_record(paths)
        record.last = record.last or snapshot_of_rows(unrecorded)
        forget(request.forget, record, list(unrecorded))
        before = list(record.entries)
        strays = take_in(request.submitted, record, paths, problem_set, roster)
        forget([name for name in request.forget if as_cell(name) in unrecorded], record)
        if roster and roster.has_latest_time:
            files = [entry.submission.file for entry in record.entries]
            note_times(record, roster.match(files, record.handout))
        _follow_labels(problem_set, record, paths)
        work = Classwork(paths, record, problem_set, roster)
        _refuse_to_lose(unrecorded, work, strays)
        with work.marks() as marks:  # A mistake in the inputs shows before the long part.
            work.standings(work.grades(marks))

        submissions = [entry.submission for entry in record.entries]
        require_the_key(judge, submissions)
        verdicts = judge_all(judge, submissions, paths.cache, request.workers)
        for entry, verdict in zip(record.entries, verdicts):
            entry.verdict = verdict
        borrowed = hold_borrowed_variants(work, judge.key)
        if request.rescale_marks:
            with work.marks() as marks:
                marks.rescale()
                marks.file.save()
        report = publish(work, inputs) + borrowed
    if kept := [e.submission.file for e in record.entries if any(e is old for old in before)]:
        report.insert(
            1, f"Kept from earlier runs ({len(kept)}; --forget removes one): {some(kept)}"
        )
    if strays:
        report.append(f"Passed over, as they are not notebooks of this set: {some(strays)}")
    return report


def _record_of(problem_set: ProblemSet, paths: Paths) -> Record:
    """Keep one week's grades and marks from being replaced by, or mixed with, the next week's."""
    if paths.claim.exists():
        title, functions = json.loads(paths.claim.read_bytes())
        if title != problem_set.title and not (functions and functions == problem_set.functions):
            held = (paths.grades, paths.marks, paths.adjustments, paths.record)
            if earlier := [path for path in held if path.exists()]:
                place = paths.cache if earlier[0] == paths.record else earlier[0]
                raise ValueError(
                    f"{place} holds the grades of {title!r}. Change -o, "
                    f"or delete {paths.claim} if this is the same set under a new title"
                )
    return read_record(paths) if paths.record.exists() else Record()


def _follow_labels(problem_set: ProblemSet, record: Record, paths: Paths) -> None:
    """Keep marks and the last run's grades with their questions, if the labels have shifted."""
    numberings = record.numberings
    if numberings.follow(problem_set):
        last = len(numberings.labels) - 1
        relabel(record.last, partial(numberings.today, last))
        with open_marks(paths.marks, paths.journal) as file:
            file.pin_again(numberings.typed)
            numberings.typed += file.pin_typed_rows(last, numberings.labels[last - 1])
            file.save()


def _as_the_class_was_judged(judge: Judge, request: Request, record: Record) -> Judge:
    """Keep an option that is left off a late file's run from changing everybody's grades."""
    record.limits |= request.limits
    record.seed = record.seed if request.seed is None else request.seed
    seed = judge.seed if record.seed is None else record.seed
    return replace(judge, limits=replace(judge.limits, **record.limits), seed=seed)


def _roster(request: Request, record: Record, paths: Paths, title: str) -> Roster | None:
    path = request.roster or (paths.roster if paths.roster.exists() else None)
    if path is None:
        if request.assignment:
            raise ValueError("--assignment names a column of a gradebook. Give one with --roster")
        return None
    record.assignment = request.assignment or record.assignment
    return read_roster(path, title, record.assignment)


def _refuse_to_lose(rows: Mapping[str, object], work: Classwork, strays: list[str]) -> None:
    """Release 0.1.0 kept no submissions, so its rows cannot be graded again without them."""
    here = {name for paper in work.papers for name in paper.names}
    here |= set(map(as_cell, [*work.record.retired, *strays]))
    owners = {paper.match.students for paper in work.papers} - {()}
    matches = match_files(list(rows), work.roster, work.record.handout)
    missing = [f for f in rows if not ({f, plain(f)} & here or matches[f].students in owners)]
    if missing:
        raise ValueError(
            f"{work.paths.grades} has grades for files that are not among these: {some(missing)}. "
            "Grade the whole class once more, and name any that have gone with --forget"
        )
