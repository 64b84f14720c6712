"""Downloads from Moodle, Blackboard and GitHub Classroom, and files named by hand."""

import io
import json
import zipfile
from datetime import UTC, datetime

import pytest

from mclecture.course.grading.rosters import read_roster
from mclecture.course.grading.submissions import read_submissions

pytestmark = pytest.mark.usefixtures("unrehearsed")

MOODLE = """\
Identifier,Full name,Email address,Group,Grade,Maximum Grade,\
Last modified (submission),Last modified (grade)
Participant 11,Student One,s1@example.edu,Team A,,6.00,"Friday, 5 March 2027, 5:01 PM",-
Participant 12,Student Two,s2@example.edu,Team A,,6.00,"Friday, 5 March 2027, 5:00 PM",-
Participant 13,Student Three,s3@example.edu,,,6.00,-,-
"""
BLACKBOARD = """\
"Last Name","First Name","Username","Student ID","Homework 1 [Total Pts: 6 Score] |501"
"One","Student","one","0071",""
"Two","Student","a_one","0072",""
"Three","Student","three","0073",""
"""
CLASSROOM = """\
"identifier","github_username","github_id","name"
"s1","One","1",""
"s2","a-one","2",""
"s3","","",""
"s4","four","4",""
"""
CLASSROOM_GRADES = """\
"github_username","roster_identifier","student_repository_name","submission_timestamp"
"one","s1","hw-1-team","2027-03-05 22:30:00 UTC"
"two","","hw-1-team","2027-03-05 22:30:00 UTC"
"three","s3","hw-1-three-1",""
"""
TIME = "_attempt_2027-03-05-16-00-00"


@pytest.fixture
def roster(tmp_path):
    def save(text):
        path = tmp_path / "roster.csv"
        path.write_text(text, encoding="utf-8-sig")
        return path

    return save


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, json.dumps(data) if isinstance(data, dict) else data)
    return content.getvalue()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            MOODLE,
            {
                "Student One_11_assignsubmission_file_/hw1.ipynb": "s1@example.edu",
                "Student Two_12_assignsubmission_file/a/hw1.ipynb": "s2@example.edu",
                "Student Three_13_assignsubmission_file_hw1.ipynb": "s3@example.edu",
                "Participant_13_assignsubmission_file/hw1.ipynb": "s3@example.edu",
                "Team A_13_assignsubmission_file/hw1.ipynb": "s1@example.edu s2@example.edu",
                "Team B_13_assignsubmission_file/hw1.ipynb": "",
                "Three tuned tests_13_assignsubmission_file/hw1.ipynb": "",
                "Student One_12_assignsubmission_file/hw1.ipynb": "",
                "X_9_assignsubmission_file/Student One_11_assignsubmission_file_a.ipynb": "",
            },
        ),
        (
            BLACKBOARD,
            {
                f"HW_1_one{TIME}_hw1.ipynb": "one",
                f"HW_1_a_one{TIME}_hw1.ipynb": "a_one",
                f"HW_1_b_one{TIME}_hw1.ipynb": "",
                f"HW_1_THREE{TIME}_a.zip/HW_1_one{TIME}_hw1.ipynb": "three",
                "hw1.ipynb": "",
            },
        ),
        (BLACKBOARD, {f"HW_1_a_one{TIME}_hw1.ipynb": ""}),
        (
            CLASSROOM,
            {
                "hw-1-submissions/hw-1-one/hw1.ipynb": "One",
                "hw-1-submissions/hw-1-a-one/hw1.ipynb": "a-one",
                "hw-1-submissions/hw-1-four/hw-1-one/hw1.ipynb": "four",
                "hw-1-submissions/hw-1-b-one/hw-1-four/hw1.ipynb": "",
            },
        ),
        (CLASSROOM, {"hw-1/one/hw1.ipynb": "One", "hw-1/four/hw1.ipynb": "four"}),
        (CLASSROOM_GRADES, {"hw-1-team/a.ipynb": "one two", "hw-1-three-1/a.ipynb": "three"}),
        (
            "ID,Name\n1,Student One\ns2,Student Two\ns22,Student Three\n120045.0,Four\n",
            {
                "s2.ipynb": "s2",
                "hw1-120045.ipynb": "120045",
                "hw1_S22 (1).ipynb": "s22",
                "s2/hw1.ipynb": "s2",
                "s2_and_s22.ipynb": "",
                "hw1 (1).ipynb": "",
                "homework 1.ipynb": "",
            },
        ),
    ],
)
def test_whose_each_file_is(roster, text, expected):
    matches = read_roster(roster(text)).match(list(expected), "hw1")
    assert {f: " ".join(s.id for s in m.students) for f, m in matches.items()} == expected
    assert all(bool(match.doubt) != bool(match.students) for match in matches.values())


