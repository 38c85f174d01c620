from dataclasses import replace

from ieo_verify import compare
from ieo_verify.core.terms import Role, Symbol
from ieo_verify.language import load
from ieo_verify.prover.counterexamples.padding import padded


def test_a_symbol_that_the_spec_does_not_declare_is_left_behind():
    found, spec = compare("S", "L").forward.counterexample, load(None, {"classes": 4})
    stray = Symbol("any(Input)", spec.sorts["Input"], Role.ARBITRARY)
    longer = next(padded(replace(found, query={**found.query, stray: 0}), found.member, spec))
    assert longer.query == found.query
