"""Only the gate makes verdicts, and a broken search gets none past it."""

import ast
import sys
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pytest

import ieo_verify
from ieo_verify import Proved, Refuted, check, hasse, parse
from ieo_verify.core.evidence import Step, Witness
from ieo_verify.core.shapes import Ordered, members
from ieo_verify.core.terms import FALSE, TRUE, Op, literal
from ieo_verify.kernel.errors import Rejected
from ieo_verify.lemmas import analysis, normal
from ieo_verify.lemmas.facts import Fact, cited
from ieo_verify.order import discovery
from ieo_verify.order.budgets import Budgeted
from ieo_verify.prover import literal as rules
from ieo_verify.prover import prover
from ieo_verify.prover.counterexamples import families
from ieo_verify.prover.counterexamples import search as refuting
from ieo_verify.prover.reductions import assembly, reduction
from ieo_verify.prover.reductions import budgets as plans
from ieo_verify.prover.reductions import search as steps
from ieo_verify.smt import validity

PACKAGE = Path(ieo_verify.__file__).parent
WRONG = Path(__file__).parents[1] / "cases" / "wrong"
FIELDS = {"witness", "counterexample", "scope", "sides", "proofs"}


def test_no_other_code_makes_or_copies_a_verdict():
    makers = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            for base in node.bases if isinstance(node, ast.ClassDef) else ():
                assert ast.unparse(base) not in ("Proved", "Refuted"), path
            if isinstance(node, ast.Call):
                called = ast.unparse(node.func).rpartition(".")[2]
                copies = called == "replace" and FIELDS & {word.arg for word in node.keywords}
                # The leaves of a tree of rules have fields of the same names.
                if called in ("Proved", "Refuted") or (
                    copies and ast.unparse(node.args[0]) != "leaf"
                ):
                    makers.add(path.relative_to(PACKAGE).as_posix())
    assert makers == {"logic/certify.py"}


def test_every_verdict_of_every_command_comes_from_one_function(ieo, monkeypatch, tmp_path):
    callers = set()
    for kind in (Proved, Refuted):

        def noted(*arguments, made=kind.__init__, **named):
            callers.add(sys._getframe(1).f_code.co_qualname)
            made(*arguments, **named)

        monkeypatch.setattr(kind, "__init__", noted)
    ieo("check", Path(__file__).with_name("every_kind.ieo"), "--write-certificate", tmp_path / "c")
    ieo("recheck", tmp_path / "c")
    ieo("place", WRONG / "hasse_other_cluster.ieo")
    assert callers == {"Gate.certify"}


# A break takes the real function, and gives the one to stand in its place.


def after(change):
    return lambda real: lambda *args, **named: change(real(*args, **named))


def always(value):
    return lambda real: lambda *args, **named: value


def setting(**fields):
    return after(lambda found: found and replace(found, **fields))


@after
def swapped_names(plan):
    pairs = zip(plan.answers, reversed(plan.answers), strict=True)
    return replace(plan, answers=tuple(replace(one, symbol=two.symbol) for one, two in pairs))


@after
def asked_at_zero(plan):
    moved = (replace(a, query=tuple((s, literal(0)) for s, _ in a.query)) for a in plan.answers)
    return replace(plan, answers=tuple(moved))


@after
def routed_to_part_0(routed):
    return [replace(p, answers=tuple(replace(a, part=0) for a in p.answers)) for p in routed]


def low_as_it_is(real):
    def find(self, low, *args, **named):
        return steps.Reduction((), Step(low, low.terms), ())

    return find


def all_positive(real):
    return lambda self, op, args: TRUE if op is Op.GT else real(self, op, args)


def blind_to_high(real):
    return lambda self, low, high, effort: real(self, low, (), effort)


