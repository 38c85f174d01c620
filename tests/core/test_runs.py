"""Vectors as runs do what plain tuples do, and at a cost that does not follow their length."""

import operator
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ieo_verify.core.runs import (
    SHORT,
    Runs,
    counted,
    entrywise,
    extremes,
    from_entries,
    from_runs,
    ranking,
    repeated,
    runs_of,
    total,
)

HUGE = 10**12  # nothing that visits each entry would end


@st.composite
def vectors(draw, length):
    """A vector, and its entries as worked out here."""
    cuts = sorted(draw(st.lists(st.integers(0, length), max_size=4)))
    runs, entries = [], []
    for start, end in zip([0, *cuts], [*cuts, length], strict=True):
        value = draw(st.sampled_from([0, 1, 2, -7, 20, Fraction(1, 2)]))
        step = draw(st.sampled_from([0, 0, 1, -1, 3])) if isinstance(value, int) else 0
        runs.append((value, end - start, step))
        entries += [value + i * step for i in range(end - start)]
    return from_runs(runs), tuple(entries)


lengths = st.shared(st.sampled_from([1, 3, SHORT, SHORT + 1, 40]))
some = lengths.flatmap(vectors)


@given(some, st.slices(45))
def test_a_vector_reads_as_its_entries(case, part):
    vector, entries = case
    assert isinstance(vector, Runs) == (len(entries) > SHORT)
    assert tuple(vector) == entries == tuple(vector[i] for i in range(-len(entries), 0))
    assert tuple(vector[part]) == entries[part]
    assert tuple(value for value, times in counted(vector) for _ in range(times)) == entries
    with pytest.raises(IndexError):
        vector[len(entries)]


@given(some, some)
def test_equality_and_hash_go_by_the_entries_alone(first, second):
    (one, ones), (two, twos) = first, second
    assert (one == two) == (one == twos) == (ones == two) == (ones == twos) != (one != two)
    assert {(one,): "found"}[(from_entries(ones),)] == "found"
    assert one != from_entries((*ones, 0))
    assert one != from_entries((*ones[:-1], ones[-1] + 1))


@given(some)
def test_sums_extremes_and_rankings_are_those_of_the_entries(case):
    vector, entries = case
    order = tuple(sorted(range(len(entries)), key=lambda i: (-entries[i], i)))
    for each in (vector, entries):
        assert total(each) == sum(entries)
        assert (min(extremes(each)), max(extremes(each))) == (min(entries), max(entries))
        assert tuple(ranking(each)) == order


@given(some, some, st.sampled_from([operator.sub, operator.mul, operator.lt, operator.eq, max]))
def test_operations_go_entry_by_entry(first, second, operation):
    (one, ones), (two, twos) = first, second
    for operands in ([one, two], [ones, two], [ones, twos]):
        assert tuple(entrywise(operation, operands)) == tuple(map(operation, ones, twos))
    assert tuple(entrywise(operation, [2, one])) == tuple(operation(2, each) for each in ones)


def test_a_trillion_entries_cost_what_their_runs_do():
    vector = from_runs([(0, 5), (3, 1), (0, HUGE)])
    order = ranking(entrywise(operator.add, [vector, repeated(1, HUGE + 6)]))
    assert runs_of(order) == ((5, 1, 1), (0, 5, 1), (6, HUGE, 1))
    assert {order: total(vector)}[ranking(vector)] == 3
    assert (order[-1], order[:3], len(order[2:])) == (HUGE + 5, (5, 0, 1), HUGE + 4)


def test_equal_neighbours_become_one_run():
    assert runs_of(from_runs([(1, 20), (2, 0), (1, 20)])) == ((1, 40, 0),)


@pytest.mark.parametrize(
    "run", [(0, -1), (0, 2.0), (0, True), (Fraction(1, 2), 20, 1), (True, 20, 1), (0, 20, 0.5)]
)
def test_a_malformed_run_is_refused(run):
    with pytest.raises(ValueError, match=r"run|steps"):
        from_runs([run])
