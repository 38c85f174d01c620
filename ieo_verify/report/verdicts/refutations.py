"""Counterexamples as text: the two worlds side by side, High's answers, then Low's."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from ...core.evidence import Counterexample, Family
from ...core.shapes import Member, available, has_candidates, parts, queries_of, truths_of
from ...core.sorts import BOOL, Uninterpreted, Vector
from ...core.spec import Side, Spec
from ...core.terms import Function, Op, Symbol, Term, var
from ...core.tolerance import error_of
from ...core.traversal import substitute
from ...core.worlds import Structure, Table, Value, default, parameters_of, value_in
from ...kernel.evaluate import size_of
from ...language import show
from ..layout import WIDTH, columns, counted, indent, wrap
from ..numbers import number_text
from .contrasts import Contrast, Row, contrast, first_variant
from .values import value_text

_ROWS = 12  # of one section or one function's table

Section = tuple[str, Sequence[Sequence[str]]]


def worlds_lines(spec: Spec, low: Side, high: Side, evidence: Counterexample) -> list[str]:
    sections, after = worlds_parts(spec, low, high, evidence)
    return _side_by_side(("world 1", "world 2"), sections) + after


def worlds_parts(
    spec: Spec, low: Side, high: Side, evidence: Counterexample
) -> tuple[list[Section], list[str]]:
    """Headings, each over rows of a name and its two values; and the lines under that table."""
    shown = contrast(spec, low.shape, available(high.shape), evidence)
    if not shown.high:
        alike = f"{high.text} reveals nothing secret."
    elif shown.every_query:
        alike = f"{high.text} gives identical answers to every query:"
    else:
        example = {s: shown.query[s] for s in queries_of(*available(high.shape))}
        alike = f"{high.text} gives identical answers to every query, for example{_at(example)}:"
    sections: list[Section] = [
        ("Two worlds:", _worlds(shown)),
        (alike, _cells(shown.high, shown.query)),
        (f"{low.text} tells them apart{_at(shown.low[0].query)}:", _cells(shown.low, shown.query)),
    ]
    lines = []
    if has_candidates(evidence.member):
        truth, *more = truths_of(evidence.member)
        if more:
            lines = ["No choice of decoys gives world 1's set in world 2."]
        else:
            lines = wrap(f"World 2's value of {show(truth, spec)} is not in world 1's set.")
        lines = indent(lines)
    elif error := error_of(evidence.member):
        gap, each = number_text(2 * error), number_text(error)
        lines = indent(
            wrap(f"They differ by more than {gap}, so nothing is within {each} of both.")
        )
    return sections, lines + _shared(shown, "In both worlds:")


def leaf_lines(spec: Spec, low: Member, high: Member, evidence: Counterexample) -> list[str]:
    """Why a base rule of Definition 8 fails."""
    shown = contrast(spec, low, [high], evidence, one_query=True)
    rows = [*shown.secrets, *shown.applications, *shown.high, *shown.low]
    cells = list({row[0]: row for row in _cells(rows, shown.query, elide=False)}.values())
    if evidence.outsider is None:
        heading = f"One higher value goes with two lower ones{_at(shown.query)}:"
        lines = _side_by_side(("world 1", "world 2"), [(heading, cells)])
    else:
        outsider = value_text(evidence.outsider, high.sort)
        heading = f"{outsider} is not in the lower set, in this world{_at(shown.query)}:"
        lines = [heading, *indent(columns([row[:2] for row in cells]))]
    return lines + _shared(shown, "Where:")


def family_lines(spec: Spec, low: Side, high: Side, family: Family) -> list[str]:
    budget = sum(parts(high.shape)[part].budget or 0 for part in family.touched)
    where = ", ".join(f"{s.name} = {show(family.query[s], spec)}" for s in family.key)
    changes = ", ".join(f"{s.name} = {show(term, spec)}" for s, term in family.variant.items())
    sentences = [
        f"Variant i has {changes}.",
        f"It changes what {high.text} answers only at {where or 'its own query'}.",
        f"{counted(budget, 'query', 'queries')} cannot try every variant; {low.text} has enough.",
    ]
    lines = [f"A base world and {counted(family.count, 'variant')}, i = 0 to {family.count - 1}:"]
    lines += indent(line for sentence in sentences for line in wrap(sentence))
    shown = contrast(spec, low.shape, available(high.shape), first_variant(low.shape, family))
    sections = [
        ("For i = 0:", _worlds(shown)),
        (f"{low.text} tells them apart{_at(shown.low[0].query)}:", _cells(shown.low, shown.query)),
    ]
    return lines + _side_by_side(("base", "variant 0"), sections) + _shared(shown, "In all worlds:")


def _worlds(shown: Contrast) -> list[list[str]]:
    return _cells(shown.secrets, {}) + _cells(shown.applications, shown.query)


def _cells(
    rows: Sequence[Row], query: Mapping[Symbol, Value], elide: bool = True
) -> list[list[str]]:
    """A row is labelled with its query unless every row is at `query`."""
    labelled = any(query[symbol] != value for row in rows for symbol, value in row.query.items())
    kept = rows
    if elide and len(rows) > _ROWS:
        telling = sorted(range(len(rows)), key=lambda i: rows[i].values[0] == rows[i].values[1])
        kept = [rows[i] for i in sorted(telling[:_ROWS])]
    cells = [
        [
            row.name + (_at(row.query) if labelled else ""),
            *(
                "(not computed)" if value is None else value_text(value, row.sort, beside=other)
                for value, other in zip(row.values, reversed(row.values), strict=True)
            ),
        ]
        for row in kept
    ]
    return cells + [[f"… and {len(rows) - len(kept)} more"]] * (len(kept) < len(rows))


def _side_by_side(names: tuple[str, str], sections: Sequence[Section]) -> list[str]:
    """Sections in shared columns. Names go on their own lines where the table would be too wide."""
    cells = [row for _, rows in sections for row in rows if len(row) > 1]
    room = WIDTH - 14 - sum(max((len(row[i]) for row in cells), default=0) for i in (1, 2))
    table: list[Sequence[str]] = []
    for position, (heading, rows) in enumerate(sections):
        fits = len(heading) <= 16
        if position == 0:
            table += [[heading, *names]] if fits else [[heading], ["", *names]]
        else:
            table.append([heading])
        for name, *values in rows:
            own_line = bool(values) and len(name) > max(room, 24)
            table += [["  " + name], ["", *values]] if own_line else [["  " + name, *values]]
    return columns(table)


def _at(query: Mapping[Symbol, Value]) -> str:
    values = ", ".join(f"{s.name} = {value_text(value, s.sort)}" for s, value in query.items())
    return f" at {values}" if values else ""


def _shared(shown: Contrast, heading: str) -> list[str]:
    structure = shown.structure
    lines = [
        f"{s.name} = {value_text(value_in(structure.publics, s), s.sort)}" for s in shown.publics
    ]
    for function in shown.functions:
        lines += table_lines(function, structure)
    ranged = [s.sort for s in shown.query] + [p for f in shown.functions for p in f.parameters]
    sorts = [sort.name for sort in dict.fromkeys(ranged) if isinstance(sort, Uninterpreted)]
    sizes = [(name, structure.sizes.get(name, 1)) for name in sorts]
    if lines and sizes:
        clauses = (
            f"{name} has "
            + ("an element for each integer" if size is None else counted(size, "element"))
            for name, size in sizes
        )
        lines = wrap("; ".join(clauses)) + lines
    return [heading, *indent(lines)] if lines else []


def table_lines(function: Function, structure: Structure) -> list[str]:
    table = structure.tables.get(function, Table())
    usual = default(function.result) if table.otherwise is None else None
    rows = [(arguments, value) for arguments, value in table.rows.items() if value != usual]
    lines = [
        f"{function.name}({', '.join(map(value_text, arguments, function.parameters))})"
        f" = {value_text(value, function.result)}"
        for arguments, value in rows[:_ROWS]
    ]
    if len(rows) > _ROWS:
        lines.append(f"… and {len(rows) - _ROWS} more rows")
    sizes = [size_of(sort, structure) for sort in function.parameters]
    if None not in sizes and math.prod(size or 0 for size in sizes) == len(rows):
        return lines
    names, cases = _otherwise(function, table)
    head = f"{function.name}({', '.join(names)}) ="
    if len(cases) == 1:
        return [*lines, f"{head} {cases[0][0]}" + " elsewhere" * bool(lines)]
    return [*lines, head + " (elsewhere)" * bool(lines), *indent(columns(cases))]


def otherwise(function: Function, table: Table) -> str:
    """A function's value outside its table's rows, in terms of its arguments `_1`, `_2`, ..."""
    return "; ".join(" ".join(case) for case in _otherwise(function, table)[1])


def _otherwise(function: Function, table: Table) -> tuple[list[str], list[tuple[str, ...]]]:
    """Names for the arguments, and the value by cases, of which the first that applies counts."""
    parameters = parameters_of(function)
    if table.otherwise is None:
        return ["_"] * len(parameters), [(value_text(default(function.result), function.result),)]
    named = {p: Symbol(f"_{i + 1}", p.sort, p.role) for i, p in enumerate(parameters)}
    term = substitute(table.otherwise, {p: var(symbol) for p, symbol in named.items()})

    def text(value: Term) -> str:
        if value.op is Op.VECTOR and all(entry.op is Op.VALUE for entry in value.args):
            return value_text(tuple(entry.ref for entry in value.args), value.sort)
        spread = isinstance(function.result, Vector) and not isinstance(value.sort, Vector)
        return show(value) + " in each entry" * spread

    if term.op is Op.FILL:
        term = term.args[0]
    cases: list[tuple[str, ...]] = []
    while term.op is Op.IF and term.args[0].sort == BOOL:
        condition, value, term = term.args
        cases.append((text(value), f"if {show(condition)}"))
    cases.append((text(term), "otherwise") if cases else (text(term),))
    return [symbol.name for symbol in named.values()], cases
