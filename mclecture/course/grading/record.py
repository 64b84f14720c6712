"""What the grader remembers of a class from run to run, and where its files are."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mclecture.course.grading.judge import Outcome, State, Verdict
from mclecture.course.grading.media import Media
from mclecture.course.grading.numbering import Numberings
from mclecture.course.grading.rosters import Roster
from mclecture.course.grading.standings import Policy
from mclecture.course.grading.submissions import Submission


class Paths:
    """The grade file, and the files beside it that share its name."""

    def __init__(self, grades: Path) -> None:
        self.grades = grades
        self.marks, self.adjustments = self.beside("marks.csv"), self.beside("adjustments.csv")
        self.students, self.changes = self.beside("students.csv"), self.beside("changes.csv")
        self.exercises, self.similar = self.beside("exercises.csv"), self.beside("similar.csv")
        self.feedback, self.cache = self.beside("feedback"), self.beside("cache")
        self.ledger, self.claim = self.cache / "written.txt", self.cache / "set.txt"
        self.store = self.cache / "class"
        self.record, self.journal = self.store / "record.json", self.store / "journal.json"
        self.source, self.roster = self.store / "source.json", self.store / "roster.csv"

    def beside(self, name: str) -> Path:
        """Return the path of a companion, such as grades_marks.csv."""
        return self.grades.with_name(f"{self.grades.stem}_{name}")

    def import_for(self, roster: Roster) -> Path:
        """Return the path of the import file for a roster's platform."""
        return self.beside(f"{roster.name.lower()}.csv")

    def imports(self) -> list[Path]:
        """Return the path of each platform's import file."""
        return [self.beside(f"{name}.csv") for name in ("canvas", "moodle", "blackboard")]

    def private(self) -> list[Path]:
        """Return what student code must not see."""
        return [self.grades, self.marks, self.students, self.feedback, self.cache]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep two commands from each writing the class without the other's work."""
        self.store.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.store / "record.lock").acquire(timeout=0)
        except Timeout:
            raise ValueError(f"another command is writing {self.grades}. Let it finish") from None
        with lock:
            yield


@dataclass
class Entry:
    """A submission, the folder or zip that was its ``origin``, and how its checks ended."""

    submission: Submission
    origin: str
    former_names: list[str] = field(default_factory=list)
    verdict: Verdict = field(default_factory=dict)


@dataclass
class Record:
    """A class.

    ``handout_cells`` has every wording of the set that it has been graded with. ``retired`` names
    files that have left it, and ``last`` is the last run's grades. ``limits`` and ``seed`` are
    those that any run has asked for. ``times`` says when each student's work, by its fingerprint,
    was first in.
    """

    handout: str = ""
    handout_cells: list[str] = field(default_factory=list)
    assignment: str | None = None
    policy: Policy = Policy()
    limits: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    options: str = ""
    entries: list[Entry] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    forgotten: list[list[str]] = field(default_factory=list)
    last: dict[str, Any] = field(default_factory=dict)
    changes: list[list[Any]] = field(default_factory=list)
    times: dict[str, dict[str, str]] = field(default_factory=dict)
    numberings: Numberings = field(default_factory=Numberings)

    def files(self, paths: Paths) -> dict[Path, bytes]:
        """Return the files to write. A submission is stored once, and never removed."""
        files, entries = {}, []
        for entry in self.entries:
            submission = entry.submission
            stored = paths.store / f"{submission.fingerprint[:32]}.json"
            if not stored.exists():
                content = [submission.cells, list(submission.media.items()), submission.checksum]
                files[stored] = json.dumps(content).encode()
            entries.append(
                [submission.file, stored.name, submission.problem]
                + [entry.origin, entry.former_names, entry.verdict]
            )
        nested = {"policy": asdict(self.policy), "numberings": asdict(self.numberings)}
        record = vars(self) | nested | {"entries": entries}
        return files | {paths.record: json.dumps(record).encode()}


def read_record(paths: Paths) -> Record:
    """Return the class as the last run left it."""
    if not paths.record.exists():
        raise ValueError(
            f"{paths.cache} holds no class. Run `mclecture grade` with -o {paths.grades}"
        )
    saved = json.loads(paths.record.read_bytes())
    entries = []
    for file, stored, problem, origin, former_names, outcomes in saved["entries"]:
        cells, media, checksum = json.loads((paths.store / stored).read_bytes())
        media = {
            index: Media(pictures, list(map(tuple, outputs)))
            for index, (pictures, outputs) in media
        }
        submission = Submission(file, tuple(map(tuple, cells)), problem, media, checksum)
        verdict = {key: Outcome(State(state), text) for key, (state, text) in outcomes.items()}
        entries.append(Entry(submission, origin, former_names, verdict))
    nested = {"policy": Policy(**saved["policy"]), "numberings": Numberings(**saved["numberings"])}
    return Record(**saved | nested | {"entries": entries})
