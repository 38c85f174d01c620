"""A witness as a short derivation that names the rules of Definition 8."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...core.evidence import Answer, Halving, Loop, Plan, Query, Step, Witness, calls_for
from ...core.shapes import Element, Like, Member, has_candidates, parts
from ...core.sorts import BOOL
from ...core.spec import Side, Spec
from ...core.terms import TRUE, Op, Role, Term, is_vector, var
from ...core.tolerance import error_of
from ...core.traversal import symbols_of
from ...language import show, show_shape
from ..layout import columns, counted, indent
from ..numbers import number_text

_ANSWERS = 12  # a plan with more is shown by its ends


def derivation(
    spec: Spec, low: Side, high: Side, witness: Witness, *, whole: bool = False
) -> list[str]:
    """What the reduction asks, and how it works out each member of Low."""
    if not any(plan.steps for plan in witness.plans):
        return [f"{low.text} reveals nothing secret, so a reduction needs no call."]
    lines = [f"A reduction with {counted(witness.calls, 'call')} to {high.text} for each answer:"]
    budgeted = any(part.budget is not None for s in (low, high) for part in parts(s.shape))
    for earlier, plan in zip((None, *witness.plans), witness.plans, strict=False):
        if plan.steps:
            shared = bool(earlier and earlier.inquiry == plan.inquiry and plan.calls)
            shared = shared and all(call.once for call in plan.calls)
            if budgeted:
                lines += indent([_cost(plan, high, shared)])
            lines += indent(plan_lines(spec, plan, whole=whole, asking=not shared), 1 + budgeted)
    steps = [step for plan in witness.plans for step in plan.steps]
    if not isinstance(low.shape, Member):
        rule = "2b" if isinstance(high.shape, Member) else "2c"
        lines += indent([f"So every member is accounted for (rule {rule})."])
    elif not isinstance(high.shape, Member):
        lines += indent(["The members of the higher side suffice (rule 2a)."])
    if any(has_candidates(step.member) for step in steps):
        lines.append("A set of candidates is answered with a subset of it that holds the truth.")
    if any(step.solves for step in steps):
        lines.append("Solving takes polynomial time only for a fixed size of the problem.")
    return lines


def plan_lines(spec: Spec, plan: Plan, *, whole: bool, asking: bool = True) -> list[str]:
    rows = [*_asking(spec, plan.answers, whole)] if asking else []
    rows += [row for loop in plan.loops for row in _loop_rows(spec, loop, whole) if asking]
    return columns([*rows, *(row for step in plan.steps for row in _step_rows(spec, plan, step))])


def _cost(plan: Plan, high: Side, shared: bool) -> str:
    """The arithmetic of budgets: c₀ calls once, and c for each of Low's answers."""
    budgets = [part.budget for part in parts(high.shape)]
    share = "any number of answers" if plan.share is None else counted(plan.share, "answer")
    if shared:
        return f"For {share}: the same calls serve, and are not made again."
    charges = []
    for part in dict.fromkeys(call.part for call in plan.calls):
        once = sum(call.times for call in plan.calls if call.part == part and call.once)
        each = sum(call.times for call in plan.calls if call.part == part and not call.once)
        costs = [f"{counted(once, 'call')} once"] * bool(once)
        costs += [f"{counted(each, 'call')} each"] * bool(each)
        budget = "with no limit" if budgets[part] is None else f"from a budget of {budgets[part]}"
        charges.append(f"{' and '.join(costs)}, {budget}")
    return f"For {share}: {'; '.join(charges) or 'nothing is charged to a budget'}."


