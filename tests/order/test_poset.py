import networkx
from hypothesis import given
from hypothesis import strategies as st

from ieo_verify.core.bitsets import bitset, by_count, lowest, ones
from ieo_verify.order.poset import poset_of


@given(st.sets(st.integers(0, 300), min_size=1))
def test_a_bitset_gives_its_positions_back(positions):
    assert list(ones(bitset(positions))) == sorted(positions)
    assert lowest(bitset(positions)) == min(positions)


@given(st.sets(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=24), st.booleans())
def test_classes_covers_and_levels_agree_with_networkx(pairs, closed):
    graph = networkx.DiGraph(pairs)
    graph.add_nodes_from(range(12))
    relation = networkx.transitive_closure(graph) if closed else graph
    poset = poset_of([bitset(relation[i]) for i in range(12)])

    merged = networkx.condensation(graph, [set(each) for each in poset.classes])
    components = networkx.strongly_connected_components(graph)
    assert list(poset.classes) == sorted(tuple(sorted(each)) for each in components)
    assert list(poset.edges) == sorted(networkx.transitive_reduction(merged).edges)
    generations = enumerate(networkx.topological_generations(merged))
    assert dict(enumerate(poset.levels)) == {n: level for level, ns in generations for n in ns}


def test_positions_are_split_by_how_many_sets_have_them():
    assert by_count(0b01111, [0b10011, 0b10110]) == [0b0010, 0b0101, 0b1000]


def test_no_oracles_make_an_empty_poset():
    assert poset_of([]).classes == ()
