"""A whole spec as the text of one file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ieo_verify.core.errors import InputError
from ieo_verify.core.shapes import Limit, Ordered, Shape
from ieo_verify.core.sorts import Enumeration, as_written
from ieo_verify.core.spec import Claim, Diagram, Spec
from ieo_verify.core.terms import Symbol, Term
from ieo_verify.language import limits
from ieo_verify.language.folding import Names
from ieo_verify.language.printing import Printer, number, typed


def show_spec(spec: Spec) -> str:
    """Text without imports that parses to an equal spec, up to the names of bound variables."""
    return "".join(line + "\n" for line in _statements(spec))


class _Writer(Printer):
    def whole(self, item: Term | Shape, labels: Mapping[Symbol, str] | None = None) -> str:
        text = self.text_under(item, labels or {}, limits.FILE_BYTES)
        if text.endswith("…"):
            raise InputError("the spec is too large to write out")
        return text

    def count(self, limit: Limit) -> str:
        """The arithmetic that gave the count is gone, but it still depends on the same names."""
        text = super().count(limit)
        return text + "".join(f" + 0 * {name}" for name in limit.constants if name != text)


def _statements(spec: Spec) -> Iterator[str]:
    for name, value in spec.constants.items():
        yield f"const {name} = {number(value)}"
    for name, sort in spec.sorts.items():
        enumerated = isinstance(sort, Enumeration) and ", ".join(sort.members)
        yield f"enum {name} {{ {enumerated} }}" if enumerated else f"sort {name}"
    for name, symbol in spec.symbols.items():
        yield f"{symbol.role} {name}: {as_written(symbol.sort)}"
    for name, function in spec.functions.items():
        parameters = ", ".join(as_written(each) for each in function.parameters)
        result = as_written(function.result)
        yield f"{'hard ' * function.hard}fn {name}({parameters}) -> {result}"
    names = Names()  # grows as the text does, so that nothing is used before it is declared
    for name, definition in spec.definitions.items():
        writer = _Writer(names, spec.constants)
        labels = writer.bind(definition.parameters, definition.body, {})
        head = f"{name}({typed(definition.parameters, labels)})" if labels else name
        yield f"def {head} = {writer.whole(definition.body, labels)}"
        names.add_definition(definition)
    writer = _Writer(names, spec.constants)
    for assumption in spec.assumptions:
        yield f"assume {writer.whole(assumption.formula)}"
    for name, oracle in spec.oracles.items():
        yield f"oracle {name} = {names.shapes.get(oracle.shape) or writer.whole(oracle.shape)}"
        names.add_oracle(oracle)
    for each in spec.claims:
        yield _claim(each, writer) if isinstance(each, Claim) else _diagram(each)


def _claim(claim: Claim, writer: _Writer) -> str:
    name = f"{_string(claim.name)}: " if claim.name else ""
    under = f" under {claim.reading}" if claim.reading else ""
    by = "" if claim.by is None else f" by {writer.whole(Ordered(claim.by))}"
    return f"claim {name}{claim.statement}{under}{by}"


def _diagram(diagram: Diagram) -> str:
    name = f" {_string(diagram.name)}" if diagram.name else ""
    under = f" under {diagram.reading}" if diagram.reading else ""
    nodes = [node.text for node in diagram.nodes]
    paths = [", ".join(nodes), *(f"{nodes[low]} < {nodes[high]}" for low, high in diagram.edges)]
    return f"diagram{name}{under} {{\n" + "".join(f"  {path},\n" for path in paths) + "}"


def _string(text: str) -> str:
    return f"“{text}”" if '"' in text else f'"{text}"'
