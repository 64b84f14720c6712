"""A second run loses nothing, leaves nothing stale, and says what it changed."""

import csv
import os
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from mclecture.cli import main
from mclecture.course.grading import files
from mclecture.course.marking.desk import Desk

pytestmark = pytest.mark.usefixtures("unrehearsed")

DOUBLE = "def double(x): return 2 * x"
LABEL = "**Your answer to exercise 3**\n\n"
EXPORT = "Student,ID,Section,Homework 1 (5)\nPoints Possible,,,6\nAa,1,A,\nBb,2,A,\nCc,3,A,\n"


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def mark_all(tmp_path):
    def mark(points):
        rows = table(tmp_path / "grades_marks.csv")
        with (tmp_path / "grades_marks.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(row | {"points": points} for row in rows)

    return mark


def test_marks_stay_while_the_answer_does(grade, hand_in, answered, edit_source, mark_all, capsys):
    path = hand_in("a.ipynb", answered(written=LABEL + "By the law."))
    grade()
    mark_all(1.5)
    edit_source("Why does it converge?", "Why should it converge?")
    edit_source("Why? (2 points)", "Why? (4 points)")
    path.rename(path.with_name("b.ipynb"))
    assert {file: row["exercise_3"] for file, row in grade().items()} == {"b.ipynb": "1.5"}
    assert "marks out of 2, and is now worth 4" in capsys.readouterr().out

    # The same answer in the new handout, beside other code.
    hand_in("b.ipynb", answered(None, written=LABEL + "By the law."))
    assert grade()["b.ipynb"]["exercise_3"] == "1.5"
    edit_source("Why should it converge?", "Name the theorem at work.")
    assert grade("--rescale-marks")["b.ipynb"]["exercise_3"] == "3"
    assert grade("--rescale-marks")["b.ipynb"]["exercise_3"] == "3"


@pytest.mark.parametrize("title", ["Why?", "The reason"])
def test_marks_follow_their_questions_when_one_is_dropped_and_put_back(
    grade, hand_in, answered, source, edit_source, mark_all, tmp_path, capsys, title
):
    hand_in("a.ipynb", answered(double=None, written=LABEL + "By the law."))
    grade()
    mark_all(1.5)
    with (tmp_path / "grades_marks.csv").open("a", encoding="utf-8") as file:
        file.write("a.ipynb,2,0.5\n")
    assert grade()["a.ipynb"]["total"] == "5"
    whole, old_copy = nbformat.read(source, 4), (tmp_path / "grades_marks.csv").read_bytes()
    nbformat.write(nbformat.v4.new_notebook(cells=whole.cells[:6] + whole.cells[9:]), source)
    edit_source("Exercise 3: Why?", f"Exercise 2: {title}")
    hand_in("late.ipynb", answered(written="**Your answer to exercise 2**\n\nIt averages."))
    for _ in range(2):
        assert grade()["a.ipynb"].items() >= {"exercise_2": "1.5", "total": "4.5"}.items()
        kept = (tmp_path / "grades_marks.csv").read_bytes()
        (tmp_path / "grades_marks.csv").write_bytes(old_copy)
    (tmp_path / "grades_marks.csv").write_bytes(kept)
    assert "3 for 2" in capsys.readouterr().out
    changes = [tuple(row.values())[1:5] for row in table(tmp_path / "grades_changes.csv")]
    assert changes[2:] == [
        ("a.ipynb", "exercise 2 (removed)", "0.5", ""),
        ("late.ipynb", "total", "", "3"),
    ]
    mark_all(1)
    nbformat.write(whole, source)
    scores = [(row["exercise_2"], row["exercise_3"]) for row in grade().values()]
    assert scores == [("1", "1"), ("", "1")]


def test_marks_follow_their_parts_when_a_check_is_added(
    grade, hand_in, answered, source, edit_source, mark_all, tmp_path
):
    edit_source("# Check\nchecks.estimator", "# Check (2 points)\nchecks.estimator")
    hand_in("a.ipynb", answered(written="It falls."))
    grade()
    mark_all(0.25)
    notebook = nbformat.read(source, 4)
    added = "# Check (1 point)\nassert estimate(abs, lambda *_: np.ones(2), 2, None)[1] == 0.0"
    notebook.cells.insert(5, new_code_cell(added))
    nbformat.write(notebook, source)
    edit_source("# Check (2 points)", "# Check (1 point)")
    assert grade()["a.ipynb"].items() >= {"exercise_1": "2.25", "to_mark": "0"}.items()
    assert len(table(tmp_path / "grades_marks.csv")) == 2


def test_a_new_question_in_an_old_place_takes_no_marks(
    grade, hand_in, answered, edit_source, mark_all
):
    hand_in("a.ipynb", answered(written=LABEL + "By the law."))
    grade()
    mark_all(2)
    edit_source(
        "Why? (2 points)\n\nWhy does it converge?", "Limits (2 points)\n\nName the theorem."
    )
    assert grade()["a.ipynb"]["exercise_3"] == "2"
    edit_source("Limits (2 points)\n\nName the theorem.", "Bias (2 points)\n\nDefine it.")
    edit_source("By the law of large numbers.", "An error's mean.")
    assert grade()["a.ipynb"]["exercise_3"] == ""


def test_a_typed_override_is_scaled_and_named_when_the_work_changes(
    grade, hand_in, answered, edit_source, tmp_path, capsys
):
    hand_in("a.ipynb", answered(None))
    grade()
    with (tmp_path / "grades_marks.csv").open("a", encoding="utf-8") as file:
        file.write("a.ipynb,1,2\n")
    grade()
    hand_in("a.ipynb", answered())
    assert grade()["a.ipynb"]["exercise_1"] == "2"
    assert "2 -> 2 (the student's work changed, but" in capsys.readouterr().out
    edit_source("An estimate (3 points)", "An estimate (1.5 points)")
    assert grade("--rescale-marks")["a.ipynb"]["exercise_1"] == "1"


def test_the_same_file_sent_again_late_costs_nothing(grade, hand_in, answered, tmp_path):
    notebook = answered()
    grade("--late-penalty", 50, submissions=hand_in("aa_1_10_hw1.ipynb", notebook))
    grade(submissions=hand_in("aa_LATE_1_11_hw1-1.ipynb", notebook))
    assert [row["grade"] for row in table(tmp_path / "grades_students.csv")] == ["4"]


def test_another_sets_notebook_is_passed_over(grade, hand_in, answered, capsys):
    other = answered()
    for cell in other.cells:
        for old, new in [("1: Averages", "10: Sums"), ("An estimate", "A sum"), ("Doub", "Trip")]:
            cell.source = cell.source.replace(old, new)
    hand_in("aa_1_10_hw1.ipynb", answered(None))
    hand_in("aa_1_11_hw10.ipynb", other)
    hand_in("bb_2_12_hw1.ipynb", answered(None, None))
    hand_in("bb_2_13_mine.ipynb", nbformat.v4.new_notebook(cells=[new_code_cell(DOUBLE)]))
    assert list(grade()) == ["aa_1_10_hw1.ipynb", "bb_2_12_hw1.ipynb", "bb_2_13_mine.ipynb"]
    assert "not notebooks of this set: aa_1_11_hw10.ipynb" in capsys.readouterr().out
    assert len(grade(submissions=hand_in("bb_2_14_hw10.ipynb", other))) == 3


def test_a_mark_never_goes_to_another_student(grade, hand_in, answered, mark_all):
    notebook = answered(written=LABEL + "By the law.")
    path = hand_in("aa_1_10_hw1.ipynb", notebook)
    grade()
    mark_all(2)
    path.rename(path.with_name("bb_2_11_hw1.ipynb"))
    assert [row["exercise_3"] for row in grade().values()] == ["2", ""]


def test_a_late_file_joins_the_class(grade, hand_in, answered, tmp_path, capsys):
    hand_in("aa_1_10_hw1.ipynb", answered())
    hand_in("bb_2_11_hw1.ipynb", answered(None))
    (tmp_path / "export.csv").write_text(EXPORT, encoding="utf-8")
    grade("--roster", tmp_path / "export.csv", "--late-penalty", 50)
    (tmp_path / "submissions").rename(tmp_path / "gone")
    (tmp_path / "export.csv").unlink()
    late = hand_in("cc_LATE_3_12_hw1.ipynb", answered())
    assert [row["total"] for row in grade(submissions=late).values()] == ["4", "1", "4"]
    imported = table(tmp_path / "grades_canvas.csv")
    assert [row["Homework 1 (5)"] for row in imported] == ["6", "4", "1", "1"]
    assert "Kept from earlier runs (2" in capsys.readouterr().out

    assert len(grade("--forget", "aa_1_10_hw1.ipynb", submissions=tmp_path / "gone")) == 2
    assert len(grade(submissions=tmp_path / "gone")) == 2
    assert len(table(tmp_path / "grades_canvas.csv")) == 3
    assert len(list((tmp_path / "grades_feedback").iterdir())) == 2


def test_two_files_with_the_handouts_name_are_not_confused(command, hand_in, answered, capsys):
    assert main(command(submissions=hand_in("one/hw1.ipynb", answered()))) == 0
    assert main(command(submissions=hand_in("two/hw1.ipynb", answered(None)))) == 2
    assert "perhaps another student's" in capsys.readouterr().err


def test_every_change_is_listed_with_its_cause(
    grade, hand_in, answered, edit_source, mark_all, tmp_path, capsys
):
    hand_in("a.ipynb", answered(None, "def double(x): return abs(2 * x)"))
    hand_in("b.ipynb", answered(None, None))
    grade()
    edit_source("-417.0), -834.0", "417.0), 834.0")
    hand_in("b.ipynb", answered(double=None))
    mark_all(1)
    (tmp_path / "grades_adjustments.csv").write_text("student,points\na,0.5", encoding="utf-8")
    grade()
    assert [tuple(row.values())[1:] for row in table(tmp_path / "grades_changes.csv")] == [
        ("a.ipynb", "exercise 2", "0", "1", "the exercise's code changed in the source"),
        ("a.ipynb", "exercise 3", "", "1", "marked by hand"),
        ("b.ipynb", "exercise 1", "0", "3", "the student's work changed"),
        ("b.ipynb", "exercise 3", "", "1", "marked by hand"),
        ("a", "grade", "0", "2.5", "the file's points changed; an adjustment changed"),
    ]
    assert "b.ipynb, exercise 1: 0 -> 3 (the student's work" in capsys.readouterr().out
    grade()
    assert "Changed" not in capsys.readouterr().out


def test_a_photo_and_a_subheading_cost_nothing(grade, hand_in, answered, tmp_path):
    photo = "data:image/jpeg;base64," + "QUJD" * 270_000
    notebook = answered(written=f"{LABEL}![proof]({photo})")
    notebook.cells.insert(-2, new_markdown_cell("### Exercise 1 estimator\n\nThe rest."))
    hand_in("a.ipynb", notebook)
    assert grade()["a.ipynb"]["total"] == "4"
    assert table(tmp_path / "grades_marks.csv")[0]["answer"].endswith("The rest.")
    page = (tmp_path / "grades_feedback" / "a.html").read_text(encoding="utf-8")
    assert f'<img src="{photo}"' in page and "law of large" not in page


def test_a_full_disk_changes_no_result(command, grade, hand_in, tmp_path, monkeypatch):
    hand_in("a.ipynb", "{")
    grade()
    results = [tmp_path / "grades.csv", tmp_path / "grades_students.csv"]
    before = [path.read_bytes() for path in results]
    hand_in("b.ipynb", "{")

    def fill_up(_):
        if any(tmp_path.glob("grades_feedback/.*.part")):
            raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(files.os, "fsync", fill_up)
        assert main(command()) == 2
    assert [path.read_bytes() for path in results] == before
    assert not list(tmp_path.rglob("*.part")) and len(grade()) == 2


def test_results_can_lie_among_the_submissions(command, hand_in, tmp_path):
    output = hand_in("a.ipynb", "{").with_name("grades.csv")
    assert main(command("-o", output)) == main(command("-o", output)) == 0
    assert len(table(output)) == 1


def test_output_in_an_encoding_that_lacks_a_name(command, hand_in):
    hand_in("学生.ipynb", "{")
    program = "import sys; from mclecture.cli import main; sys.exit(main())"
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [sys.executable, "-c", program, *command()], env=environment, capture_output=True
    )
    assert done.returncode == 0 and rb"\u5b66" in done.stdout


