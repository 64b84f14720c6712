"""Each student's grade: which attempt counts, less any penalty, with any adjustment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from mclecture.course.grading.adjustments import Adjustment
from mclecture.course.grading.grades import Grade
from mclecture.course.grading.rosters.base import EXCUSED, Match, Student
from mclecture.course.grading.sheets import for_excel

GRADED, PARTLY_MARKED = "graded", "partly marked"
NO_SUBMISSION, NEEDS_REVIEW = "no submission", "needs review"


@dataclass(frozen=True)
class Policy:
    """The rules for a class. ``late_penalty`` is a percentage of the set's worth, for each day.

    With ``scale``, the import file gives grades out of what the platform has as full marks.
    """

    due: str = ""
    late_penalty: float = 0
    attempt: str = "best"
    scale: bool = True

    def days_late(self, match: Match, adjustment: Adjustment) -> int | None:
        """Return the days, or parts of one, by which a file was late. None if nothing says."""
        if adjustment.late_days is not None:
            days = adjustment.late_days
        elif self.due and match.time:
            days = self._since_due(match.time) / timedelta(days=1)
        elif match.late is not None:
            days = match.late  # Canvas says only that it was late.
        else:
            return None
        return max(0, math.ceil(days - adjustment.extension_days))

    def _since_due(self, time: datetime) -> timedelta:
        due = datetime.fromisoformat(self.due)
        if time.tzinfo and not due.tzinfo:
            raise ValueError(
                f"the roster's times are in UTC, so --due needs your offset, as in '{due}-05:00'"
            )
        # All of the due minute is on time.
        return time.replace(second=0) - (due if time.tzinfo else due.replace(tzinfo=None))


@dataclass(frozen=True)
class Standing:
    """A student's ``grade``, which is None if they have none yet, and the attempt that counts."""

    student: Student
    status: str
    grade: float | None = None
    counted: Grade | None = None
    attempts: int = 0
    days_late: int | None = None
    penalty: float = 0
    adjustment: float = 0
    reason: str = ""


def make_standing(
    student: Student, attempts: list[Grade], adjustment: Adjustment, policy: Policy, worth: float
) -> Standing:
    """Choose among a student's files, and apply the policy."""

    def days(grade: Grade) -> int | None:
        return policy.days_late(grade.paper.match, adjustment)

    def penalty(grade: Grade) -> float:
        return (days(grade) or 0) * policy.late_penalty / 100 * worth

    def at_most(grade: Grade) -> float:
        return max((grade.total or 0) + grade.to_mark - penalty(grade), 0)

    chosen = attempts
    if policy.attempt == "last" and attempts:
        last = max(grade.paper.match.attempt for grade in attempts)
        chosen = [grade for grade in attempts if grade.paper.match.attempt == last]
    sure = [grade for grade in chosen if not grade.needs_review]
    best = max(sure, key=lambda g: ((g.total or 0) - penalty(g), at_most(g)), default=None)
    ceiling = max(map(at_most, sure), default=-1)
    doubtful = [grade for grade in chosen if grade.needs_review and at_most(grade) > ceiling]
    reason, count = "; ".join(adjustment.reasons), len(attempts)
    if isinstance(adjustment.grade, str):
        return Standing(student, EXCUSED, None, best, count, reason=reason)
    if adjustment.grade is not None:
        return Standing(student, "set by hand", adjustment.grade, best, count, reason=reason)
    if doubtful or best is None:
        status = NEEDS_REVIEW if doubtful else NO_SUBMISSION
        return Standing(student, status, None, next(iter(doubtful), None), count, reason=reason)
    lost = round(min(penalty(best), best.total or 0), 6)
    points = round(max((best.total or 0) - lost + adjustment.points, 0), 6)
    may_rise = any(g.to_mark and at_most(g) > (best.total or 0) - penalty(best) for g in sure)
    status = PARTLY_MARKED if may_rise else GRADED
    return Standing(
        student, status, points, best, count, days(best), lost, adjustment.points, reason
    )


def student_table(standings: list[Standing], worth: float) -> bytes:
    """Return a row for each student."""
    rows: list[Sequence[object]] = [
        ["id", "student", "file", "points", "late_days", "penalty", "adjustment"]
        + ["grade", "out_of", "status", "reason"]
    ]
    for s in standings:
        file, points = (s.counted.paper.file, s.counted.total) if s.counted else (None, None)
        rows.append(
            [s.student.id, s.student.name, file, points, s.days_late, s.penalty, s.adjustment]
            + [s.grade, worth, s.status, s.reason]
        )
    return for_excel(rows)
