"""Parts, rubrics, forbidden names and every kind of answer: in the handout and in the grader."""

import re
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from traitlets.config import Config

from mclecture.cli import main
from mclecture.course.forbidden import forbidden_use
from mclecture.course.grading.judge import Judge, State
from mclecture.course.grading.rehearsal import solved_cells
from mclecture.course.grading.submissions import Submission
from mclecture.course.markers import SOLUTION, inside_regions
from mclecture.course.source import read_problem_set
from mclecture.course.student import student_cells

CELLS = [
    "# Sums",
    "import numpy as np\nfrom mclecture import checks\ndata = np.random.default_rng().random(4)",
    "## Exercise 1: Running totals (6 points)\n\nSee [chapter 4](../04_simple.ipynb). Code it.",
    "def totals(x):\n    ### BEGIN SOLUTION\n    return [sum(x[: i + 1]) for i in range(len(x))]\n"
    "    ### END SOLUTION",
    "# Check (1 point): Length\n# Forbid: numpy.cumsum, .cumsum\nassert len(totals([1, 2])) == 2",
    "# Check (2 points)\nchecks.close(totals([1, 2]), [1, 3])",
    "Then explain.\n### BEGIN SOLUTION\nIt is quadratic.\n### END SOLUTION\n### BEGIN RUBRIC\n"
    "- (1 point) Counts the\n  additions.\n- (2 points) Says quadratic.\n### END RUBRIC",
    "## Exercise 2: A counter (1 point)",
    "class Tally:\n    total = 0\n    def add(self, x):\n        ### BEGIN SOLUTION\n"
    "        self.total += x\n        ### END SOLUTION",
    "# Check\ntally = Tally()\ntally.add(2)\ntally.add(3)\n"
    "assert isinstance(tally, Tally)\nchecks.close(tally.total, 5)",
    "## Exercise 3: A number and a plot (2 points)",
    "# Answer: largest, figure\n# Forbid: numpy.max\nimport matplotlib.pyplot as plt\n"
    "### BEGIN SOLUTION\nlargest = sorted(data)[-1]\nfigure, axes = plt.subplots()\n"
    "axes.semilogy(data)\naxes.set(xlabel='i', ylabel='x')\nplt.show()\n### END SOLUTION",
    "# Check (1 point)\nchecks.close(largest, data.max())",
    "# Check (1 point)\n[panel] = checks.plotted(figure)\n"
    "checks.close(panel.lines[0][:, 1], data)\nassert panel.yscale == 'log'",
]


def notebook_of(old="", new=""):
    assert any(old in text for text in CELLS)
    is_text = re.compile("# Sums|## |Then").match
    kinds = [new_markdown_cell if is_text(text) else new_code_cell for text in CELLS]
    return new_notebook(cells=[kind(text.replace(old, new)) for kind, text in zip(kinds, CELLS)])


SET = read_problem_set(notebook_of())


