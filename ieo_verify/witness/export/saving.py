"""A separation as a pytest file that needs only torch."""

from __future__ import annotations

import sys
import textwrap
import types
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from ...core.shapes import Like, Member, has_candidates, truths_of
from ...core.terms import Role, Symbol, Term
from ...core.tolerance import error_of
from ..separations.separation import Separation, members_to_try
from ..targets.probes import box
from ..tensors.columns import take
from ..tensors.compiler import compile_terms
from .spelling import Speller, Unsavable, support

_STORED_ENTRIES = 2**12  # of the inputs that the file holds
_DRAWN_ENTRIES = 2**20  # of the inputs that it draws

_TESTS = '''
def queries():
    """The query that separates, more stored ones, and random inputs from all over the domain."""
    yield QUERY
    yield STORED
{drawn}

@torch.no_grad()
def test_high_gives_the_same_answers():
    for query in queries():
        for ours, theirs, tried in zip(high(FIRST, query), high(SECOND, query), TRIED):
            assert alike(ours, theirs, SLACK, tried).all()


@torch.no_grad()
def test_low_tells_the_worlds_apart():
    [ours], [theirs] = low(FIRST, QUERY), low(SECOND, QUERY)
{different}
'''
_DRAWN = """\
    torch.manual_seed(0)
    for _ in range({batches}):
        drawn = {low} + {width} * torch.rand({shape})
        yield {{**QUERY, {name!r}: drawn.to({dtype})}}
"""
_UNEQUAL = "    assert not alike(ours, theirs, SLACK).any()"
_FAR_APART = "    assert (ours - theirs).abs().max() > {gap}"
_RULED_OUT = """\
    # Each set holds its own world's truth, and the first lacks that of the second.
    assert all(theirs.test(value).all() for value in truth(SECOND, QUERY))
    assert not all(ours.test(value, SLACK).all() for value in truth(SECOND, QUERY))"""


def source_of(separation: Separation, low: str, high: str) -> str:
    """The file's text, once its tests have passed here. Raises Unsavable."""
    spell = Speller(separation.first.target.x[:1])
    first, second, member = separation.first, separation.second, separation.member
    roots: dict[str, Sequence[Member | Term]] = {"high": separation.high, "low": [member]}
    if has_candidates(member):
        roots["truth"] = truths_of(member)
    secrets: dict[Symbol, None] = {}
    for name, each in roots.items():
        program = compile_terms(each, first.interpretation)
        spell.program(program, f"{name}_program")
        sources = {s: "query" if s.role is Role.QUERY else "world" for s in program.symbols}
        arguments = ", ".join(f"{source}[{symbol.name!r}]" for symbol, source in sources.items())
        spell.definitions.append(
            f"def {name}(world, query):\n    return {name}_program({arguments})"
        )
        secrets |= dict.fromkeys(s for s in program.symbols if s.role is not Role.QUERY)
    rows = range(max(2, _STORED_ENTRIES // first.target.x[0].numel()))
    values = {
        "FIRST": _by_name(first.columns(tuple(secrets))),
        "SECOND": _by_name(second.columns(tuple(secrets))),
        "QUERY": _by_name(separation.query),
        "STORED": _by_name({v: take(c, rows[: len(c)]) for v, c in separation.probes.items()}),
        "TRIED": [_tried(each, separation, spell) for each in separation.high],
        "SLACK": separation.slack,
    }
    constants = "\n".join(f"{name} = {spell(value)}" for name, value in values.items())
    drawn = _drawn(separation, spell)
    different = _RULED_OUT if has_candidates(member) else _UNEQUAL
    if error := error_of(member):
        different = _FAR_APART.format(gap=float(2 * error))
    tests = _TESTS.format(drawn=drawn, different=different).strip()
    body = "\n\n\n".join([*spell.definitions, constants, tests])
    imports, definitions = support(body)
    sections = [
        _heading(separation, low, high),
        "from __future__ import annotations\n\n" + "\n".join(imports),
        "# ---- Support. A value is a column: a tensor or a list, with one row for each query.",
        *definitions,
        *["# ---- Packed tensors\n\n" + "\n".join(spell.data)] * bool(spell.data),
        "# ---- The oracles, the two worlds and the tests",
        body,
    ]
    source = "\n\n\n".join(sections) + "\n"
    _run(source)
    return source


def _by_name(columns: Mapping[Symbol, Any]) -> dict[str, Any]:
    return {symbol.name: column for symbol, column in columns.items()}


def _tried(member: Member, separation: Separation, spell: Speller) -> list[Any]:
    """The values on which a `like` set is compared, but for those that cannot be saved."""
    kept = []
    is_like = isinstance(member, Like)
    for column in members_to_try(member, separation.first, separation.second) if is_like else ():
        try:
            spell(column)
        except Unsavable:
            continue
        kept.append(column)
    return kept


def _drawn(separation: Separation, spell: Speller) -> str:
    binding, x = separation.first, separation.first.target.x
    inputs = binding.roles.inputs_among(separation.query)
    if not inputs:
        return ""
    rows, (low, high) = min(100, max(1, _DRAWN_ENTRIES // 10 // x[0].numel())), box(binding)
    dtype = separation.query[inputs[0]][0].dtype
    shape = [rows, *x.shape[1:]]
    return _DRAWN.format(
        batches=10,
        low=spell(low),
        width=spell(high - low),
        shape=shape,
        name=inputs[0].name,
        dtype=dtype,
    )


def _heading(separation: Separation, low: str, high: str) -> str:
    """Comments, in which no name of a user's can become code."""
    paragraphs = [
        f"{high} does not give {low}: two real worlds that only {low} tells apart.",
        f"{separation.story} {high} agrees at every query: {separation.reason}. The tests below "
        "can only sample that.",
        "Written by `ieo witness`. Run it with pytest; it needs only torch.",
    ]
    printable = ("".join(c if c.isprintable() else " " for c in text) for text in paragraphs)
    comments = (
        textwrap.fill(t, 100, initial_indent="# ", subsequent_indent="# ") for t in printable
    )
    # Python looks for an encoding in the comments of the first two lines, so settle it first.
    return "# coding: utf-8\n" + "\n#\n".join(comments)


def _run(source: str) -> None:
    module = sys.modules["_ieo_saved"] = types.ModuleType("_ieo_saved")
    try:
        with torch.random.fork_rng(devices=[]):
            exec(compile(source, "<saved separation>", "exec", optimize=0), vars(module))
            module.test_high_gives_the_same_answers()
            module.test_low_tells_the_worlds_apart()
    except Exception as error:  # the copy of a user's network can fail in any way
        raise Unsavable(f"its stand-alone copy fails ({type(error).__name__}: {error})") from error
    finally:
        del sys.modules["_ieo_saved"]