def test_odd_cells_and_outputs_stop_nobody(grade, hand_in, answered, tmp_path):
    notebook = answered(written=LABEL + "Half \ud83d, \x00 and $" + "{" * 2000 + "}" * 2000 + "$")
    odd = [None, 3, {"data": []}, {"data": {"image/png": 1}}, {"data": {"image/png": '"><b>'}}]
    for value in odd:
        cell = {"cell_type": "code", "source": "0", "outputs": [value], "attachments": value}
        notebook.cells.insert(-2, cell)
    hand_in("a.ipynb", notebook)
    assert grade()["a.ipynb"]["total"] == "4"
    assert "Half ?" in (tmp_path / "grades_feedback" / "a.html").read_text(encoding="utf-8")


def test_an_exercise_with_a_check_and_a_written_part(
    grade, hand_in, answered, edit_source, mark_all, tmp_path
):
    edit_source("# Check\nchecks.estimator", "# Check (2 points)\nchecks.estimator")

    def notebook(**code):
        made = answered(**code)
        [cell] = [c for c in made.cells if c.source.startswith("**Your answer to exercise 1b")]
        cell.source = "It falls as one over n."
        return made

    hand_in("a.ipynb", notebook())
    assert grade()["a.ipynb"].items() >= {"exercise_1": "2", "to_mark": "3"}.items()
    asked = [(row["exercise"], row["answer"]) for row in table(tmp_path / "grades_marks.csv")]
    assert asked == [("1b", "It falls as one over n."), ("3", "[No answer found.]")]
    mark_all(0.5)
    hand_in("a.ipynb", notebook(estimate="def estimate(*arguments): return 0, 1"))
    assert grade()["a.ipynb"]["exercise_1"] == "0.5"


