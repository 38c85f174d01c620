"""Typing claims and diagrams."""

from __future__ import annotations

from fractions import Fraction

from ...core.draws import is_plain
from ...core.shapes import Member, Ordered, Shape, members, terms_of
from ...core.sorts import join
from ...core.spec import Claim, Diagram, Reading, Relation, Side
from ...core.tolerance import Tolerance
from .. import limits
from ..printing import show_shape
from ..reading.syntax import Node, quoted
from ..suggestions import suggest
from .operators import a
from .shapes import shape, side
from .terms import Typer

_UPWARD = (Relation.BELOW, Relation.STRICTLY_BELOW)
_DOWNWARD = (Relation.ABOVE, Relation.STRICTLY_ABOVE)


def claim(typer: Typer, node: Node) -> Claim:
    low, sign, high, *_ = [child for child in node.children if child.kind != "string"]
    left, relation, right = side(typer, low), Relation(sign.word), side(typer, high)
    by = node.child("by")
    if by and relation not in _UPWARD:
        hint = "put the lower side first" if relation in _DOWNWARD else "write a claim with `<=`"
        raise typer.error(by.tokens[0], f"`by` goes with `<=` and `<`, not `{relation}`", hint)
    plain = is_plain(left.shape, right.shape) and not node.child("erring")
    if by and not plain:
        message = "`by` cannot describe a simulator with coins, memory or errors"
        raise typer.error(by.tokens[0], message, "drop it: the search finds the simulator")
    restated = _restated(typer, by.children[0], left) if by else None
    if by and restated:
        typer.refuse_chance(by, terms_of(*restated), "`by`")
    reading, span = _reading(typer, node, plain), typer.statement.span(node)
    return Claim(_name(node), left, relation, right, reading, restated, span, _within(typer, node))


def diagram(typer: Typer, node: Node) -> Diagram:
    positions: dict[Side, int] = {}
    edges: dict[tuple[int, int], None] = {}
    for path in (child.children for child in node.children if child.kind == "path"):
        stops = [positions.setdefault(side(typer, each), len(positions)) for each in path[::2]]
        for left, sign, right in zip(stops, path[1::2], stops[1:], strict=False):
            relation = Relation(sign.word)
            if relation in (Relation.NOT_BELOW, Relation.INCOMPARABLE):
                hint = "nodes with no path between them are incomparable: list them with commas"
                raise typer.error(sign, f"a diagram has no `{relation}` edges", hint)
            if relation not in _DOWNWARD:
                edges[left, right] = None
            if relation not in _UPWARD:
                edges[right, left] = None
    if len(positions) > limits.DIAGRAM_NODES:
        message = f"this diagram has more than the limit of {limits.DIAGRAM_NODES} nodes"
        raise typer.error(node, message, "every pair of nodes is decided: split the diagram")
    span = typer.statement.span(node)
    reading = _reading(typer, node, is_plain(*(each.shape for each in positions)))
    return Diagram(_name(node), tuple(positions), tuple(edges), reading, span)


def _name(node: Node) -> str | None:
    string = node.child("string")
    if string is None:
        return None
    # A name is shown on one line of a terminal, which control characters could take over.
    printable = "".join(c if c.isprintable() else " " for c in string.word[1:-1])
    return " ".join(printable.split()) or None


def _reading(typer: Typer, node: Node, plain: bool) -> Reading | None:
    under = node.child("under")
    if under is None:
        return None
    name = under.children[0]
    if name.word not in list(Reading):
        hint = suggest(name.word, Reading) or "write `under literal` or `under knowledge`"
        raise typer.error(name, f"unknown reading {quoted(name.word)}", hint)
    if name.word == Reading.LITERAL and not plain:
        message = "the literal reading has no rules for draws, cells or `with error`"
        raise typer.error(name, message, "drop `under literal`")
    return Reading(name.word)


def _within(typer: Typer, node: Node) -> Tolerance | None:
    within = node.child("within") or node.child("erring")
    if within is None:
        return None
    [amount], chance = within.children, within.kind == "erring"
    words = "with error" if chance else "within"
    error = Fraction(typer.constant(amount, f"what follows `{words}`"))
    if chance and not 0 <= error <= 1:
        message = f"a chance of error is from 0 to 1; {typer.quote(amount)} is not"
        raise typer.error(amount, message, "for 1 time in 100, write `with error 0.01`")
    if error < 0:
        hint = "write how far each real entry may be off, as in `within 0.001`"
        raise typer.error(amount, f"an error is 0 or more; {typer.quote(amount)} is not", hint)
    return Tolerance(error, typer.statement.spell(amount), typer.constants_in(amount), chance)


def _restated(typer: Typer, node: Node, low: Side) -> tuple[Shape, ...]:
    typer.in_witness = True
    given = shape(typer, node)
    assert isinstance(given, Ordered)
    wanted = [each for each in members(low.shape) if any(term.secret for term in each.terms)]
    if len(given.items) != len(wanted):
        listed = ", ".join(quoted(show_shape(each)) for each in wanted[:8]) or "there are none"
        message = (
            f"`by` needs one entry for each secret-dependent member of {quoted(low.text)}: "
            f"{len(wanted)}, not {len(given.items)}"
        )
        raise typer.error(node, message, f"restate these, in order: {listed}")
    for child, entry, member in zip(node.children, given.items, wanted, strict=True):
        hint = f"it restates {quoted(show_shape(member))}"
        if not isinstance(entry, Member):
            message = f"an entry of `by` is a term or an unordered set; {typer.quote(child)} is not"
            raise typer.error(child, message, hint)
        if join(entry.sort, member.sort) is None:
            message = (
                f"this entry must be {a(member.sort)}, but {typer.quote(child)} is {a(entry.sort)}"
            )
            raise typer.error(child, message, hint)
    return given.items
