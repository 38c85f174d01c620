"""What an attack is handed: the oracles O of Figure 5."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable
from typing import Any, TypeVar

from torch import Tensor, nn

from ...core.draws import behind, has_cells, has_draws
from ...core.shapes import available, queries_of, terms_of
from ...core.terms import Role
from ...core.traversal import symbols_of
from ...witness.targets.networks import fitted
from ..distinguisher import Distinguisher
from .grants import OUTPUTS, Route, side_of
from .meter import Meter
from .views import refuse_output, sealed, view

Attack = Callable[["Knowledge", Tensor, Any], Any]
_Attack = TypeVar("_Attack", bound=Attack)


class Knowledge:
    """Everything that follows from the threat model. Reaching for more raises Violation.

    It is one object for a whole game, so an attack may key a cache by it.

    `eps` and `norm` are those of `distinguisher`, the attacker's D′; `distinguisher(x_adv, x)`
    says which inputs it rejects. Inputs lie within `bounds`: two numbers, or two tensors like one
    input. Images may be `channels_last`, and there are `classes` classes.
    """

    def __init__(self, meter: Meter, distinguisher: Distinguisher, output: str | None) -> None:
        self._meter = meter
        self._output = output
        self._views = {output: view(meter, output)}
        self.distinguisher = distinguisher
        self.eps = distinguisher.eps
        self.norm = distinguisher.norm
        self.bounds = copy.deepcopy(meter.arena.bounds)
        self.channels_last = bool(meter.arena.target.channels_last)
        self.classes = meter.arena.target.classes

    @property
    def model(self) -> nn.Module:
        """A module that gives `output`. If no output is granted, calling it is a violation."""
        return self._view(self._output)

    @property
    def output(self) -> str | None:
        """What `model` gives: unless the game says otherwise, the best output that is granted."""
        return self._output

    @property
    def y_target(self) -> Tensor | None:
        """In a targeted game, the class to reach for each input of the batch."""
        goals = self._meter.goals
        return None if goals is None else goals.clone()

    @property
    def budget(self) -> int | None:
        """How many inputs `model` answers for each sample; None if there is no limit."""
        way = self._meter.grants.output(self._output) if self._output else None
        return way[1].budget if way else 0

    def view(self, output: str) -> nn.Module:
        """The model as gradients, logits, probabilities, log-probabilities or (one-hot) labels."""
        if not self._meter.grants.output(output):
            refuse_output(self._meter, output)
        return self._view(output)

    def __contains__(self, name: str) -> bool:
        """Whether an output, or an oracle expression, is granted. Asking is no violation."""
        if name in OUTPUTS:
            return self._meter.grants.output(name) is not None
        return self._route(name) is not None

    def __getitem__(self, expression: str) -> Callable[..., Any]:
        """An oracle, by its name or by any expression.

        Call it on a batch, on a dict of batches if it has several query variables, or on nothing
        if it has no query. It returns its one secret member, or a tuple of them.
        """
        meter, route = self._meter, self._route(expression)
        if route is None:
            shape = side_of(meter.arena.prover, expression).shape
            meter.refuse(f"asked for `{expression}`", expression, shape)
        asks = bool(queries_of(*available(route.low))) or has_cells(route.low)
        draws = has_draws(route.low)
        idle = draws and not symbols_of(behind(terms_of(route.low)), Role.QUERY)
        asks |= draws

        def oracle(query: Any = None) -> Any:
            query = {} if idle else query  # a draw costs a call even where nothing is asked
            if asks and query is None:
                raise TypeError(f"`{expression}` answers queries: call it on a batch of inputs")
            plain = query.detach() if isinstance(query, Tensor) else query
            answer = meter.ask(route, plain if asks else None, f"`{expression}`")
            # A network is copied, so that tuning it leaves `model` as it is.
            members = tuple(
                _own(each) if isinstance(each, nn.Module) else sealed(meter, query, each)
                for each in answer
            )
            return members[0] if len(members) == 1 else members

        return oracle

    def _view(self, output: str | None) -> nn.Module:
        if output not in self._views:
            self._views[output] = view(self._meter, output)
        return self._views[output]

    def _route(self, expression: str) -> Route | None:
        if not isinstance(expression, str):
            raise TypeError('name an oracle by its text, as in knowledge["S"]')
        route = self._meter.grants.named(expression)
        self._meter.usage.oracles.setdefault(expression)
        return route


def _own(network: nn.Module) -> nn.Module:
    network = copy.deepcopy(network).requires_grad_()
    if any(weight.element_size() < 4 for weight in network.parameters()):
        # The referee's inputs are float32, whatever the precision of the weights.
        network.register_forward_pre_hook(lambda own, given: (fitted(own, given[0]), *given[1:]))
    return network


def needs(*requirements: str) -> Callable[[_Attack], _Attack]:
    """Declare the outputs or oracle expressions that an attack needs.

    Under a threat model that lacks one, the attack is refused before its first query.
    """

    def declare(attack: _Attack) -> _Attack:
        attack.needs = (*declared(attack), *requirements)  # type: ignore[attr-defined]
        return attack

    return declare


def declared(attack: Attack) -> tuple[str, ...]:
    found = getattr(attack, "needs", ())
    if not found and isinstance(attack, functools.partial):
        return declared(attack.func)
    return (found,) if isinstance(found, str) else tuple(map(str, found))
