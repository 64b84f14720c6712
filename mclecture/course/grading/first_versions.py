"""Recognise the work that a row of a marks file from release 0.1.0 was given to.

That release hashed all the cells under an exercise that its handout did not hold word for word.
"""

import json
import re
from collections.abc import Collection
from itertools import combinations

from mclecture.course.grading.media import inlined_again
from mclecture.course.grading.submissions import MAX_TEXT_CHARACTERS, Submission
from mclecture.course.grading.written import own_text, renumbering, short_hash
from mclecture.course.parts import Part
from mclecture.course.source import ProblemSet
from mclecture.course.student import ANSWER_PROMPT

_PLACE = re.compile(r"\s*(?:#+ *|\**Your answer to )exercise (\d+)", re.IGNORECASE)
_LABEL = re.compile(r"^\s*\**Your answer to exercise \d+[*:]*", re.IGNORECASE)
_MAX_REWORDED_CELLS = 3


def first_versions(
    problem_set: ProblemSet, submission: Submission, part: Part, earlier: Collection[str]
) -> set[str]:
    """Return the versions that this work could have had, however its question was worded then."""
    cells = [
        inlined_again(text, submission.media.get(i)) for i, (_, text) in enumerate(submission.cells)
    ]
    # It read no zip within a zip, and counted pictures as text.
    was_unread = ".zip/" in submission.file.casefold() or sum(map(len, cells)) > MAX_TEXT_CHARACTERS
    versions = {short_hash("{}" if part.checked else "")} if was_unread else set()
    if part.checked:
        return versions | {short_hash(json.dumps(submission.code))}
    texts, number, today = {}, None, renumbering(problem_set, submission)
    for index, text in enumerate(cells):
        if place := _PLACE.match(text):
            number = today(place[1][:9])
        if number == part.exercise and (
            text := _LABEL.sub("", text).replace(ANSWER_PROMPT, "").strip()
        ):
            texts[index] = text
    own = own_text(problem_set, submission, earlier)
    sure = {index for index in texts if own.get(index)}
    for count in range(_MAX_REWORDED_CELLS + 1):
        for others in combinations(sorted(texts.keys() - sure)[:12], count):
            kept = dict.fromkeys(texts[index] for index in sorted({*sure, *others}))
            versions.add(short_hash("\n\n".join(kept)))
    # A question that has been rewritten outright now looks like the student's own text.
    if len(sure) > 1 and cells[min(sure)].startswith("## Exercise"):
        versions.add(short_hash("\n\n".join(dict.fromkeys(texts[i] for i in sorted(sure)[1:]))))
    return versions
