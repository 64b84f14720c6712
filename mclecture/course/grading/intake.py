"""Add a run's files to the class, so that grading one late file loses nobody else."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mclecture.course.grading.classwork import match_files
from mclecture.course.grading.record import Entry, Paths, Record
from mclecture.course.grading.rosters import Match, Roster
from mclecture.course.grading.sheets import as_cell, read_sheet
from mclecture.course.grading.submissions import Submission, read_files, without_strays
from mclecture.course.grading.written import is_on_topic
from mclecture.course.source import ProblemSet


def take_in(
    submitted: Path, record: Record, paths: Paths, problem_set: ProblemSet, roster: Roster | None
) -> list[str]:
    """Add files to the record, in place of those that they supersede. Return those passed over."""
    origin = os.path.realpath(submitted)
    files = [file for file in read_files(submitted) if not _is_ours(submitted / file.file, paths)]
    earlier = {entry.submission.file: entry for entry in record.entries}
    matches = match_files([*earlier, *(file.file for file in files)], roster, record.handout)
    on_topic = partial(is_on_topic, problem_set)
    arrivals, strays = without_strays(files, matches, on_topic)
    if not arrivals:
        raise ValueError(f"{submitted} holds no notebooks. Give a folder or a zip of .ipynb files")
    names = {file.file for file in arrivals}
    absent = [entry for name, entry in earlier.items() if name not in names]
    is_one_file = submitted.is_file() and names == {submitted.name}
    entries = []
    for file in arrivals:
        if [file.file, file.fingerprint] in record.forgotten and not is_one_file:
            continue
        entry, before = Entry(file, origin), earlier.get(file.file)
        if before and before.submission.fingerprint == file.fingerprint:
            entry.former_names = before.former_names
        elif before and not matches[file.file].students:
            if _may_be_anothers(before, origin, record.handout, is_one_file):
                raise ValueError(
                    f"another {file.file} has been graded, perhaps another student's. "
                    f"Name this one after its student, or replace that with --forget {file.file}"
                )
        elif not before:
            for old in absent:
                if _is_renamed(old, entry, matches, is_one_file):
                    entry.former_names = [*old.former_names, old.submission.file]
                    absent.remove(old)
                    break
        entries.append(entry)
    # A fresh copy of the same download has the last word on the students who are in it.
    owners = {matches[name].students for name in names} - {()}
    for old in absent:
        name = old.submission.file
        if name in strays or (old.origin == origin and matches[name].students in owners):
            record.retired.append(name)
        else:
            entries.append(old)
    # A student's answer and a stray file may come in different downloads.
    _, passed_over = without_strays([entry.submission for entry in entries], matches, on_topic)
    record.retired += [name for name in passed_over if name in earlier]
    entries = [entry for entry in entries if entry.submission.file not in passed_over]
    record.entries = sorted(entries, key=lambda entry: entry.submission.file)
    return strays + passed_over


def forget(names: Sequence[str], record: Record, known: Sequence[str] = ()) -> None:
    """Take files out of the class. They stay out while their content is the same."""
    for name in names:
        found = [entry for entry in record.entries if entry.submission.file == name]
        if not found and name not in record.retired and as_cell(name) not in known:
            raise ValueError(f"--forget: no submission is called {name!r}. Copy its exact name")
        record.retired += [name] * (name not in record.retired)
        for entry in found:
            record.entries.remove(entry)
            record.forgotten.append([name, entry.submission.fingerprint])


def rows_without_a_record(paths: Paths) -> dict[str, dict[str, str]]:
    """Return the rows of a grade file from release 0.1.0, which kept no submissions."""
    if paths.record.exists() or not paths.grades.exists():
        return {}
    return {row["file"]: row for row in read_sheet(paths.grades, ["file"]).rows.values()}


def _is_renamed(old: Entry, new: Entry, matches: dict[str, Match], is_one_file: bool) -> bool:
    then, now = old.submission, new.submission
    if then.fingerprint != now.fingerprint:
        return False
    was, new_match = matches[then.file], matches[now.file]
    if was.students and new_match.students:  # The same work can be handed in twice.
        return (was.students, was.attempt) == (new_match.students, new_match.attempt)
    return old.origin == new.origin or (not is_one_file and _is_moved(then, now))


def _is_moved(then: Submission, now: Submission) -> bool:
    return then.file.endswith(f"/{now.file}") or now.file.endswith(f"/{then.file}")


def _may_be_anothers(before: Entry, origin: str, handout: str, is_one_file: bool) -> bool:
    """Files that come by mail are often called the same, above all after the handout."""
    name = before.submission.file
    if re.fullmatch(rf"{re.escape(handout)}( ?\(\d+\))?\.ipynb", name):
        return before.origin != origin
    return is_one_file and before.origin != origin and Path(before.origin).name == name


def _is_ours(file: Path, paths: Paths) -> bool:
    """The results may have been written into the folder of submissions."""
    place = Path(os.path.abspath(file))
    return any(place.is_relative_to(os.path.abspath(p)) for p in (paths.cache, paths.feedback))
