"""Typing the expressions that stand for what an oracle answers."""

from __future__ import annotations

from functools import reduce

from ...core.draws import has_cells
from ...core.shapes import Both, Element, Like, Limit, Listed, Member, Ordered, Shape, fold
from ...core.sorts import Sort, join
from ...core.spec import Oracle, Side
from ...core.terms import Role, Symbol, Term
from ..reading.syntax import Node
from .operators import a, have_one_shape
from .scope import check_unreserved
from .terms import Typer

_SHAPES = ("ordered", "listed", "like", "both", "limit")
_LOOSE = ("comparison", "not", "and", "or", "implies", "if", "forall")


def side(typer: Typer, node: Node) -> Side:
    text = typer.statement.spell(node)
    return Side(f"({text})" if node.kind in _LOOSE else text, shape(typer, node))


def shape(typer: Typer, node: Node) -> Shape:
    match node.kind:
        case "both":
            return reduce(Both, [shape(typer, child) for child in node.children])
        case "limit":
            operand, count = node.children
            inner = shape(typer, operand)
            if _has_limit(inner, typer.scope.limited):
                hint = "give each oracle one `limit`, and join them with `&`"
                raise typer.error(operand, f"{typer.quote(operand)} already has a `limit`", hint)
            _check_one_machine(typer, operand, inner, "under one `limit`")
            return Limit(inner, typer.count(count, "a limit", 0), typer.constants_in(count))
        case "ordered":
            items = tuple([shape(typer, child) for child in node.children])
            for child, item in zip(node.children, items, strict=True):
                if _has_limit(item, typer.scope.limited):
                    message = f"{typer.quote(child)} has a `limit`, so it cannot stand in a shape"
                    raise typer.error(child, message, "write `[...] limit 10`, or join with `&`")
                _check_one_machine(typer, child, item, "inside `[ ]`")
            return Ordered(items)
        case "name" if isinstance(oracle := typer.meaning(node), Oracle):
            return oracle.shape
    found = _member(typer, node)
    if not isinstance(found, Element):
        typer.refuse_chance(node, found.terms, "an unordered set")
    typer.members.setdefault(found, node)
    return found


def _check_one_machine(typer: Typer, node: Node, inner: Shape, where: str) -> None:
    if isinstance(inner, Both) and has_cells(inner):
        message = f"each side of `&` has cells of its own, so they cannot stand {where}"
        raise typer.error(node, message, "for one set of cells write `[a, b]`, or move `&` outside")


def _member(typer: Typer, node: Node) -> Member:
    if node.kind == "listed":
        return _listed(typer, node)
    if node.kind != "like":
        return Element(typer.term(node))
    name, subject_node, condition = node.children
    check_unreserved(typer.statement, name)
    subject = typer.term(subject_node)
    variable = Symbol(name.word, subject.sort, Role.BOUND)
    with typer.binding([variable]):
        return Like(variable, subject, typer.formula(condition, "the condition of a `like` set"))


def _listed(typer: Typer, node: Node) -> Listed:
    if not node.children:
        hint = "for the oracle that says nothing, write `[]`"
        raise typer.error(node, "an unordered set needs a member", hint)
    truths: list[Term] = []
    decoys: list[Symbol] = []
    sort: Sort | None = None
    for child in node.children:
        meaning = typer.meaning(child) if child.kind == "name" else None
        if child.kind in _SHAPES or isinstance(meaning, Oracle):
            message = (
                f"an unordered set holds terms and decoys, but {typer.quote(child)} is a shape"
            )
            raise typer.error(child, message, "shapes nest only in ordered sets, `[ ]`")
        if isinstance(meaning, Symbol) and meaning.role in (Role.DECOY, Role.DECOYS):
            decoys.append(meaning)
            own = meaning.sort
        else:
            truths.append(typer.term(child))
            own = truths[-1].sort
        if sort and not (join(sort, own) and have_one_shape(sort, own)):
            message = f"a set's members have one sort, but {typer.quote(child)} is {a(own)}"
            raise typer.error(child, message, f"the member before it is {a(sort)}")
        sort = join(sort or own, own)
    return Listed(tuple(truths), tuple(decoys))


def _has_limit(root: Shape, known: dict[Shape, bool]) -> bool:
    return fold(root, lambda shape, inside: isinstance(shape, Limit) or any(inside), known)
