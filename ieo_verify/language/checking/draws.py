"""Typing `random`: a law, its parameters, and what they must satisfy."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from ...core.draws import behind, draws_in, law_of
from ...core.sorts import BOOL, INT, REAL, Basic, Sort, Vector, item_of, widens
from ...core.terms import Law, Op, Role, Symbol, Term, build, is_vector, literal, var
from ...core.traversal import symbols_of
from ..printing import number
from ..reading.syntax import Node, quoted
from ..suggestions import suggest
from .operators import a
from .terms import Need, Typer


class _Form(NamedTuple):
    example: str
    gives: Basic
    takes: tuple[Basic, ...]


_LAWS = {
    "bernoulli": _Form("bernoulli(0.1)", BOOL, (REAL,)),
    "uniform": _Form("uniform(0, classes - 1)", INT, (INT, INT)),
    "categorical": _Form("categorical(softmax(z))`, or `categorical(0.2, 0.8)", INT, (REAL,)),
    "normal": _Form("normal(mean, deviation)", REAL, (REAL, REAL)),
    "laplace": _Form("laplace(mean, scale)", REAL, (REAL, REAL)),
    "gumbel": _Form("gumbel(mean, scale)", REAL, (REAL, REAL)),
}
_ZERO, _ONE = literal(0), literal(1)


def draw(typer: Typer, node: Node) -> Symbol:
    name, *_, written, call = node.children
    sort, word = typer.sort(written), _law_name(typer, call)
    form = _LAWS[word]
    if item_of(sort) != form.gives:
        message = f"`{word}` gives {a(form.gives)}, but {quoted(name.word)} is {a(sort)}"
        fitting = [f"`{each}`" for each, other in _LAWS.items() if other.gives == item_of(sort)]
        others = f", or use {' or '.join(fitting)}" if fitting else ""
        raise typer.error(written, message, f"declare it as `{form.gives.name}`{others}")
    if word == "categorical":
        parameters: tuple[Term, ...] = (_weights(typer, call),)
    else:
        parameters = _parameters(typer, call, form, sort)
    keys = node.child("keys")
    law = Law(word, parameters, typer.keys(keys) if keys else None)
    if law.keys is not None:
        _check_fixed(typer, call, law)
    typer.formulas += parameters
    return Symbol(name.word, sort, Role.DRAW, law=law)


def _law_name(typer: Typer, call: Node) -> str:
    laws = f"the laws are {', '.join(_LAWS)}"
    if call.kind != "call":
        message = f"a law must follow `~`, as in `bernoulli(0.1)`; {typer.quote(call)} is none"
        raise typer.error(call, message, laws)
    name = call.children[0]
    if name.word not in _LAWS:
        hint = suggest(name.word, _LAWS) or laws
        raise typer.error(name, f"unknown law {quoted(name.word)}", hint)
    return name.word


def _parameters(typer: Typer, call: Node, form: _Form, sort: Sort) -> tuple[Term, ...]:
    name, *operands = call.children
    hint = f"write `{form.example}`"
    if len(operands) != len(form.takes):
        count = f"{len(form.takes)} parameter{'s' * (len(form.takes) > 1)}"
        raise typer.error(call, f"`{name.word}` takes {count}, not {len(operands)}", hint)
    terms = tuple(map(typer.term, operands))
    for operand, term, item in zip(operands, terms, form.takes, strict=True):
        each = sort.of(item) if isinstance(sort, Vector) else item
        if not (widens(term.sort, item) or widens(term.sort, each)):
            wanted = a(item) + (f" or {a(each)}" if each != item else "")
            message = f"this parameter is {wanted}, but {typer.quote(operand)} is {a(term.sort)}"
            raise typer.error(operand, message, hint)
    last, shown = terms[-1], typer.quote(operands[-1])
    if name.word == "bernoulli":
        formula = build(Op.AND, build(Op.LE, _ZERO, last), build(Op.LE, last, _ONE))
        fault, hint = f"the rate {shown} {{}} outside [0, 1]", "a rate of 10% is written `0.1`"
    elif name.word == "uniform":
        formula = build(Op.LE, *terms)
        fault, hint = (
            f"the range up to {shown} {{}} empty",
            "give the least value, then the greatest",
        )
    else:
        formula = build(Op.GT, last, _ZERO)
        fault, hint = f"the scale {shown} {{}} zero or negative", "for no noise, leave the draw out"
    typer.needs.append(Need(formula, operands[-1], fault, hint))
    return terms


def _weights(typer: Typer, call: Node) -> Term:
    operands = call.children[1:]
    terms = list(map(typer.term, operands))
    whole = len(terms) == 1 and is_vector(terms[0])
    numbers = all(term.sort in (INT, REAL) for term in terms)
    if not terms or not (item_of(terms[0].sort) != BOOL if whole else numbers):
        message = "`categorical` takes a vector of weights, or the weights one by one"
        raise typer.error(call, message, f"write `{_LAWS['categorical'].example}`")
    weights = terms[0] if whole else build(Op.VECTOR, *terms)
    for case in _cases(weights):
        _check_weights(typer, call, case)
    return weights


def _cases(weights: Term) -> list[Term]:
    """The rows of a table of constant weights, written with `else if`; else the term itself."""
    rows, rest = [], weights
    while rest.op is Op.IF and rest.args[0].sort == BOOL:
        _, row, rest = rest.args
        rows.append(row)
    table = all(row.op is Op.VECTOR and not row.free for row in (*rows, rest))
    return [*rows, rest] if table else [weights]


def _check_weights(typer: Typer, call: Node, weights: Term) -> None:
    if weights.op is Op.SOFTMAX:
        return
    hint = "for scores, write `categorical(softmax(z))`"
    listed = weights.args if weights.op is Op.VECTOR else (weights,)
    values = [value for each in listed if (value := typer.scope.constants.value(each)) is not None]
    for weight in listed if len(values) < len(listed) or min(values) < 0 else ():
        typer.needs.append(Need(build(Op.GE, weight, _ZERO), call, "a weight {} negative", hint))
    if len(values) < len(listed):
        formula = build(Op.EQ, build(Op.SUM, weights), _ONE)
        typer.needs.append(Need(formula, call, "the sum of the weights {} other than 1", hint))
    elif (total := Fraction(sum(values))) != 1:
        message = f"the weights add up to {number(total)}, not 1"
        raise typer.error(call, message, "divide each by their sum; a third is written `1/3`")


def _check_fixed(typer: Typer, call: Node, law: Law) -> None:
    """One draw serves all calls with one key, so they must agree on its law."""
    keys = set(law.keys or ())
    moving = [s for s in symbols_of(law.parameters, Role.QUERY, Role.CELL) if var(s) not in keys]
    for earlier in draws_in(law.parameters):
        own = law_of(earlier).keys
        moving += [earlier] * (own is None or not keys.issuperset(own))
    moving += symbols_of(behind(law.parameters), Role.CELL)
    if moving:
        name = quoted(moving[0].name)
        message = f"this draw is made once for each key, but its law also depends on {name}"
        fix = f"add {name} to the keys, or " * (moving[0].role is Role.QUERY)
        raise typer.error(call, message, f"{fix}drop the keys, to draw afresh on each call")
