"""What a run tells the instructor: what changed, and what is left for them to do."""

from collections.abc import Collection
from pathlib import Path

from mclecture.course.grading.changes import FIRST_MARK, Change
from mclecture.course.grading.classwork import Classwork
from mclecture.course.grading.grades import Grade
from mclecture.course.grading.record import Paths
from mclecture.course.grading.rosters.base import EXCUSED
from mclecture.course.grading.standings import NEEDS_REVIEW, NO_SUBMISSION, PARTLY_MARKED, Standing

_MAX_FIRST_MARKS = 10


def of_changes(changes: list[Change], paths: Paths) -> list[str]:
    """List every change, but only count a long run of answers that got their first mark."""
    first = sum(change.why == FIRST_MARK for change in changes)
    is_many = first > _MAX_FIRST_MARKS
    lines = [f"  {change}" for change in changes if not (is_many and change.why == FIRST_MARK)]
    lines += [f"  {first} answers were marked by hand"] * is_many
    return [f"Changed since the last run, as logged in {paths.changes}:", *lines] if lines else []


def of_waiting(grades: list[Grade], paths: Paths) -> list[str]:
    """Say what waits for a person."""
    lines = []
    if review := [grade.paper.file for grade in grades if grade.needs_review]:
        lines.append(f"Needs review ({len(review)}): {some(review)}")
    if waiting := sum(score.points is None for grade in grades for score in grade.scores):
        lines.append(
            f"Totals leave out {waiting} answers that wait for a mark. Run `mclecture mark "
            f"{paths.grades}`, or fill in {paths.marks} and run this command again."
        )
    return lines


def of_students(work: Classwork, standings: list[Standing]) -> list[str]:
    """Say which files have no sure owner, and what the policy did."""
    policy, matches = work.record.policy, {paper.file: paper.match for paper in work.papers}
    lines = [f"Matched to nobody: {file}: {m.doubt}" for file, m in matches.items() if m.doubt]
    if lines and work.roster:
        lines.append(f"To say whose a file is, give student and file in {work.paths.adjustments}.")
    if work.roster:
        lines += [f"Check {file}: {m.remark}" for file, m in matches.items() if m.remark]
    groups = {
        f"Several notebooks, of which the {policy.attempt} counts": [
            s for s in standings if s.attempts > 1
        ]
    }
    if policy.late_penalty:
        due = f" after {policy.due}" if policy.due else ""
        late = [s for s in standings if s.penalty]
        students = f"{len(late)} student{'s' * (len(late) != 1)}"
        lines.append(f"Late penalty: {policy.late_penalty:g}% a day{due}, for {students}.")
        groups["Counted as one day late, as Canvas gives no time (set late_days to correct it)"] = [
            s
            for s in late
            if s.counted
            and s.counted.paper.match.late
            and work.adjustments[s.student].late_days is None
        ]
        groups["Not penalised, as there is no time of submission, or no --due"] = [
            s for s in standings if s.status in ("graded", PARTLY_MARKED) and s.days_late is None
        ]
    if work.roster:
        groups["No grade, as it needs review"] = [s for s in standings if s.status == NEEDS_REVIEW]
        groups["No grade, with no submission"] = [s for s in standings if s.status == NO_SUBMISSION]
    return lines + [f"{what}: {_names(group)}" for what, group in groups.items() if group]


def of_import(work: Classwork, standings: list[Standing], written: Collection[Path]) -> list[str]:
    """Say what the platform's import file holds."""
    path, roster = next((p for p in work.paths.imports() if p in written), None), work.roster
    if not (path and roster):
        return [f"Each student's grade: {work.paths.students}"] if roster else []
    remarks = list(roster.remarks)
    if any(standing.status == PARTLY_MARKED for standing in standings):
        remarks.append("these grades leave out the written answers that have no mark yet.")
    if roster.points_possible not in (None, work.worth):
        scaled = " The import is scaled to match. To keep the points, give --no-scale."
        remarks.append(
            f"the assignment is out of {roster.points_possible:g}, but the set of {work.worth:g}."
            + scaled * (work.import_factor != 1)
        )
    if roster.name != "Canvas" and (excused := [s for s in standings if s.status == EXCUSED]):
        remarks.append(f"an import cannot excuse anybody, so do that there: {_names(excused)}")
    return [f"To import into {roster.name}: {path}", *(f"{roster.name}: {r}" for r in remarks)]


def some(names: list[str]) -> str:
    """Return the first few of some names."""
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _names(standings: list[Standing]) -> str:
    return "; ".join(standing.student.name for standing in standings)
