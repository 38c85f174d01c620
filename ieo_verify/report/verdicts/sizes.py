"""The sizes that an answer is for, and what larger ones make of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...core.demands import Comparison, Resized, relation_of
from ...core.evidence import Proved
from ...core.spec import Spec
from ..layout import wrap
from .headlines import headline


def sizes_text(sizes: Mapping[str, int]) -> str:
    return ", ".join(f"{name} = {size}" for name, size in sizes.items())


def values_text(name: str, sizes: Sequence[int]) -> str:
    """`classes = 4, 5 and 10`."""
    *others, last = map(str, sizes)
    return f"{name} = {', '.join(others)}{' and ' * bool(others)}{last}"


def named_sizes(spec: Spec, comparison: Comparison) -> dict[str, int]:
    """Those for the headline: all but the ones that only refutations rest on, and outlast."""
    proofs = (v for v in (comparison.forward, comparison.backward) if isinstance(v, Proved))
    proved_at = spec.unset_sizes(name for proof in proofs for name, _ in proof.scope.constants)
    return {
        name: size
        for name, size in comparison.sizes(spec).items()
        for tried in [[each for each in comparison.larger if each.name == name]]
        if name in proved_at or not tried or not all(map(comparison.agrees_with, tried))
    }


def larger_lines(comparison: Comparison) -> list[str]:
    """A sentence for each answer that was found at larger sizes."""
    answers: dict[tuple[str, str, str], list[Resized]] = {}
    for each in comparison.larger:
        answers.setdefault((each.name, each.forward, each.backward), []).append(each)
    return [line for found in answers.values() for line in wrap(_sentence(comparison, found))]


def _sentence(comparison: Comparison, found: Sequence[Resized]) -> str:
    first = found[0]
    at = values_text(first.name, [each.size for each in found])
    if comparison.agrees_with(first):
        return f"It is the same at {at}."
    if comparison.differs_from(first):
        names = comparison.low.text, comparison.high.text
        answer = headline(*names, first.forward, first.backward, within=comparison.within)
        return f"It changes at {at}: {answer}."
    return f"A quick look did not settle it at {at}: try --set {first.name}={first.size}."


def larger_json(comparison: Comparison) -> Iterable[dict[str, Any]]:
    for each in comparison.larger:
        yield {
            "set": {each.name: each.size},
            "relation": relation_of(each.forward, each.backward),
            "forward": each.forward,
            "backward": each.backward,
            "changed": comparison.differs_from(each),
        }
