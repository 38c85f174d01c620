"""Proofs of obligations, right and forged."""

import pytest

from ieo_verify.core.evidence import Lemma
from ieo_verify.core.formulas import forall, negate
from ieo_verify.core.sorts import BOOL, INT
from ieo_verify.core.terms import FALSE, TRUE, Op, Role, Symbol, build, literal, make, subterms, var
from ieo_verify.kernel.errors import Rejected, Undecided
from ieo_verify.logic.lemmas import PLAIN, Checker, closed, script_of, steps
from ieo_verify.logic.obligations import Obligation
from tests.trust.notation import SPEC, symbol, term
from tests.trust.solving import is_unsat


def lemma(rule, *parts):
    given = tuple(part for part in parts if isinstance(part, Lemma))
    return Lemma(rule, given, tuple(term(part) for part in parts if not isinstance(part, Lemma)))


def premise(text):
    return lemma("premise", text)


def follows(proof):
    return Checker(is_unsat).conclusion(proof)


def test_a_proof_leads_from_the_premises_and_the_denial_to_false():
    wanted = Obligation("a test", (term("a > 1"),), term("a > 0"))
    clash = premise("a > 1"), premise(negate(wanted.goal))
    Checker(is_unsat).check(wanted, lemma("solve", *clash, "false"))
    for error, forged in [
        (Rejected, lemma("solve", premise("a < 0"), *clash, "false")),
        (Rejected, lemma("solve", premise("a > 0"), *clash, "false")),
        (Rejected, lemma("solve", *clash, "a > 0")),
        (Rejected, lemma("solve", lemma("premise", "a > 1", "false"), *clash, "false")),
        (Undecided, lemma("solve", clash[0], "false")),
    ]:
        with pytest.raises(error):
            Checker(is_unsat).check(wanted, forged)


def test_a_refuted_denial_is_no_premise_and_all_else_still_is():
    wanted = Obligation("a test", (term("a > 1"),), term("a > -1"))
    denial, positive = premise(negate(wanted.goal)), term("a > 0")
    doubt = premise(negate(positive))

    def ending(*given):
        return lemma("solve", *given, denial, "false")

    def shown(*given, formula=positive):
        return lemma("contradiction", lemma("solve", *given, "false"), formula)

    Checker(is_unsat).check(wanted, ending(shown(premise("a > 1"), doubt)))
    for forged in [
        ending(shown(premise("a > 2"), doubt)),
        ending(shown(premise("a > 1"), doubt), doubt),
        ending(shown(premise("a > 1"), doubt, formula="a > 5")),
        ending(lemma("contradiction", doubt, positive)),
        ending(lemma("contradiction", positive)),
        ending(lemma("contradiction", lemma("solve", premise("a > 1"), doubt, "false"))),
    ]:
        with pytest.raises(Rejected):
            Checker(is_unsat).check(wanted, forged)


GENERAL = lemma("solve", "w + 0 == w")


@pytest.mark.parametrize(
    ("proof", "formula"),
    [
        (lemma("rewrite", premise("f(f(a)) > a"), premise("a == b and f(b) == 1")), "f(1) > b"),
        (lemma("rewrite", premise("a > 0"), premise("true"), premise("a == n")), "n > 0"),
        (lemma("substitute", GENERAL, "w", "a"), "a + 0 == a"),
        (lemma("solve", premise("(z + 1)[n] > 1"), "z[n] > 0"), "z[n] > 0"),
        (lemma("solve inside", premise("forall v: Real. f(v) > v"), "f(w) >= w"), "f(w) >= w"),
        (
            lemma(
                "solve inside",
                lemma("exp is positive", "w"),
                build(Op.GE, build(Op.EXP, term("a")), literal(0)),
            ),
            build(Op.GE, build(Op.EXP, term("a")), literal(0)),
        ),
    ],
)
def test_what_each_rule_gives(proof, formula):
    assert follows(proof) is term(formula)