def _loop_rows(spec: Spec, loop: Loop, whole: bool) -> Iterator[tuple[str, str]]:
    """Its heading, one round under that, and what it gives."""
    rows = [*_asking(spec, loop.answers, whole)]
    if isinstance(loop, Halving):
        ends = f"{number_text(loop.least)} to {number_text(loop.most)}"
        holding = f"the interval from {ends}, which holds {show(loop.meaning, spec)}"
        yield ("halve", f"{counted(loop.rounds, 'time')} {holding}:")
        rows.insert(0, ("let", f"{loop.pivot.name} = its middle"))
        rows.append(("keep", f"the lower half if {show(loop.below, spec)}, and else the upper"))
    else:
        index = loop.index.name
        yield ("for", f"{index} from {loop.indices.start} to {loop.over.length - 1}:")
        rows += [row for halving in loop.halvings for row in _loop_rows(spec, halving, whole)]
        for result in loop.results:
            place = f":, {index}" if is_vector(result.value) else index
            rows.append(("set", f"{result.symbol.name}[{place}] = {show(result.value, spec)}"))
    yield from ((f"  {verb}", text) for verb, text in rows)
    for found in loop.results:
        sign, off = ("≈", f", within {number_text(found.error)}") if found.error else ("=", "")
        yield ("then", f"{found.symbol.name} {sign} {show(found.meaning, spec)}{off}")


def _asking(spec: Spec, answers: Sequence[Answer], whole: bool) -> Iterator[tuple[str, str]]:
    hidden = range(0) if whole or len(answers) <= _ANSWERS else range(4, len(answers) - 2)
    opening = {call.answers[0].symbol for call in calls_for(answers)}
    for position, answer in enumerate(answers):
        if position not in hidden:
            got = f"{show(var(answer.symbol), spec)} = {_answered(spec, answer)}"
            verb = "ask" if answer.symbol in opening else "and get" if answer.query else "read"
            yield (verb, got + _at(spec, answer.query))
        elif position == hidden.start:
            yield ("", f"… and {len(hidden)} more")


def _answered(spec: Spec, answer: Answer) -> str:
    member = answer.member
    if answer.exposed is not None and isinstance(member, Like):
        return f"{show(member.exposed[answer.exposed], spec)}, from {show_shape(member, spec)}"
    return show_shape(member, spec)


def _at(spec: Spec, query: Query) -> str:
    moved = [f"{s.name} := {show(term, spec)}" for s, term in query if term is not var(s)]
    return f"  at {', '.join(moved)}" if moved else ""


def _step_rows(spec: Spec, plan: Plan, step: Step) -> Iterator[tuple[str, str]]:
    """Each line of a step, beside the rule that allows it."""
    for unknown in step.unknowns:
        name = show(var(unknown.symbol), spec)
        if unknown.among is not None:
            yield ("take", f"{name} from the members of {show(var(unknown.among), spec)}")
        else:
            yield ("solve", f"for {name}, standing for {show(unknown.meaning, spec)}")
    if step.fits is not TRUE:
        yield ("", f"such that {show(step.fits, spec)}")
    member, values = show_shape(step.member, spec), _listed(spec, step.values)
    if isinstance(step.member, Element):
        loose = step.member.term.op is Op.IF or step.member.sort == BOOL
        named = f"({member})" if loose and " " in member else member
        if step.middle:
            values = f"the middle of the range of {values} over all solutions"
        yield ("rule 1c", f"{named} {'≈' if error_of(step.member) else '='} {values}")
    elif not has_candidates(step.member):
        yield ("rule 1c", f"{member} = {{{values}}}")
    elif step.test is not None:
        variable, test = step.test
        sets = {
            a.symbol
            for a in plan.answers
            if not isinstance(a.member, Element) and a.exposed is None
        }
        rule = "rule 1a" if sets & test.free else "rule 1c"
        yield (rule, f"{member} contains {{{show(var(variable), spec)} | {show(test, spec)}}}")
    else:
        over = f" for each {'solution' if step.solves else 'choice'}" if step.unknowns else ""
        yield ("rule 1a" if step.unknowns else "rule 1b", f"{member} contains {{{values}}}{over}")
    if isinstance(step.member, Like):
        for exposed, term in zip(step.member.exposed, step.exposed, strict=False):
            if term is not None:
                yield ("rule 1c", f"{show(exposed, spec)} = {show(term, spec)}")
    for symbol in symbols_of(step.terms, Role.ARBITRARY):
        if symbol.name.partition("#")[0] not in spec.symbols:  # a query or a draw is told
            yield ("", f"where {show(var(symbol), spec)} is any {symbol.sort.name}")


def _listed(spec: Spec, terms: tuple[Term, ...]) -> str:
    return ", ".join(show(term, spec) for term in terms)
