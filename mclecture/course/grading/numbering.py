"""Follow each exercise and part when a source is edited and their labels shift.

Hand marks and students' notebooks both name an exercise by the label that it had at the time.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from mclecture.course.markers import SOLUTION, inside_regions
from mclecture.course.source import ProblemSet, Role

SIMILAR = 0.6  # the share of their words that two wordings of one question have in common
RELATED = 0.3  # the same for two solutions

Old = TypeVar("Old")
New = TypeVar("New")


class Landmark(NamedTuple):
    """What an exercise or a check is known by. One that has been removed has no ``place``."""

    title: str
    text: str
    place: str
    solution: str = ""


def pair(old: Mapping[Old, Landmark], new: Mapping[New, Landmark]) -> dict[New, Old]:
    """Match by title, else by wording, else by place if the solution is alike."""
    evidence = {(n, o): _evidence(old[o], new[n]) for n in new for o in old}
    found: dict[New, Old] = {}
    for n, o in sorted(evidence, key=evidence.__getitem__, reverse=True):
        if any(evidence[n, o]) and n not in found and o not in found.values():
            found[n] = o
    return found


def exercise_landmarks(problem_set: ProblemSet) -> dict[int, Landmark]:
    """Return those of the exercises, by number."""
    landmarks = {}
    for number, title in ((e.number, e.title) for e in problem_set.exercises):
        cells = [cell for cell in problem_set.cells if cell.exercise == number]
        solution = " ".join(text for cell in cells for text in inside_regions(cell.text, SOLUTION))
        question = cells[0].public.partition("\n")[2]
        landmarks[number] = Landmark(title, question, str(number), solution)
    return landmarks


@dataclass
class Numberings:
    """Every way in which a class's set has been labelled.

    ``labels`` gives, for each, the lasting ID of the part behind each label. ``known`` has the
    landmarks of the exercises, under "", and of each exercise's checks, under its ID. ``typed``
    has the file, label, points and numbering of the rows that a person added before a shift.
    """

    labels: list[dict[str, str]] = field(default_factory=list)
    known: dict[str, dict[str, Landmark]] = field(default_factory=dict)
    typed: list[list[Any]] = field(default_factory=list)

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
    same_title, wording = old.title == new.title, _shared(old.text, new.text)
    is_related = same_title or _shared(old.solution, new.solution) >= RELATED
    in_place = is_related and old.place == new.place
    return same_title and bool(old.title), wording * (wording >= SIMILAR), in_place


def _shared(old: str, new: str) -> float:
    then, now = set(old.split()), set(new.split())
    return len(then & now) / max(len(then | now), 1)
