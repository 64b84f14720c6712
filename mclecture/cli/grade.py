"""Grade a folder or a zip file of submitted notebooks against a problem set."""

import re
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from datetime import datetime
from pathlib import Path
from typing import Any

from mclecture.course.sandbox.limits import Limits


def add_arguments(parser: ArgumentParser) -> None:
    """Describe the command line."""
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE.ipynb", help="the problem set, with its solutions")
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a folder, a zip or one notebook")
    add("-o", "--output", type=Path, default=Path("grades.csv"), help="default: %(default)s")
    roster = "the class, from Canvas, Moodle, Blackboard or GitHub Classroom, or a list of id,name"
    add("--roster", "--canvas", type=Path, metavar="CSV", help=roster)
    add("--assignment", metavar="NAME", help="its column to fill (default: the set's title)")
    scale = "scale the import to the platform's full marks (default: yes)"
    add("--scale", action=BooleanOptionalAction, help=scale)
    add("--due", metavar="TIME", help="the deadline, such as '2027-03-05 17:00'")
    add("--late-penalty", type=float, metavar="PERCENT", help="of the set's points, for each day")
    add("--attempt", choices=["best", "last"], help="which of several counts (default: best)")
    add("--forget", action="append", default=[], metavar="FILE", help="take it out of the class")
    add("--rescale-marks", action="store_true", help="scale hand marks to an exercise's new points")
    add("--workers", type=int, help="default: one for each core")
    add("--seed", type=int, help="changes the random problems of every check (default: 0)")
    add_judge_arguments(parser)
    add("--no-sandbox", action="store_true", help="let student code read and change your files")


def add_judge_arguments(parser: ArgumentParser, megabytes: int | None = None) -> None:
    """Add the options that say how answers are tried. ``megabytes`` replaces the usual default."""
    add = parser.add_argument
    add("--seconds", type=float, help=f"CPU time for each answer (default: {Limits.seconds:g})")
    memory = f"memory for each answer (default: {megabytes or Limits.megabytes})"
    add("--megabytes", type=int, default=megabytes, help=memory)
    handouts = "a file or folder, beside the source, that students were given; may be repeated"
    add("--include", action="append", default=[], type=Path, metavar="PATH", help=handouts)
    add("--key", default="", metavar="SECRET", help="what the handouts' own data are drawn from")


def limits_from(args: Namespace) -> Limits:
    """Return the limits that the command line asks for."""
    return Limits(**_limits_given(args))


def _limits_given(args: Namespace) -> dict[str, Any]:
    from mclecture.core.inputs import as_count, as_positive

    given: dict[str, Any] = {}
    if args.seconds is not None:
        given["seconds"] = as_positive(args.seconds, "--seconds")
    if args.megabytes is not None:
        given["megabytes"] = as_count(args.megabytes, "--megabytes", minimum=64)
    return given


def _policy_from(args: Namespace) -> dict[str, object]:
    """Return the rules that this run sets. The others stay as the last run had them."""
    policy = {"late_penalty": args.late_penalty, "attempt": args.attempt, "scale": args.scale}
    if args.late_penalty is not None and not 0 <= args.late_penalty <= 100:
        raise ValueError(f"--late-penalty must be from 0 to 100; found {args.late_penalty:g}")
    if args.due is not None:
        # A day alone lasts to its end.
        due = f"{args.due} 23:59" if re.fullmatch(r"\d{4}-?\d\d-?\d\d", args.due) else args.due
        try:
            policy["due"] = datetime.fromisoformat(due).isoformat(" ", "minutes")
        except ValueError:
            raise ValueError(f"--due must be like '2027-03-05 17:00'; found {args.due!r}") from None
    return {name: value for name, value in policy.items() if value is not None}


def run(args: Namespace) -> int:
    """Grade, and say what is left for the instructor."""
    from loky import cpu_count  # Unlike os.cpu_count, it knows a container's share.

    from mclecture.core.inputs import as_count
    from mclecture.course.grading.judge import Judge
    from mclecture.course.grading.record import Paths
    from mclecture.course.grading.run import Request, grade
    from mclecture.course.grading.sheets import printable
    from mclecture.course.handouts import read_handouts
    from mclecture.course.sandbox.confinement import Confinement, require_bubblewrap
    from mclecture.course.source import read_problem_set

    policy = _policy_from(args)
    problem_set = read_problem_set(args.source)
    private = list(filter(None, [args.submissions, args.roster, *Paths(args.output).private()]))
    handouts = read_handouts(args.include, args.source, private)
    if not args.no_sandbox:
        require_bubblewrap([args.source, *private])
    confinement = Confinement.NONE if args.no_sandbox else Confinement.BUBBLEWRAP
    judge = Judge(problem_set, confinement, handouts=handouts, key=args.key)
    workers = as_count(cpu_count() if args.workers is None else args.workers, "--workers")
    request = Request(
        args.source,
        args.submissions,
        args.output,
        workers,
        args.roster,
        args.assignment,
        policy,
        args.forget,
        args.rescale_marks,
        _limits_given(args),
        args.seed,
    )
    try:
        report = grade(judge, request)
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on from here.", file=sys.stderr)
        raise
    print(printable("\n".join(report)))
    return 0
