"""Follow each exercise and part when a source is edited and their labels shift.

Hand marks and students' notebooks both name an exercise by the label that it had at the time.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from mclecture.course.source import ProblemSet, Role

SIMILAR = 0.6  # the share of their words that two wordings of one question have in common

Old = TypeVar("Old")
New = TypeVar("New")


class Landmark(NamedTuple):
    """What an exercise or a check is known by. One that has been removed has no ``place``."""

    title: str
    text: str
    place: str


def pair(old: Mapping[Old, Landmark], new: Mapping[New, Landmark]) -> dict[New, Old]:
    """Match by title, failing that by wording, and failing that by place."""
    evidence = {(n, o): _evidence(old[o], new[n]) for n in new for o in old}
    found: dict[New, Old] = {}
    for n, o in sorted(evidence, key=evidence.__getitem__, reverse=True):
        if any(evidence[n, o]) and n not in found and o not in found.values():
            found[n] = o
    return found


def exercise_landmarks(problem_set: ProblemSet) -> dict[int, Landmark]:
    """Return those of the exercises, by number."""
    questions = {c.exercise: c.public for c in reversed(problem_set.cells)}
    return {
        e.number: Landmark(e.title, questions[e.number].partition("\n")[2], str(e.number))
        for e in problem_set.exercises
    }


@dataclass
class Numberings:
    """Every way in which a class's set has been labelled.

    ``labels`` gives, for each, the lasting ID of the part behind each label. ``known`` has the
    landmarks of the exercises, under "", and of each exercise's checks, under its ID.
    """

    labels: list[dict[str, str]] = field(default_factory=list)
    known: dict[str, dict[str, Landmark]] = field(default_factory=dict)

    def follow(self, problem_set: ProblemSet) -> bool:
        """Take in today's source. Return whether any label has changed its meaning."""
        ids = self._identify("", exercise_landmarks(problem_set))
        code = {cell.key: cell.text for cell in problem_set.cells if cell.role is Role.CHECK}
        now: dict[str, str] = {}
        for exercise in problem_set.exercises:
            checks = [part for part in exercise.parts if part.checked]
            landmarks = {
                part.key: Landmark(part.title, code[part.key], f"{i} of {len(checks)}")
                for i, part in enumerate(checks)
            }
            id = ids[exercise.number]
            now |= {part.key: f"{id}.written" for part in exercise.parts}
            now |= self._identify(id, landmarks)
        has_shifted = bool(self.labels) and not self.labels[-1].items() <= now.items()
        self.labels = [*(self.labels if has_shifted else self.labels[:-1]), now]
        return has_shifted

    def today(self, numbering: int, label: str) -> str | None:
        """Return today's label for one of an earlier numbering, or None if its part has gone."""
        if not 1 <= numbering <= len(self.labels):
            return None
        id = self.labels[numbering - 1].get(label)
        return next((key for key, now in self.labels[-1].items() if now == id), None)

    def _identify(self, within: str, landmarks: Mapping[New, Landmark]) -> dict[New, str]:
        known = {id: Landmark(*saved) for id, saved in self.known.get(within, {}).items()}
        ids = pair(known, landmarks)
        self.known[within] = known = {id: old._replace(place="") for id, old in known.items()}
        for key, landmark in landmarks.items():
            known[ids.setdefault(key, f"{within}.{len(known)}")] = landmark
        return ids


def _evidence(old: Landmark, new: Landmark) -> tuple[bool, float, bool]:
    then, now = set(old.text.split()), set(new.text.split())
    shared = len(then & now) / max(len(then | now), 1)
    same_title = bool(old.title) and old.title == new.title
    return same_title, shared * (shared >= SIMILAR), old.place == new.place
