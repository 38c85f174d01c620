"""What z3 filled in around one set of numbers usually suits the next, and spares a call."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.sorts import Sort, Vector
from ...core.worlds import Table, Value
from ...smt.models import Pins
from ...smt.read_model import Model

_MOST_KEPT = 12
_MOST_TRIED = 2


class Completions:
    def __init__(self) -> None:
        self._earlier: list[tuple[Pins, Model]] = []

    def __bool__(self) -> bool:
        return bool(self._earlier)

    def keep(self, pins: Pins, model: Model) -> None:
        self._earlier = [(pins, model), *self._earlier[: _MOST_KEPT - 1]]

    def around(self, pins: Pins) -> Iterator[Model]:
        """Earlier models with these pins, and the new vectors wherever they had the old ones."""
        alike = [(old, model) for old, model in self._earlier if _same_outline(old, pins)]
        for old, model in alike[:_MOST_TRIED]:
            replaced: dict[tuple[Sort, Value], Value] = {
                (function.result, table.rows[row]): value
                for function, table in old.tables.items()
                if isinstance(function.result, Vector) and function in pins.tables
                for row, value in pins.tables[function].rows.items()
                if row in table.rows
            }
            tables = {
                function: Table(
                    {row: replaced.get((function.result, v), v) for row, v in table.rows.items()},
                    table.otherwise,
                )
                for function, table in model.tables.items()
            }
            yield Model(
                {**model.sizes, **pins.sizes},
                {**tables, **pins.tables},
                {**model.values, **pins.values},
            )


def _same_outline(one: Pins, two: Pins) -> bool:
    """Whether they agree on the sizes of the sorts that both have, and share a function."""
    sizes = all(one.sizes.get(name, size) == size for name, size in two.sizes.items())
    return sizes and not one.tables.keys().isdisjoint(two.tables)