@pytest.mark.parametrize(
    "proof",
    [
        lemma("rewrite"),
        lemma("rewrite", premise("a > 0"), premise("a <= b")),
        lemma("rewrite", premise("n > 0"), premise("n == a")),
        lemma("rewrite", premise("z[0] > 0"), premise("z == a")),
        lemma("substitute", premise("a > 0"), "a", "b"),
        lemma("substitute", GENERAL, "w + 0", "b"),
        lemma("substitute", GENERAL, "w"),
        lemma("substitute", GENERAL, GENERAL, "w", "a"),
        lemma("substitute", lemma("solve", "w_int <= 0 or w_int >= 1"), "w_int", "0.5"),
        lemma("solve"),
        lemma("solve", "a"),
        lemma("solve", "true", "false"),
        lemma("linear sum", "z", "0", "1", build(Op.VECTOR, literal(1))),
        lemma("member", make(Op.CAST, (literal(7),), SPEC.sorts["Hue"])),
        lemma("flat", make(Op.VALUE, (), SPEC.sorts["Hue"], 7)),
        lemma("flat", literal(1, SPEC.sorts["Thing"])),
        lemma("flat", make(Op.CAST, (term("thing"),), INT)),
        lemma("flat", forall([symbol("a")], term("a > 0"))),
        lemma("substitute", GENERAL, "w_int", make(Op.NEG, (term("a"),), INT)),
        lemma("guess", "false"),
    ],
)
def test_a_rule_that_is_misapplied_is_rejected(proof):
    with pytest.raises(Rejected):
        follows(proof)


@pytest.mark.parametrize(
    "proof",
    [
        lemma("solve", premise("a > 0"), "a > 0 and b > 0"),
        lemma("solve", premise("forall v: Real. f(v) > 0"), "f(a) > 0"),
        lemma("solve inside", "w > 0"),
        # A premise's free variable is one value, and no lemma's variable.
        lemma("solve", premise("w > 0"), "w > 0"),
        lemma("solve inside", premise("w > 0"), "false"),
    ],
)
def test_what_does_not_follow_is_not_confirmed(proof):
    with pytest.raises(Undecided):
        follows(proof)


def test_only_what_is_stated_outright_needs_no_reasoning():
    one, two, both = map(term, ("a > 0", "b > 0", "b > 0 and a > 0"))
    assert script_of([one, two], both) == script_of([both], one) == script_of([], TRUE) == PLAIN
    assert script_of([one, FALSE], two) == PLAIN != script_of([one], both)
    assert is_unsat(PLAIN)


def test_each_lemma_comes_once_and_after_those_it_is_given():
    first, second = premise("a > 0"), premise("b > 0")
    middle = lemma("solve", first, second, "true")
    last = lemma("solve", middle, first, "true")
    assert list(steps(last)) == [first, second, middle, last]


def test_a_lemma_is_put_to_the_solver_once():
    asked = []
    checker = Checker(lambda script: asked.append(script) or True)
    assert checker.conclusion(GENERAL) is checker.conclusion(GENERAL) and len(asked) == 1


def test_binders_have_one_form_and_none_hides_another():
    hiding = "forall v: Real. f(v) > 0 or (forall v: Real. v > a) or (forall r: Real. forall v: Real. r > v)"
    form = closed(term(hiding))
    assert form is closed(term(hiding.replace("v", "q"))) is closed(form)
    binders = [t for t in subterms(form) if t.op is Op.FORALL]
    assert sorted(t.ref.copy for t in binders) == [1, 1, 2, 3]


def test_renaming_a_binder_captures_no_variable():
    inner, outer = (Symbol("for all", BOOL, Role.BOUND, copy) for copy in (5, 1))
    formula = closed(forall([outer, inner], build(Op.EQ, var(inner), var(outer))))
    assert len(set(formula.args[0].args[0].args)) == 2
