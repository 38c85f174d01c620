"""Verdicts on random specs over the reals, against an evaluator of their own."""

import re
from collections import Counter
from random import Random

from hypothesis import settings

from ieo_verify import InputError, Proved, Refuted, parse
from ieo_verify.core.worlds import value_in
from ieo_verify.prover import Prover
from tests.trust.real_specs import agree, mp, real_spec, separated


def number(value):
    if isinstance(value, tuple):
        return tuple(map(number, value))
    exact = re.sub(r"\d+", r"mpf(\g<0>)", str(value))
    return eval(exact, {"mpf": mp.mpf, "log": mp.log, "exp": mp.exp})


def loads(text, sizes):
    try:
        return parse(text, overrides=sizes)
    except InputError:
        return None


def check_verdicts(seed, tally):
    random = Random(seed)
    made = real_spec(random)
    spec = parse(made.text)
    try:
        prover = Prover(spec, timeout=0.5)
    except InputError:  # a divisor or a logarithm was not shown to be in order in that time
        return
    for claim, stated in zip(made.claims, spec.claims, strict=True):
        verdict = prover.decide(stated.left.shape, stated.right.shape)
        place = f"seed {seed}, line {stated.span.line}:\n{made.text}"
        tally[verdict.verdict] += 1
        if isinstance(verdict, Refuted):
            one, two = (
                made.sizes | {name: number(value_in(world, s)) for name, s in spec.symbols.items()}
                for world in (verdict.counterexample.actual, verdict.counterexample.other)
            )
            assert made.admits(one) and made.admits(two), place
            assert agree(claim[1], one, two) and not agree(claim[0], one, two), place
        elif isinstance(verdict, Proved):
            general = verdict.scope.every_size
            tally["every size"] += bool(general)
            others = ({**made.sizes, name: size} for name in general for size in range(1, 6))
            for sizes in (made.sizes, *others):
                if loads(made.text, sizes):
                    assert not separated(claim, made.worlds(random, sizes, 40)), (sizes, place)


def test_no_verdict_contradicts_the_evaluator():
    tally, count = Counter(), settings.default.max_examples // 2
    for seed in range(count):
        check_verdicts(seed, tally)
    print(dict(tally))
    assert min(tally["proved"], tally["refuted"], 3 * tally["every size"]) > count / 3, tally
