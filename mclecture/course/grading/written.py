"""Find a student's own work on each exercise, among the cells that were handed out."""

import hashlib
import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from mclecture.course.grading.numbering import Landmark, exercise_landmarks, pair
from mclecture.course.grading.submissions import Submission
from mclecture.course.parts import Part
from mclecture.course.source import ProblemSet
from mclecture.course.student import ANSWER_PROMPT, student_cells

_HEADING = re.compile(r"\s*## Exercise (\d{1,9}): (.+) \([\d.]+ points?\) *$", re.MULTILINE)
_LABEL = re.compile(
    r"\s*(?:\**|# )Your (?:answer to|code for) exercise (\d{1,9})[a-z]?\b[*:.]*", re.I
)
_MENTION = re.compile(r"\s*#+ *exercise (\d{1,9})", re.IGNORECASE)
_SELF_CHECK = re.compile(r"\bself_check(\.(exercise|hidden|summary)| = SelfCheck)\(")
_GENERATED = re.compile(rf"{_SELF_CHECK.pattern}|\A# Variant [0-9a-f]{{12}}-")
_LINK = re.compile(r"(?<!!)\[([^\[\]]*)\]\([^()\s]*\)")
_MAX_COMPARED_CHARACTERS = 20_000


@dataclass(frozen=True)
class Work:
    """What a student did for one part: the ``cells`` to show a marker, and their own ``text``.

    ``version`` is a hash that changes when the work does, and not when the question does.
    """

    cells: tuple[int, ...]
    text: str
    version: str


def find_work(
    problem_set: ProblemSet, submission: Submission, earlier: Collection[str] = ()
) -> dict[str, Work]:
    """Return the work for each part, by its key. ``earlier`` has the cells of earlier handouts."""
    own = own_text(problem_set, submission, earlier)
    sections = _sections(problem_set, submission, own)
    answers = {e.number: _defining(e.functions, submission) for e in problem_set.exercises}
    found = {}
    for part in problem_set.parts:
        section, code = sections[part.exercise], answers[part.exercise]
        mine = [index for index in section if own.get(index)]
        # With nothing else to show, a cell that seems a reworded question might hold the answer.
        shown = {*code, *(mine or [index for index in section if index in own])}
        indices = code if part.checked else [index for index in mine if index not in code]
        texts = [submission.cells[i][1] if part.checked else own[i] for i in indices]
        text = "\n\n".join(dict.fromkeys(texts))
        version = _version(part, submission, text, indices)
        found[part.key] = Work(tuple(sorted(shown)), text, version)
    return found


def own_text(
    problem_set: ProblemSet, submission: Submission, earlier: Collection[str] = ()
) -> dict[int, str]:
    """Return what the student wrote in each cell that is not as the source would hand it out.

    That is nothing where the cell only holds another wording of the question.
    """
    handed_out = handout_cells(problem_set).union(earlier)
    present = {_comparable(text) for _, text in submission.cells}
    missing = [
        line.strip()
        for text in handed_out - present
        if not (_LABEL.match(text) or _SELF_CHECK.search(text))
        for line in text.splitlines()
    ]
    own, is_answer = {}, False
    for index, (kind, text) in enumerate(submission.cells):
        label = _LABEL.match(text)
        is_answer = bool(label) or (is_answer and not _HEADING.match(text))
        if _comparable(text) in handed_out or (kind == "code" and _GENERATED.search(text)):
            continue
        text = text[label.end() if label else 0 :].replace(ANSWER_PROMPT, "").strip()
        if text and not is_answer and len(text) < _MAX_COMPARED_CHARACTERS:
            lines = [line for line in text.splitlines() if not _is_question(line, missing)]
            if _HEADING.match(text) or not lines:
                own[index] = "\n".join(lines).strip()
                continue
        if text or index in submission.media:
            own[index] = text
    return own