def test_a_late_file_is_graded_with_the_options_of_its_class(
    grade, hand_in, answered, monkeypatch, tmp_path
):
    judges = []

    def judge_all(judge, submissions, *_):
        judges.append((judge.seed, judge.limits.seconds, judge.limits.megabytes))
        return [judge.for_review("") for _ in submissions]

    monkeypatch.setattr("mclecture.course.grading.run.judge_all", judge_all)
    (tmp_path / "export.csv").write_text(EXPORT, encoding="utf-8")
    hand_in("aa_1_10_hw1.ipynb", answered())
    grade("--seed", 5, "--seconds", 30, "--megabytes", 999, "--roster", tmp_path / "export.csv")
    late = hand_in("bb_2_11_hw1.ipynb", answered())
    grade(submissions=late)
    grade("--seed", 0, "--seconds", 10)
    assert judges == [(5, 30, 999), (5, 30, 999), (0, 10, 999)]


def test_a_first_file_is_one_cause_and_attempts_are_told_apart(grade, hand_in, answered, tmp_path):
    (tmp_path / "export.csv").write_text(EXPORT, encoding="utf-8")
    hand_in("aa_1_10_hw1.ipynb", answered())
    grade("--roster", tmp_path / "export.csv")
    hand_in("bb_2_11_hw1.ipynb", answered())
    hand_in("bb_2_12_hw1.ipynb", answered(written=LABEL + "By the law."))
    grade()
    assert table(tmp_path / "grades_changes.csv")[-1]["why"] == "their first file"
    names = [row["name"] for row in Desk(tmp_path / "grades.csv").marks("3")["rows"]]
    assert names == ["Aa", "Bb: bb_2_11_hw1.ipynb", "Bb: bb_2_12_hw1.ipynb"]
