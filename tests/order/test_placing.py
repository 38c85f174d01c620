import random

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.core.spec import Side
from ieo_verify.language import parse
from ieo_verify.order import order_of, place
from ieo_verify.prover import Prover

PRELUDE = """
import paper
sort Sample
secret one, two: Sample
fn first(Dataset) -> Sample
fn contains(Dataset, Sample) -> Bool
assume forall d: Dataset. contains(d, first(d))
def z = forward(theta, x)
"""


def placed(text):
    return place(Prover(parse(PRELUDE + text)))


def test_neighbours():
    placing = placed("oracle Two = [rank(z, 1), rank(z, 2), x] oracle All = [argsort(z), x]")
    two, everything = placing.placements
    assert (two.name, two.equivalent) == ("Two", ("All",))
    assert (two.just_below, two.just_above) == (("L",), ("S",))
    assert {"A", "D", "FA"} < set(two.incomparable)
    assert "M" not in two.incomparable
    assert not two.unknown
    assert "repeats" not in [each.kind for each in two.warnings]
    assert "repeats" in [each.kind for each in everything.warnings]
    nodes = {node.lines: node.highlighted for node in placing.picture().nodes}
    assert nodes == {("S",): False, ("L",): False, ("Two = All",): True}


def test_every_name_of_a_covered_class_is_listed():
    *_, top = placed("oracle Net = [theta] oracle Top = M & D").placements
    assert top.just_below == ("M", "D", "Net")
    assert top.just_above == ()


def test_an_undecided_oracle_is_not_listed_as_incomparable():
    (found,) = placed("hard fn best(Params) -> Input oracle Best = [best(theta), x]").placements
    assert found.unknown == (("Best", "M"),)
    assert "M" not in found.incomparable + found.just_above


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("[max(z), x]", {}),
        ("L & D", {}),
        ("[x]", {"says-nothing": "nothing"}),
        ("[max(z) >= min(z), x]", {"says-nothing": "nothing"}),
        ("S limit 0", {"says-nothing": "nothing"}),
        ("[2 * z, x]", {"repeats": "equivalent to S"}),
        ("[max(z), min(z), max(z) - min(z), x]", {"redundant-member": "`max(z) - min(z)`"}),
        ("[max(z), max(z), x]", {"redundant-member": "twice"}),
        ("[max(z), 7, x]", {"redundant-member": "public"}),
        ("[max(z), max(z) > 0, x] limit 5", {"redundant-member": "`max(z) > 0`"}),
        ("[{setting}, x]", {"no-decoy": "`setting`"}),
        ("[{s like one | s == one}, x]", {"no-decoy": "`one`"}),
        ("[{setting, other_settings}, x]", {}),
        ("[{rank(z, 1), rank(z, 2)}, x]", {}),
        ("[{one, two}, x]", {"data-as-set": "rule 1a"}),
        ("[{s like first(train_data) | contains(train_data, s)}]", {"data-as-set": "rule 1a"}),
        ("S & D & L", {"combines-comparable": "L ⊑ S", "redundant-member": "argmax"}),
        (
            "(A & SPA & D) limit 3 & E",
            {"combines-comparable": "SPA ⊑ A", "redundant-member": "arch"},
        ),
        ("[D & D, E]", {"combines-comparable": "D ⊑ D"}),
        ("S limit 6 & S limit 6", {"combines-comparable": "S limit 6 ⊑ S limit 6"}),
        (
            "[one] & [two] & [one == two]",
            {"combines-comparable": "⊑ [one] & [two]", "redundant-member": "one == two"},
        ),
    ],
)
def test_warnings(definition, expected):
    (placement,) = placed(f"oracle New = {definition}").placements
    found = {w.kind: w.message for w in placement.warnings if w.kind != "readings-differ"}
    assert found.keys() == expected.keys()
    for kind, words in expected.items():
        assert words in found[kind]


@pytest.mark.parametrize(
    ("definition", "words"),
    [
        ("[max(z), x]", None),
        ("[{rank(z, 1), rank(z, 2)}, x]", "New ⊑ L holds only under literal"),
        ("S limit 2", "L ⊑ New holds only under literal"),
        ("[theta, train_data, x]", "SPA ⊑ New holds only under knowledge"),
    ],
)
def test_the_readings_are_compared(definition, words):
    (placement,) = placed(f"oracle New = {definition}").placements
    found = [w.message for w in placement.warnings if w.kind == "readings-differ"]
    assert [words in message for message in found] == ([True] if words else [])


def test_a_file_with_no_oracle_of_its_own_is_bad_input():
    with pytest.raises(InputError, match="defines no oracle"):
        placed("")


SUMS = """
const n = 2
secret v: Real[n]
secret other: Bool
oracle All = [v]
oracle First = [v[0]]
oracle Other = [other]
oracle Ends = [v[0], v[1], sum(v)]
"""


def test_larger_sizes_show_where_a_placement_changes(ieo, write):
    run = ieo("place", write(SUMS), "Ends")
    assert run.code == 0
    lines = run.out.splitlines()
    assert lines[0] == "Ends = [v[0], v[1], sum(v)]  (at n = 2)"
    assert lines[-3:] == [
        "  No change was found at n = 3.",
        "  It changes at n = 10:",
        "    strictly below All",
    ]
    (data,) = ieo("place", "spec.ieo", "Ends", "--json").json["oracles"]
    assert (data["equivalent"], data["sizes"]) == (["All"], {"n": 2})
    change = {"other": "All", "forward": "proved", "backward": "refuted", "relation": "below"}
    assert data["larger"][-1] == {"set": {"n": 10}, "changes": [change], "unsettled": []}


def test_a_size_that_was_set_gets_no_second_look():
    for placement in place(Prover(parse(SUMS, overrides={"n": 2}))).placements:
        assert (placement.sizes, placement.larger) == ({}, ())


@pytest.mark.parametrize("seed", range(3))
def test_a_placement_has_the_neighbours_of_the_whole_order(seed):
    generator = random.Random(seed)
    members = ["a", "b", "c", "f(a)", "f(b)", "f(f(a))", "g(a, b)", "g(f(a), c)"]
    text = "sort T secret a, b, c: T fn f(T) -> T fn g(T, T) -> T"
    for number in range(25):
        chosen = generator.sample(members, generator.randint(1, 4))
        text += f" oracle O{number} = [{', '.join(chosen)}]"
    prover = Prover(parse(text))
    sides = [Side(name, oracle.shape) for name, oracle in prover.spec.oracles.items()]
    order = order_of(prover, sides)
    assert not order.unknown
    for side in sides[:6]:
        (found,) = place(prover, [side]).placements
        first = order.equivalent(side.text)[0]
        above = {
            name for low, high in order.edges if low == first for name in order.equivalent(high)
        }
        below = {
            name for low, high in order.edges if high == first for name in order.equivalent(low)
        }
        assert (set(found.just_above), set(found.just_below)) == (above, below)