@pytest.fixture
def jupyter(monkeypatch):
    """Run cells as a kernel would, carrying on after errors."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it.
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    yield lambda *texts: [shell.run_cell(text, store_history=True) for text in texts]
    plt.close("all")


def code_of(cells):
    return [text for kind, text in cells if kind == "code"]


def test_parts_share_the_points_and_students_see_no_rubric():
    assert [(p.key, p.points, p.checked, p.title) for p in SET.parts[:4]] == [
        ("1a", 1, True, "Length"),
        ("1b", 2, True, ""),
        ("1c", 3, False, ""),
        ("2", 1, True, ""),
    ]
    assert SET.parts[2].rubric == ((1, "Counts the additions."), (2, "Says quadratic."))
    handout = "\n".join(text for _, text in student_cells(SET))
    assert "Your answer to exercise 1c" in handout and "largest = ..." in handout
    assert not re.search("quadratic|additions|RUBRIC|sorted|semilogy", handout)


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("(6 points)", "(7 points)", "worth 7, but its checks give 3 and its rubric 3"),
        ("(2 points)\nchecks", "\nchecks", "has 2 checks"),
        ("Check (2 points)", "Check [2 pts]", "start a check with"),
        ("- (1 point) Counts", "Counts", "must be a list"),
        (" RUBRIC", " RUBRIK", "misspelt"),
        ("plot (2 points)", "plot (3 points)", "leaves 1 of its points"),
        ("numpy.cumsum,", "numpy.cumsum()", "not a name"),
    ],
)
def test_a_slip_in_the_source_is_named(old, new, says):
    with pytest.raises(ValueError, match=says):
        read_problem_set(notebook_of(old, new))


@pytest.mark.filterwarnings("ignore:FigureCanvasAgg")
@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        ("", "", []),
        ("x[: i + 1]", "x[:i]", ["1b"]),
        ("[sum(x[: i + 1]) for i in range(len(x))]", "np.cumsum(x)", ["1a", "1b"]),
        ("+= x", "= x", ["2"]),
        ("sorted(data)[-1]", "data[0] / 2", ["3a"]),
        ("sorted(data)[-1]", "np.max(data)", ["3a", "3b"]),
        ("xlabel='i', ", "", ["3b"]),
    ],
)
def test_the_self_check_and_the_grader_agree(old, new, failing, confinement, jupyter, capsys):
    cells = tuple((kind, text.replace(old, new)) for kind, text in solved_cells(SET))
    verdict = Judge(SET, confinement).verdict(Submission("a", cells))
    found = {key: outcome.state for key, outcome in verdict.items() if outcome.state != "passed"}
    assert found == dict.fromkeys(failing, State.FAILED)
    jupyter(*code_of(cells))
    output = capsys.readouterr().out
    assert re.findall(r"exercise (\w+) \(check failed", output) == failing
    assert all(verdict[key].message[:14] in output for key in failing)
    assert "Traceback" not in output


def test_the_blank_is_unanswered_in_both(confinement, jupyter, capsys):
    verdict = Judge(SET, confinement).verdict(Submission("a", tuple(student_cells(SET))))
    assert [outcome.state for outcome in verdict.values()] == [State.UNANSWERED] * 5
    assert all(result.success for result in jupyter(*code_of(student_cells(SET))))
    assert capsys.readouterr().out.count("(not answered yet)") == 5


@pytest.mark.parametrize(
    ("edit", "passed"),
    [
        ("def totals(x): return scale(x)", 1),
        ("def totals(x): return x", 0),
        ("def scale(x): return x", 0),
        ("factor = 3", 0),
        ("x = unrelated = 3", 1),
    ],
)
def test_the_summary_knows_when_an_answer_has_changed(jupyter, capsys, edit, passed):
    jupyter(
        "from mclecture.course.self_check import SelfCheck\nself_check = SelfCheck([1], [])",
        "factor = 2\ndef scale(x): return factor * x",
        "def totals(x): return scale(x)",
        "with self_check.exercise(1):\n    x = 4\n    assert totals(x) == 8",
        edit,
        "self_check.summary()",
    )
    assert f"Passed {passed} of 1" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("code", "is_caught"),
    [
        ("from scipy.stats import gamma as g\ndef f(): return g.rvs(2)", True),
        ("def f():\n    import scipy.stats\n    return scipy.stats.gamma(2)", True),
        ("def f():\n    import scipy.stats as s\n    return [s.gamma(k) for k in (1, 2)]", True),
        ("def f():\n    from scipy import stats as s\n    return s.gamma(2)", True),
        ("from scipy.stats import *\ndef g(): return gamma(2)\ndef f(): return g()", True),
        ("draw = stats.gamma.rvs\ndef f(): return draw(2)", True),
        ("import functools\nf = functools.partial(stats.gamma.rvs, 2)", True),
        ("def f(law=stats.gamma): return law(2)", True),
        ("def f(): return getattr(stats, 'gamma')(2)", True),
        ("class f:\n    @staticmethod\n    def g(): return stats.gamma(2)", True),
        ("import functools\n@functools.cache\ndef f(): return stats.gamma(2)", True),
        ("def f(rng, gamma): return rng.gamma(gamma) + stats.norm.rvs()", False),
        ("from scipy import special\ndef f(): return special.gamma(stats.expon.rvs())", False),
        ("def f(): return 1\nprint(f() - stats.gamma.mean(1))", False),
    ],
)
def test_a_forbidden_name_is_found_however_it_is_imported(code, is_caught):
    namespace = {"__name__": "__main__"}
    exec(f"from scipy import stats\n{code}", namespace)
    assert bool(forbidden_use(["scipy.stats.gamma"], ["f"], namespace)) == is_caught
    assert not forbidden_use(["scipy.linalg", ".choice"], ["f"], namespace)
    assert forbidden_use(["scipy.stats"], ["f"], namespace) or not is_caught


@pytest.mark.parametrize(
    ("forbid", "cells", "is_caught"),
    [
        ("numpy.cos", ["y = np.cos(1)", "z = 2 * y", "f = z, 0.1"], True),
        ("numpy.cos", ["ys = []", "for x in (1, 2): ys.append(np.cos(x))", "f = sum(ys)"], True),
        ("numpy.cos", ["f = np.zeros(2)", "f[0] = np.cos(1)"], True),
        ("numpy.cos", ["def f(i): return table[i]", "table = np.cos([1, 2])"], True),
        ("numpy.cos", ["g = np.vectorize(lambda x: np.cos(x))", "def f(x): return g(x)"], True),
        ("numpy.cos", ["def f(x, library=np): return library.cos(x)"], True),
        ("scipy.stats.gamma", ["law = stats.gamma(2)", "def f(): return law.rvs()"], True),
        ("scipy.special", ["from scipy.special import erf as e", "def f(): return e(1)"], True),
        (".choice", ["def f():\n    from random import choice as c\n    return c([1])"], True),
        (".choice", ["pick = np.random.default_rng().choice", "def f(): return pick(3)"], True),
        (".choice", ["def choice(): return 1", "def f(): return choice()"], False),
        ("numpy.cos", ["y = 1\nf = 2 * y\nprint(f - np.cos(y))\ny = np.cos(y)"], False),
        ("numpy.cos", ["y = np.cos(1)", "f = y", "y = 1", "f = y"], False),
        ("numpy.cos", ["y = np.cos(1)", "f = 0\nfor y in (1, 2): f += y"], False),
        ("numpy.cos", ["y = np.cos(1)", "def f(y): return y"], False),
        ("numpy.cos", ["handed = np.cos([1, 2])", "f = handed.sum()"], False),
    ],
)
def test_a_forbidden_name_is_followed_from_cell_to_cell(jupyter, forbid, cells, is_caught):
    *steps, check = jupyter(
        "import numpy as np\nfrom scipy import stats",
        "from mclecture.course.self_check import SelfCheck",
        "self_check = SelfCheck([1], [], given='handed')",
        *cells,
        f"with self_check.exercise(1, answers=['f'], forbid=[{forbid!r}]): pass",
    )
    assert all(step.success for step in steps)
    assert ("forbids" in str(check.error_in_exec)) == is_caught != check.success


def assign(tmp_path, notebook, *options):
    nbformat.write(notebook, tmp_path / "hw.ipynb")
    return main(["assign", str(tmp_path / "hw.ipynb"), "-o", str(tmp_path / "out"), *options])


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("[1, 3])", "[1, 4])", "own solution does not pass exercise 1b"),
        ("assert len(totals([1, 2])) == 2", "pass", "blank copy passes exercise 1a"),
        ("numpy.cumsum", "np.cumsum", "cannot find np.cumsum"),
    ],
)
def test_assign_hands_out_nothing_that_could_not_be_graded(tmp_path, capsys, old, new, says):
    assert assign(tmp_path, notebook_of(old, new)) == 2
    assert says in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_handout_stands_alone(tmp_path, jupyter, monkeypatch):
    address = "https://example.org/it's $HOME {x}.whl"
    options = ["--install", address, "--book", "https://example.org/book/"]
    assert assign(tmp_path, notebook_of(), *options) == 0
    handout = nbformat.read(tmp_path / "out" / "hw.ipynb", 4)
    nbformat.validate(handout)
    assert "[chapter 4](https://example.org/book/notebooks/04_simple.html)" in str(handout)
    commands = []
    monkeypatch.setattr("subprocess.run", lambda command, check: commands.append(command))
    jupyter(handout.cells[0].source)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    jupyter(handout.cells[0].source)
    assert [command[-1] for command in commands] == [address]


def test_assign_finds_data_and_points_out_a_question_that_nobody_would_mark(tmp_path, capsys):
    (tmp_path / "data.txt").write_text("1 2 3")
    notebook = notebook_of("np.random.default_rng().random(4)", "np.loadtxt('data.txt')")
    notebook.cells[7].source += "\n\nWrite the class, and explain why it works."
    assert assign(tmp_path, notebook) == 0
    report = capsys.readouterr().out
    assert "Exercise 1: 1 checked + 2 checked + 3 by hand\n" in report
    assert "Exercise 2: 1 checked. It seems to ask for words" in report and "data.txt" in report
    assert "See chapter 4. Code it." in (tmp_path / "out" / "hw.ipynb").read_text()
    assert assign(tmp_path, notebook, "--include", "data.txt") == 0
    assert (tmp_path / "out" / "data.txt").read_text() == "1 2 3"


def test_the_manuals_example_can_be_assigned(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "authoring.md").read_text(encoding="utf-8")
    kinds = {"markdown": new_markdown_cell, "python": new_code_cell}
    cells = [
        kinds[k](text) for k, text in re.findall(r"```(markdown|python)\n(.*?)```", manual, re.S)
    ]
    # The later examples extend exercise 1, and make exercises 3 and 4.
    first, second, (part, written), variables = cells[:5], cells[5], cells[6:8], cells[8:10]
    first[2].source = first[2].source.replace("3 points", "5 points")
    first[4].source = first[4].source.replace("# Check", "# Check (2 points)")
    fourth = new_markdown_cell("## Exercise 4: A loaded die (1 point)")
    third = new_markdown_cell("## Exercise 3: A plot (1 point)")
    cells = [*first, part, cells[10], written, second, third, *variables, fourth, *cells[11:]]
    assert assign(tmp_path, new_notebook(cells=cells)) == 0


def test_no_page_of_the_manual_shows_a_solution():
    root = Path(__file__).parents[2]
    pages = [root / "README.md", *root.glob("docs/*.md")]
    manual = {page.name: "".join(page.read_text(encoding="utf-8").split()) for page in pages}
    for path in root.glob("notebooks/exercises/*.ipynb"):
        for cell in read_problem_set(path).cells:
            for solution in inside_regions(cell.text, SOLUTION):
                code = "".join(solution.split())
                assert len(code) < 40 or not [name for name in manual if code in manual[name]], code
