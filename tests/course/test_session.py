"""A function in the sandbox behaves as it would in the student's notebook."""

import io
import pickle
import struct
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from fractions import Fraction
from http import HTTPMethod, HTTPStatus

import msgpack
import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

from mclecture import Estimate, Target, checks
from mclecture.course.cells import run_cell
from mclecture.course.sandbox import arguments, wire
from mclecture.course.sandbox.session import Sandbox


@pytest.fixture(scope="module")
def evaluate(confinement):
    with Sandbox(confinement) as sandbox:
        yield lambda text, x=None: sandbox.call(lambda: eval(text, {"x": x, "np": np}))


def round_trip(value):
    return wire.decode(io.BytesIO(wire.encode(value, None)), None)


atoms = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()


@given(st.recursive(atoms, lambda x: st.lists(x) | st.tuples(x, x) | st.dictionaries(st.text(), x)))
def test_plain_data_is_unchanged(value):
    assert repr(round_trip(value)) == repr(value)


@given(arrays(st.sampled_from(["?", "i1", "u8", "f4", ">f8", "c16"]), array_shapes(min_side=0)))
def test_arrays_are_unchanged(array):
    np.testing.assert_array_equal(round_trip(array.T), array.T, strict=True)


@pytest.mark.parametrize(
    "value",
    [{frozenset("ab"): {1}}, Counter("aab"), deque([1]), range(3), 3j, np.float64(4), 7**99],
    ids=lambda value: type(value).__name__,
)
def test_types_survive(evaluate, value):
    found = evaluate("x", value)
    assert type(found) is type(value) and found == value


def test_subclasses_of_plain_types_arrive_as_plain_data(evaluate):
    found = evaluate("x", [HTTPStatus.OK, HTTPMethod.GET, OrderedDict(a=1), "\ud800"])
    assert repr(found) == repr([200, "GET", {"a": 1}, "\ud800"])


def test_less_common_results_behave_as_they_do_in_the_notebook(evaluate):
    counts, seven = evaluate("x", (defaultdict(int, a=1), Fraction(7)))
    assert isinstance(counts, dict) and (counts["a"], counts["z"]) == (1, 0)
    assert (seven % 4, seven // 2, round(seven), f"{seven}") == (3, 3, 7, "7")
    with pytest.raises(np.linalg.LinAlgError):
        evaluate("np.linalg.inv([[0]])")


def test_results_keep_their_fields(evaluate):
    assert evaluate("x", namedtuple("State", "x weight")(1, 2)).weight == 2
    assert evaluate("x", Estimate(1.0, 0.5, n=9, dof=8)).dof == 8


def test_a_change_in_place_comes_back(evaluate):
    array, items, table = np.zeros((2, 3)), [3, 1], {}
    evaluate("x[0].fill(7), x[1].sort(), x[2].update(a=1)", (array[:, 1], items, table))
    assert (array.tolist(), items, table) == ([[0, 7, 0], [0, 7, 0]], [1, 3], {"a": 1})


def test_a_function_can_count_and_record_its_calls(evaluate):
    count, seen = 0, []

    def log_density(x):
        nonlocal count
        count += 1
        seen.append(len(x))
        return -x[:, 0]

    for _ in range(2):
        assert evaluate("x.log_density(np.ones((4, 1))).sum()", Target(log_density)) == -4
    assert (count, seen) == (2, [4, 4])
    namespace = {"__name__": "__main__"}
    run_cell("calls = 0\ndef f():\n    global calls\n    calls += 1", namespace)
    evaluate("x(), x()", namespace["f"])
    assert namespace["calls"] == 2


def test_changes_to_a_default_argument_come_back(evaluate):
    first, second = [], []

    def note(x, first=first, *, second=second):
        first.append(x)
        second.append(-x)

    evaluate("x(1), x(2)", note)
    assert (first, second) == ([1, 2], [-1, -2])


def test_functions_go_on_sharing_their_variables(evaluate):
    count = 0

    def down(n, step=1, *, floor=0):
        nonlocal count
        count += 1
        return n if n <= floor else down(n - step)

    def up():
        nonlocal count
        count += 10

    assert evaluate("x[0](2), x[1]()", (down, up)) == (0, None) and count == 13


def test_a_reply_cannot_set_a_variable_that_a_function_only_reads():
    count, level = 0, 1

    def function():
        nonlocal count
        count += level

    arguments.apply({0: {"count": 5, "level": 9}}, arguments.pickle_call(function, b"")[1])
    assert (count, level) == (5, 1)


def test_the_estimator_check_sends_no_truth():
    problem, requests = checks.skewed_integral(), []

    def answer(phi, sample, n, rng):
        requests.append(arguments.pickle_call((phi, sample), b"")[0])
        return phi(sample(rng, n)).mean()

    checks.estimator(answer, problem=problem, repeats=20)
    assert struct.pack(">d", problem.truth) in pickle.dumps(problem.truth)
    assert struct.pack(">d", problem.truth) not in requests[0]


def test_errors_come_back(evaluate):
    with pytest.raises(ValueError, match="invalid literal"):
        evaluate("x()", lambda: int("x"))
    with pytest.raises(RuntimeError, match="StopIteration"):
        evaluate("next(iter([]))")


def test_a_generator_draws_as_it_would_here_and_moves_on(evaluate):
    rng, expected = np.random.default_rng(1), np.random.default_rng(1).random(3).tolist()
    draws = "[x[0].random(), x[1](x[0]), x[0].random()]"
    assert evaluate(draws, (rng, lambda rng: rng.random())) == expected
    assert rng.random() not in np.random.default_rng(1).random(100)
    assert evaluate("x.bit_generator.seed_seq.entropy", np.random.default_rng(1)) != 1


def test_a_distribution_goes_in_and_gives_new_draws_each_time(evaluate):
    law = stats.gamma(3)
    assert evaluate("x.logpdf(2.0)", law) == law.logpdf(2.0)
    assert evaluate("x.rvs()", law) != evaluate("x.rvs()", law)


def test_an_array_on_the_left_of_an_object_that_stays(evaluate):
    sparse = evaluate("__import__('scipy.sparse').sparse.csr_array([[0, 1.0], [2, 3]])")
    assert (np.ones(2) @ sparse).tolist() == [2, 4]
    assert (np.float64(2) * sparse).toarray().tolist() == [[0, 2], [4, 6]]


def test_other_objects_stay_and_can_be_used_from_outside(evaluate):
    namespace = {"__name__": "__main__"}
    run_cell("class Urn(list):\n    def twice(self): return 2 * len(self)", namespace)
    urn = evaluate("x([5])", namespace["Urn"])
    urn.append(6)
    assert (urn.twice(), len(urn), urn[1], list(urn), 2 * urn) == (4, 2, 6, [5, 6], [5, 6] * 2)
    assert np.asarray(urn).tolist() == [5, 6] and evaluate("x.twice()", urn) == 4
    assert not callable(urn) and not hasattr(urn, "thrice")
    assert evaluate("lambda y: x + y", 2)(3) == 5
    with pytest.raises(checks.CheckFailed, match="real numbers"):
        checks.numbers(evaluate("object()"))


@pytest.mark.parametrize("packed", [["array", "O", [1], bytes(8)], ["eval", "1"], [7]])
def test_only_plain_data_is_read(packed):
    body = msgpack.packb([msgpack.ExtType(0, b""), *packed])
    with pytest.raises((KeyError, ValueError)):
        wire.decode(io.BytesIO(len(body).to_bytes(4) + body), None)