HEAD = "secret a, b: Real  secret n: Int  query x: Real  query k: Int  fn f(Real, Real) -> Real\n"
F = "[f(a, x), x]"
SHARED = f"{F} limit 2 <= {F} limit 1 & [f(a, x), b * x] limit 1"
FLOORED = "[a] <= [floor(a)]"
FALSE_FACT = Fact(FALSE, lambda: cited("exp of 0").lemma)
BREAKS = {
    "renaming loses the value": (
        assembly,
        "_renamed",
        setting(values=(literal(0),)),
        "[-a] <= [a]",
    ),
    "renaming swaps answers": (assembly, "plan_of", swapped_names, "[a - b] <= [a, b]"),
    "renaming drops what must fit": (
        assembly,
        "_renamed",
        setting(fits=TRUE),
        "[a] <= [a * a * a]",
    ),
    "a call has the wrong query": (assembly, "plan_of", asked_at_zero, f"{F} <= {F}"),
    "routing avoids the limits": (plans, "routings", routed_to_part_0, SHARED),
    "calls cost nothing": (plans, "cost", always(0), f"{F} limit 3 <= {F} limit 2"),
    "queries get no share": (plans, "_shared_out", after(lambda w: Witness(w.plans[1:])), SHARED),
    "a family is too small": (
        *(families, "Family", setting(count=2)),
        "[n == k, k] limit 3 <= [n == k, k] limit 2",
    ),
    "shrinking merges the worlds": (refuting, "minimised", setting(actual={}, other={}), FLOORED),
    "the refuter forgets High": (refuting.Refuter, "refute", blind_to_high, "[a] <= [a * a * a]"),
    "every obligation seems to hold": (validity.Validity, "holds", always(True), FLOORED),
    "entailment is not asked for": (
        *(reduction, "of_entailment", always(())),
        "[a + b] <= {v like a | v + b == a + b}",
    ),
    "a reduction reads the secret": (steps.StepSearch, "plain", low_as_it_is, "[a] <= [b]"),
    "all numbers seem equal": (normal.Normaliser, "_equal", always(TRUE), FLOORED),
    "all numbers seem positive": (
        *(normal.Normaliser, "_entrywise", all_positive),
        "[a] <= [if b > 0 then a else 0]",
    ),
    "a false fact is added": (analysis, "_growth", always([FALSE_FACT]), FLOORED),
    "one item stands for all": (
        *(rules, "children", after(lambda items: list(items)[:1])),
        "[a, b] <= [a] under literal",
    ),
}


@pytest.mark.parametrize("name", BREAKS)
def test_a_broken_search_gets_no_verdict_from_its_broken_evidence(name, monkeypatch):
    owner, attribute, broken, claim = BREAKS[name]
    spec = parse(f"{HEAD}claim {claim}")
    [right] = check(spec)[0].decisions
    refused, certify = [], prover.Prover.certify

    def watched(self, low, high, evidence, *reading, **named):
        verdict = certify(self, low, high, evidence, *reading, **named)
        refused.extend([evidence] * (verdict is None))
        return verdict

    monkeypatch.setattr(owner, attribute, broken(getattr(owner, attribute)))
    monkeypatch.setattr(prover.Prover, "certify", watched)
    try:
        [found] = check(spec)[0].decisions
        if right.verdict.verdict == "refuted" and not spec.claims[0].reading:
            # The refutation may have come before the fault had its turn.
            assert prover.Prover(spec).prove(*right.verdict.sides) is None
    except Rejected:  # an internal error
        return
    assert refused, "the fault did not reach the gate"
    # Another method, which is not broken, may still find the right verdict.
    assert found.verdict.verdict in ("unknown", right.verdict.verdict)
    assert all(each not in vars(found.verdict).values() for each in refused)


def test_a_verdict_on_another_pair_is_an_internal_error(ieo, monkeypatch):
    decide = prover.Prover.decide
    monkeypatch.setattr(
        prover.Prover, "decide", lambda self, a, b, *rest: decide(self, b, a, *rest)
    )
    monkeypatch.delenv("IEO_DEBUG")
    assert ieo("compare", "L", "S").code == ieo("check", WRONG / "cast_meaning.ieo").code == 70


def too_few_premises(real):
    def learn(self, member, verdict):
        if isinstance(verdict, Proved):
            fewer = Ordered(verdict.sides[1].items[1:])
            verdict = self.prover.certify(member, fewer, verdict.witness) or verdict
        self.closure.add(verdict)

    return learn


def each_alone(real):
    return lambda found, assumptions: [c for member in found for c in real([member], ())]


def one_question_for_all(real):
    asked = []

    def essence(self, low, high):
        asked.append(real(self, low, high))
        return asked[0]

    return essence


ORDER_BREAKS = {
    "a rule keeps too few premises": (discovery.Discovery, "_learn", too_few_premises),
    "no members bear on each other": (discovery, "clusters", each_alone),
    "one verdict serves every pair": (Budgeted, "_essence", one_question_for_all),
    "budgets are forgotten": (Budgeted, "_within", after(lambda shape: Ordered(members(shape)))),
    "the sides are swapped": (Budgeted, "_essence", after(lambda pair: pair[::-1])),
}
ORDERED = parse("""
sort Input  secret p, q: Bool  secret a, b: Real  query x: Input  fn f(Real, Input) -> Real
assume p == q
oracle P = [p]  oracle Q = [q]  oracle Sum = [a + b]  oracle Both = [a, b]  oracle A = [a]
oracle One = [f(a, x), x] limit 1  oracle Two = [f(a, x), x] limit 2
""")


@pytest.mark.parametrize("name", ORDER_BREAKS)
def test_a_broken_search_for_the_order_leaves_pairs_open_at_worst(name, monkeypatch):
    right = hasse(spec=ORDERED)
    owner, attribute, broken = ORDER_BREAKS[name]
    monkeypatch.setattr(owner, attribute, broken(getattr(owner, attribute)))
    found = hasse(spec=ORDERED)
    assert not right.unknown
    for pair in permutations(found.names, 2):
        assert found.below(*pair) in (None, right.below(*pair)), pair
