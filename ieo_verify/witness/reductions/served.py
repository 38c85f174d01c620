"""A live oracle whose answers come from a function of the user's, such as a client for an API."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import torch

from ...core.errors import InputError
from ...core.shapes import Element, Member, Shape, available, queries_of
from ...core.sorts import Uninterpreted, Vector
from ...core.terms import Function, Symbol
from ..loading.user_code import users_code
from ..tensors.columns import Column, height, spread
from ..tensors.compiler import Interpretation, Query, unflattened
from .ledger import Payers
from .oracles import Domain, LiveOracle


class _Served(LiveOracle):
    def __init__(self, shape: Shape, function: Callable[..., Sequence[Any]]) -> None:
        interpretation = Interpretation(
            _unbound, _unbound, None, torch.float64, torch.device("cpu")
        )
        super().__init__(shape, interpretation, Domain((), torch.float64, (-math.inf, math.inf)))
        self._function = function
        self._members = available(shape)

    def _work_out(
        self, part: int, wanted: tuple[Member, ...], query: Query, paying: Payers
    ) -> list[Any]:
        if not wanted:
            return []
        rows = height(*query.values())
        columns = {s.name: unflattened(spread(c, rows), s.sort) for s, c in query.items()}
        replies = [
            self._reply({name: c[row] for name, c in columns.items()}) for row in range(rows)
        ]
        return [self._column(member, [reply[member] for reply in replies]) for member in wanted]

    def _reply(self, query: dict[str, Any]) -> dict[Member, Any]:
        with users_code("the function that serves the oracle"):
            reply = self._function(**query)
        if not isinstance(reply, tuple | list) or len(reply) != len(self._members):
            count = len(self._members)
            raise InputError(f"the function must return a list of {count}: each secret member")
        return dict(zip(self._members, reply, strict=True))

    def _column(self, member: Member, values: list[Any]) -> Column:
        sort = member.sort
        if isinstance(sort, Uninterpreted):
            return values
        try:
            column = torch.cat(
                [torch.as_tensor(self.interpretation.column(v, sort)) for v in values]
            )
        except (TypeError, ValueError, RuntimeError):
            column = None
        shape = (sort.length,) if isinstance(sort, Vector) else ()
        if column is None or column.shape[1:] != shape:
            position = self._members.index(member)
            raise InputError(f"entry {position} of the function's list must be {sort.name}")
        return column


def _unbound(thing: Function | Symbol) -> NoReturn:
    raise InputError(f"`{thing.name}` has no value beside a served oracle: use `bind` and `live`")


def served(shape: Shape, function: Callable[..., Sequence[Any]]) -> LiveOracle:
    """The oracle of this shape, in float64, with one call of the function for each query.

    That gets the query's variables by name, and returns the members that are not public, in order.
    """
    asked = queries_of(shape)
    if not all(isinstance(m, Element) and queries_of(m) == asked for m in available(shape)):
        raise InputError("each secret member of a served oracle is a term in all query variables")
    return _Served(shape, function)