def test_classroom_times_are_utc(roster):
    match = read_roster(roster(CLASSROOM_GRADES)).match(["hw-1-team/a.ipynb"], "")
    assert match["hw-1-team/a.ipynb"].time == datetime(2027, 3, 5, 22, 30, tzinfo=UTC)


def test_a_moodle_download(grade, answered, roster, tmp_path, capsys):
    chapter = {"cells": [{"cell_type": "markdown", "source": "# A chapter"}]}
    inner = zipped({"course/hw1.ipynb": answered(), "course/01.ipynb": chapter, "a.txt": ""})
    files = {
        "Student One_11_assignsubmission_file/work.zip": zipped({"again.zip": inner}),
        "Student Two_12_assignsubmission_file/hw1.ipynb": answered(),
        "Student Two_12_assignsubmission_file/photo.jpg": "",
        "Student Three_13_assignsubmission_onlinetext/onlinetext.html": "I was ill.",
    }
    (tmp_path / "class.zip").write_bytes(zipped(files))
    policy = "--due", "2027-03-05 17:00", "--late-penalty", 10
    assert len(grade("--roster", roster(MOODLE), *policy, submissions=tmp_path / "class.zip")) == 3
    assert (tmp_path / "grades_moodle.csv").read_text(encoding="utf-8-sig").splitlines() == [
        "Identifier,Full name,Grade,Last modified (grade)",
        "Participant 11,Student One,3.4,",
        "Participant 12,Student Two,4,",
    ]
    assert "needs review: Student Three" in capsys.readouterr().out


def test_a_moodle_file_keeps_the_time_that_it_came_with(grade, answered, roster, tmp_path, capsys):
    def graded(name, notebook, worksheet, *options):
        file = f"Student Two_12_assignsubmission_file/{name}.ipynb"
        (archive := tmp_path / f"{name}.zip").write_bytes(zipped({file: notebook}))
        grade("--roster", roster(worksheet), *options, submissions=archive)
        imported = (tmp_path / "grades_moodle.csv").read_text(encoding="utf-8-sig")
        return imported.splitlines()[1].split(",")[2]

    policy = "--due", "2027-03-05 17:00", "--late-penalty", 25
    assert graded("first", answered(double=None), MOODLE, *policy) == "3"
    graded("second", answered(), MOODLE)
    assert "second.ipynb: the roster's time is that of an earlier file" in capsys.readouterr().out
    later = MOODLE.replace("Friday, 5 March 2027, 5:00", "Saturday, 6 March 2027, 5:00")
    assert graded("second", answered(), later) == "3"
    assert graded("second", answered(), later, "--attempt", "last") == "2.5"
    assert graded("second", answered(), MOODLE) == "2.5"
    assert "earlier file" not in capsys.readouterr().out


def test_the_import_is_out_of_the_platforms_full_marks(grade, hand_in, answered, roster, tmp_path):
    hand_in("Student Two_12_assignsubmission_file/hw1.ipynb", answered(double=None))
    worksheet = roster(MOODLE.replace("6.00", "100.00"))
    for options, points in [((), 50), (("--no-scale",), 3), ((), 3), (("--scale",), 50)]:
        grade("--roster", worksheet, *options)
        assert f"Two,{points}," in (tmp_path / "grades_moodle.csv").read_text(encoding="utf-8")


def test_a_blackboard_download_with_attempts(grade, hand_in, answered, roster, tmp_path):
    hand_in(f"HW_one{TIME}_hw1.ipynb", answered())
    hand_in(f"HW_one{TIME}.txt", "Name: Student One (one)")
    hand_in("HW_one_attempt_2027-03-06-09-00-00_hw1.ipynb", answered(None))
    hand_in("HW_one_attempt_2027-03-06-09-00-00.txt", "Name: Student One (one)")
    upload = tmp_path / "grades_blackboard.csv"
    assert len(grade("--roster", roster(BLACKBOARD))) == 2
    assert upload.read_text(encoding="utf-8").splitlines() == [
        '"Last Name","First Name","Username","Homework 1 [Total Pts: 6 Score] |501"',
        '"One","Student","one","4"',
    ]
    grade("--attempt", "last")
    assert upload.read_text(encoding="utf-8").endswith('"one","1"\n')


def test_zips_past_the_limits_are_left_for_a_person(tmp_path):
    deep = zipped({"a.ipynb": {"cells": []}})
    for _ in range(3):
        deep = zipped({"a.zip": deep})
    (tmp_path / "deep.zip").write_bytes(deep)
    (tmp_path / "cut.zip").write_bytes(deep[:50])
    (tmp_path / "many.zip").write_bytes(zipped({f"{n}.ipynb": {"cells": []} for n in range(2001)}))
    found, _ = read_submissions(tmp_path)
    assert [file.file.split("/")[0] for file in found] == ["cut.zip", "deep.zip", "many.zip"]
    assert all(file.problem for file in found)
