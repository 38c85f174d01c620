"""`ieo report`, and the verdicts that it writes."""

import json
import random
import re
from itertools import permutations

import pytest

from ieo_verify.core.evidence import Refuted
from ieo_verify.kernel.replay import replay
from ieo_verify.language import load, parse, parse_side
from ieo_verify.page.pairs import evidence
from ieo_verify.page.sections import adds_nothing_to, oracles_of, own_file, universe
from ieo_verify.prover import Prover


def test_the_pages_verdicts_are_the_provers(report):
    text = re.search(r'id="data">(.*?)</script>', report.read_text(encoding="utf-8"), re.DOTALL)
    bundled = json.loads(text[1])["universes"][0]
    spec = load(None)
    prover = Prover(spec)
    shapes = [parse_side(spec, oracle["name"])[0].shape for oracle in bundled["oracles"]]
    pairs = [(i, j) for i in range(len(shapes)) for j in range(len(shapes))]
    for letter in "pr":
        found = [(i, j) for i, j in pairs if bundled["verdicts"][i][j] == letter]
        sample = random.Random(0).sample(found, 15)
        verdicts = [prover.decide(shapes[i], shapes[j]).verdict[0] for i, j in sample]
        # The page may know more than one question does: it also chains proofs.
        assert set(verdicts) - {"u"} == {letter}


def test_the_page_is_small(report):
    assert report.stat().st_size < 1_500_000


def test_shared_counterexamples_replay_for_each_pair_that_they_are_shown_for():
    spec = parse("import paper")
    texts = [*spec.oracles, "S & A", "L & SPA & D", "S limit 2", "L limit 3 & T_loss & PA"]
    sides = [parse_side(spec, text)[0] for text in texts]
    found = evidence(universe("", Prover(spec), sides, permutations(texts, 2), None), None)
    shown = [d for each in found.values() for d in each if isinstance(d.verdict, Refuted)]
    for decision in shown:
        low, high = decision.demand.low.shape, decision.demand.high.shape
        replay(spec, low, high, decision.verdict.counterexample)  # raises if it is no refutation
    distinct = {id(decision.verdict.counterexample.structure) for decision in shown}
    assert len(shown) > 300 > 10 * len(distinct)


@pytest.mark.parametrize(
    ("text", "shares"),
    [
        ("import catalog\nsecret mine: Int\noracle Mine = [mine]", True),
        ("import catalog\nassume max(logits) > 0", False),
        ("import paper", False),
    ],
)
def test_a_file_speaks_for_the_catalog_only_if_it_changes_nothing_there(text, shares):
    assert adds_nothing_to(load(None), parse(text)) == shares


def test_a_file_that_shares_the_prover_is_placed_as_it_would_be_alone():
    spec = parse("import paper\noracle Own = [max(forward(theta, x)), x] & SPA")
    prover, sides = Prover(spec), oracles_of(parse("import paper"))
    home = universe("", prover, sides, [], None)
    taught, alone = (own_file("", each, home, None) for each in (prover, Prover(spec)))
    assert taught.neighbours == alone.neighbours != []
    for pair in alone.universe.asked:
        assert taught.universe.order.below(*pair) == alone.universe.order.below(*pair)


def test_only_pairs_of_bundled_oracles_are_left_to_the_bundled_libraries(tmp_path):
    (tmp_path / "lib.ieo").write_text("import paper\noracle Lent = [max(forward(theta, x)), x]")
    (tmp_path / "own.ieo").write_text('import "lib.ieo"\noracle Own = D & E')
    paper = parse("import paper")
    home = universe("", Prover(paper), oracles_of(paper), [], None)
    found = own_file("", Prover(load(tmp_path / "own.ieo")), home, None).universe
    assert all(pair in found.asked for pair in [("Lent", "S"), ("S", "Own"), ("D", "E")])
    assert found.order.below("Lent", "S") and ("L", "S") not in found.asked


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("absent.ieo",), "absent.ieo"),
        (("bad.ieo",), "bad.ieo:1:"),
        (("good.ieo", "-o", "good.ieo"), "also an input"),
        (("-o", "good.ieo"), "end the name in .html"),
        (("-o", "nowhere/page.html"), "no folder nowhere"),
        (("-o", "."), "is a folder"),
        (("--set", "clases=4"), "clases"),
    ],
)
def test_bad_input_writes_nothing(ieo, tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.ieo").write_text("oracle O = [nothing]")
    (tmp_path / "good.ieo").write_text("import paper")
    run = ieo("report", *arguments)
    assert (run.code, said in run.err) == (2, True), run.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.ieo", "good.ieo"]
    assert (tmp_path / "good.ieo").read_text() == "import paper"
