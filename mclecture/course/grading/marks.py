"""Which hand mark belongs to which work. A mark follows the answer, under any file name."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_lowercase

from mclecture.course.grading.marks_file import NUMBERING, MarksFile, part_key
from mclecture.course.grading.numbering import Numberings
from mclecture.course.grading.paper import Paper, as_listed
from mclecture.course.grading.rosters import Match
from mclecture.course.grading.sheets import as_number, from_cell, whole_number
from mclecture.course.parts import Part
from mclecture.course.source import ProblemSet

_MAX_CELL_CHARACTERS = 30_000  # Excel holds 32,767


@dataclass(frozen=True)
class Mark:
    """A row of the marks file. With no ``version``, it holds whatever the file contains."""

    row: int
    file: str
    version: str
    points: float | None
    out_of: float | None
    comment: str

    @property
    def is_filled(self) -> bool:
        """Whether a person has put anything in it."""
        return self.points is not None or bool(self.comment)


class MarkSheet:
    """The marks of a class. ``matches`` has the owner of every file name, past and present."""

    def __init__(
        self,
        file: MarksFile,
        problem_set: ProblemSet,
        papers: list[Paper],
        matches: Mapping[str, Match],
        numberings: Numberings,
        last_worths: Mapping[str, float],
    ) -> None:
        self.file, self._problem_set, self._numberings = file, problem_set, numberings
        self._last_worths = last_worths
        self._current = {name for paper in papers for name in paper.names}
        self._owners = {as_listed(name): match.students for name, match in matches.items()}
        self._marks: dict[str, list[Mark]] = {part.key: [] for part in problem_set.parts}
        self._unplaced: list[Mark] = []
        self._used: set[int] = set()
        self._moved: set[tuple[str, str]] = set()
        self._overruled: set[tuple[int, int]] = set()
        file.pin_again(numberings.typed)
        for number, row in file.sheet.rows.items():
            self._read_row(number, row)

    def find(self, paper: Paper, part: Part) -> Mark | None:
        """Return the row for this work: a filled one if there is one, the file's own for choice."""
        own, inherited = [], []
        for mark in self._marks[part.key]:
            if mark.file in paper.names:
                if not mark.version or paper.has_version(part, mark.version):
                    own.append(mark)
            elif self._may_inherit(paper, part, mark) and paper.has_version(part, mark.version):
                inherited.append(mark)
        self._used.update(mark.row for mark in own + inherited)
        if filled := [mark for mark in own if mark.is_filled]:
            chosen = max(filled, key=lambda m: (m.points is not None, not m.version, m.row))
            rivals = (m for m in filled if m.points not in (None, chosen.points))
            self._overruled.update((mark.row, chosen.row) for mark in rivals)
            return chosen
        same_file = [m for m in inherited if m.version == paper.version(part)] or inherited
        if len({mark.points for mark in same_file}) == 1:
            return same_file[-1]
        return own[-1] if own else None

    def comments(self, part: Part) -> list[str]:
        """Return the comments that have been made on a part."""
        return [mark.comment for mark in self._marks[part.key] if mark.comment]

    def ask(self, paper: Paper, part: Part, shown: str) -> None:
        """Add a row to be marked."""
        self.file.add(self._new_row(paper, part, shown))

    def give(self, paper: Paper, part: Part, points: float | None, comment: str) -> None:
        """Set the mark for this work."""
        if len(comment) > _MAX_CELL_CHARACTERS:
            raise ValueError(f"a comment can hold {_MAX_CELL_CHARACTERS:,} characters")
        if points is not None and not 0 <= points <= part.points:
            raise ValueError(f"points must be 0 to {part.points:g}")
        values: dict[str, object] = {"points": points, "out_of": part.points, "comment": comment}
        mark = self.find(paper, part)
        # Emptying a mark that came from another file name must empty it there.
        if mark and (mark.file in paper.names or (points is None and not comment)):
            self.file.edit(mark.row, values)
        else:
            self.file.edit(None, self._new_row(paper, part, paper.work[part.key].text) | values)

    def rescale(self) -> None:
        """Scale the marks that were given when a part was worth something else."""
        for part, mark in self._out_of_date():
            scaled = round((mark.points or 0) * part.points / (mark.out_of or 1), 4)
            self.file.edit(mark.row, {"points": scaled, "out_of": part.points})

    def remarks(self) -> list[str]:
        """Say what the instructor should know, once every mark has been looked for."""
        lines = list(self.file.remarks)
        if moves := ", ".join(f"{then} for {now}" for then, now in sorted(self._moved)):
            lines.append(f"The labels have shifted. Earlier marks count as follows: {moves}.")
        for lost, won in sorted(self._overruled):
            lines.append(f"{self.file.path}: row {won} overrules row {lost}, for the same answer.")
        for key, then, now in sorted({(p.key, m.out_of, p.points) for p, m in self._out_of_date()}):
            lines.append(
                f"Exercise {key} has marks out of {then:g}, and is now worth {now:g}. They stand "
                f"as given, up to {now:g}. To scale them, run again with --rescale-marks."
            )
        marks = [*self._unplaced, *(mark for marks in self._marks.values() for mark in marks)]
        if idle := {m.row for m in marks if m.points is not None and m.row not in self._used}:
            lines.append(
                "Not counted, as the answer or its exercise has changed or gone: the marks in "
                f"{self.file.path}, rows {', '.join(map(str, sorted(idle)))}."
            )
        return lines

    def _out_of_date(self) -> list[tuple[Part, Mark]]:
        return [
            (part, mark)
            for part in self._problem_set.parts
            for mark in self._marks[part.key]
            if mark.points is not None and mark.out_of not in (None, 0, part.points)
        ]

    def _may_inherit(self, paper: Paper, part: Part, mark: Mark) -> bool:
        if not (mark.version and mark.is_filled):
            return False
        then, now = self._owners.get(mark.file), paper.match.students
        has_content = paper.work[part.key].text or "-" in mark.version
        if then and now:
            return then == now and bool(has_content)
        # With no owner to go by, the marked file must have gone, and a blank proves nothing.
        is_whole = mark.version == paper.version(part)
        return mark.file not in self._current and bool(paper.work[part.key].text or is_whole)

    def _read_row(self, number: int, row: dict[str, str]) -> None:
        where, key = f"{self.file.path}, row {number}", part_key(row["exercise"])
        points, out_of = as_number(row["points"]), as_number(row["out_of"])
        parts = self._parts_for(key, row)
        if points is not None and out_of is None and len(parts) == 1:
            worth = self._last_worths.get(parts[0].key, parts[0].points)
            if points <= worth != parts[0].points:  # It was typed before the points changed.
                self.file.annotate(number, {"out_of": (out_of := worth)})
        mark = Mark(
            number,
            as_listed(row["file"]),
            row["version"],
            points,
            out_of,
            from_cell(row["comment"]),
        )
        if mark.is_filled and len(parts) == 1 and parts[0].key != key:
            self._moved.add((key, parts[0].key))
        if row["points"]:
            if not (parts or mark.version or row.get(NUMBERING)):
                keys = ", ".join(self._marks)
                raise ValueError(f"{where}: there is no exercise {row['exercise']!r}. Use {keys}")
            most = max([out_of or 0, *(part.points for part in parts)]) if parts else math.inf
            if points is None or not 0 <= points <= most:
                raise ValueError(f"{where}: points must be 0 to {most:g}; found {row['points']!r}")
            if not mark.version and mark.file not in self._current | self._owners.keys():
                raise ValueError(
                    f"{where}: no submission is called {row['file']!r}. Copy its exact name"
                )
        (self._marks[parts[0].key] if len(parts) == 1 else self._unplaced).append(mark)

    def _parts_for(self, key: str, row: dict[str, str]) -> list[Part]:
        """Rows that name no numbering have the first if we made them, and else today's."""
        labels, parts = self._numberings.labels, self._problem_set.parts
        unnamed = 1 if row["version"] else len(labels)
        numbering = int(whole_number(row.get(NUMBERING, "")) or unnamed)
        if row["version"] and numbering == 1 and key not in labels[0]:
            return self._successors(key, row)
        return [part for part in parts if part.key == self._numberings.today(numbering, key)]

    def _successors(self, key: str, row: dict[str, str]) -> list[Part]:
        """Return the parts that a row from release 0.1.0 may be for, if its exercise has more."""
        number, was_checked = (
            key.rstrip(ascii_lowercase),
            row["answer"].startswith("[Needs review]"),
        )
        parts = [part for part in self._problem_set.parts if str(part.exercise) == number]
        return [part for part in parts if part.checked == was_checked]

    def _new_row(self, paper: Paper, part: Part, shown: str) -> dict[str, object]:
        if len(shown) > _MAX_CELL_CHARACTERS:
            shown = shown[:_MAX_CELL_CHARACTERS] + " [The notebook holds the rest.]"
        row = {"file": paper.file, "exercise": part.key, "out_of": part.points, "answer": shown}
        if (numbering := len(self._numberings.labels)) > 1:
            row[NUMBERING] = numbering
        return row | {"version": paper.version(part)}
