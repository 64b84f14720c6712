"""When each file was handed in, on platforms that give only a student's latest time."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from mclecture.course.grading.record import Record
from mclecture.course.grading.rosters import Match

STALE = (
    "the roster's time is that of an earlier file, so this one may be later. "
    "Give a new --roster, or late_days"
)


def note_times(record: Record, matches: Mapping[str, Match]) -> None:
    """Give new work the roster's time, unless that has not moved since earlier work got it."""
    before = {owner: set(times.values()) for owner, times in record.times.items()}
    for entry in record.entries:
        match = matches[entry.submission.file]
        if match.time and match.time.isoformat() not in before.get(match.students[0].id, ()):
            times = record.times.setdefault(match.students[0].id, {})
            times.setdefault(entry.submission.fingerprint, match.time.isoformat())


def dated(match: Match, fingerprint: str, record: Record) -> Match:
    """Return the match with the time at which this very work was first in."""
    times = record.times.get(match.students[0].id, {}) if match.students else {}
    if fingerprint in times:
        match = replace(match, time=datetime.fromisoformat(times[fingerprint]))
    elif match.time and match.time.isoformat() in times.values() and record.policy.late_penalty:
        match = replace(match, remark=STALE)
    return replace(match, attempt=int(f"{match.time:%Y%m%d%H%M%S}")) if match.time else match