def is_on_topic(problem_set: ProblemSet, submission: Submission) -> bool:
    """Say whether a notebook shows any sign of being an answer to this set."""
    title = re.compile(rf"{re.escape(problem_set.title)}(?!\w)")
    if headings := _headings(submission):  # Another set may share a title, or a variable's name.
        ours = {exercise.title for exercise in problem_set.exercises}
        is_ours = 2 * sum(heading.title in ours for heading in headings.values()) > len(headings)
        return is_ours or bool(title.search(submission.cells[0][1]))
    defined = {name for name in problem_set.functions if _defining((name,), submission)}
    has_code = defined - set(problem_set.variables) or 2 * len(defined) > len(problem_set.functions)
    return bool(has_code) or any(title.search(text) for _, text in submission.cells)


def renumbering(problem_set: ProblemSet, submission: Submission) -> Callable[[str], int | None]:
    """Return what gives the source's number for an exercise, from the one in this notebook."""
    today = {o: n for n, o in pair(_headings(submission), exercise_landmarks(problem_set)).items()}
    return lambda old: today.get(int(old), None if int(old) in today.values() else int(old))


def short_hash(text: str) -> str:
    """Return ten hexadecimal digits that stand for a text."""
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:10]


def _headings(submission: Submission) -> dict[int, Landmark]:
    found = (_HEADING.match(text) for _, text in reversed(submission.cells))
    return {int(h[1]): Landmark(h[2], h.string[h.end() :], h[1]) for h in found if h}


def _sections(
    problem_set: ProblemSet, submission: Submission, own: dict[int, str]
) -> dict[int, list[int]]:
    """Return the cells under each exercise's heading or label.

    A student's own heading, such as "Exercise 6 again", never ends a written answer.
    It lends what follows to exercise 6 if that has no other answer.
    """
    sections: dict[int, list[int]] = {e.number: [] for e in problem_set.exercises}
    lent: dict[int, list[int]] = {number: [] for number in sections}
    written = {exercise.number for exercise in problem_set.written}
    place, mentioned, today = None, None, renumbering(problem_set, submission)
    for index, (_, text) in enumerate(submission.cells):
        if found := _HEADING.match(text) or _LABEL.match(text):
            place, mentioned = today(found[1]), None
        elif found := _MENTION.match(text):
            mentioned = today(found[1])
        if place not in written and mentioned in sections:
            sections[mentioned].append(index)
        elif place in sections:
            sections[place].append(index)
            if mentioned in lent:
                lent[mentioned].append(index)
    for number, section in sections.items():
        if not any(map(own.get, section)):
            sections[number] = sorted({*section, *lent[number]})
    return sections


def _defining(names: tuple[str, ...], submission: Submission) -> list[int]:
    name = "|".join(map(re.escape, names))
    form = re.compile(
        rf"^[ \t]*(?:def|class) +({name})\b|^(\w+, *){{0,9}}({name})(, *\w+){{0,9}} *=", re.M
    )
    cells = enumerate(submission.cells)
    return [i for i, (kind, text) in cells if names and kind == "code" and form.search(text)]


def _version(part: Part, submission: Submission, text: str, indices: list[int]) -> str:
    if submission.problem:
        return short_hash(submission.fingerprint)
    if part.checked:  # Any cell can bear on what a function does.
        return short_hash(json.dumps(list(submission.code.values())))
    media = [submission.media[index] for index in indices if index in submission.media]
    pictures = [address for m in media for address in m.attachments.values()]
    pictures += [content for m in media for kind, content in m.outputs if kind == "image"]
    return short_hash("\n".join([text, *pictures]))


def _is_question(line: str, missing: list[str]) -> bool:
    line = _comparable(line)
    if not line or _HEADING.match(line) or line in missing:
        return True
    nearest = get_close_matches(line, missing, n=1, cutoff=0.75)
    return bool(nearest) and not line.startswith(nearest[0])  # An answer may be typed at its end.


@lru_cache(maxsize=8)
def handout_cells(problem_set: ProblemSet) -> frozenset[str]:
    """Return the text of the cells that the source hands out."""
    return frozenset(_comparable(text) for _, text in student_cells(problem_set))


def _comparable(text: str) -> str:
    """A handout's links differ from the source's."""
    return _LINK.sub(r"\1", text).strip()
