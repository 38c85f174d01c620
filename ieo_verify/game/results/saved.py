"""The stored form of a game's result. It is read without torch."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ...core.errors import InputError
from ...core.files import read_data

HEADER: Mapping[str, Any] = {"format": "ieo-game", "version": 1}


@dataclass(frozen=True)
class SavedGame:
    """A finished game without a violation. Rates are fractions."""

    attack: str
    threat_model: str
    target: str
    dataset: str
    defended: bool
    targeted: bool
    grounded: bool
    norm: str | None
    eps: float | None
    samples: int
    seed: int
    esr: float
    benign_esr: float
    score: float
    conditional_success: float | None
    max_queries: int
    bits: int | None = None


_Kind = tuple[str, Callable[[Any], bool]]


def _number(low: float, high: float) -> Callable[[Any], bool]:
    return lambda value: type(value) in (int, float) and low <= value <= high


def _or_null(kind: _Kind) -> _Kind:
    return f"{kind[0]}, or null", lambda value: value is None or kind[1](value)


_NORMS = ("l0", "l0-pixels", "l1", "l2", "linf")
_TEXT: _Kind = ("text", lambda value: isinstance(value, str))
_FLAG: _Kind = ("true or false", lambda value: isinstance(value, bool))
_RATE: _Kind = ("a fraction from 0 to 1", _number(0, 1))
_FIELDS: Mapping[str, _Kind] = {
    **dict.fromkeys(("attack", "threat_model", "target", "dataset"), _TEXT),
    **dict.fromkeys(("defended", "targeted", "grounded"), _FLAG),
    "norm": _or_null((" or ".join(_NORMS), lambda value: value in _NORMS)),
    "eps": _or_null(("a number that is not negative", _number(0, 1e308))),
    "samples": ("a positive whole number", lambda value: type(value) is int and value > 0),
    "seed": ("a whole number", lambda value: type(value) is int),
    "esr": _RATE,
    "benign_esr": _RATE,
    "score": ("a number from -1 to 1", _number(-1, 1)),
    "conditional_success": _or_null(_RATE),
    "max_queries": ("a count", lambda value: type(value) is int and value >= 0),
    "bits": _or_null(("a number from 1 to 16", _number(1, 16))),
}


def read_saved(path: str | os.PathLike[str]) -> tuple[SavedGame, ...]:
    """The games in a file from `ieo play --save` or `--json`. Raises InputError."""
    try:
        data = json.loads(read_data(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON: {error}") from error
    if not isinstance(data, dict) or data.get("format") != HEADER["format"]:
        raise InputError(f"{path}: not a result of `ieo play`")
    version = data.get("version")
    if type(version) is not int or version != HEADER["version"]:
        raise InputError(f"{path}: this release reads version 1 of game results, not {version!r}")
    if "games" not in data:
        return (_game(data, str(path)),)
    games = data["games"]
    if not games or not isinstance(games, list) or not all(isinstance(g, dict) for g in games):
        raise InputError(f"{path}: `games` must be a list of games")
    return tuple(_game(game, f"{path}: game {n}") for n, game in enumerate(games, 1))


def _game(data: Mapping[str, Any], place: str) -> SavedGame:
    if data.get("violation") is not None:
        raise InputError(f"{place}: the attack broke its threat model: {data['violation']}")
    if data.get("complete") is not True:
        raise InputError(f"{place}: the game was not played to its end")
    data = {"bits": None, **data}
    for name, (expected, fits) in _FIELDS.items():
        if name not in data:
            raise InputError(f"{place}: `{name}` is missing")
        if not fits(data[name]):
            raise InputError(f"{place}: `{name}` must be {expected}, not {data[name]!r:.40}")
    game = SavedGame(**{name: data[name] for name in _FIELDS})
    if not math.isclose(game.score, game.esr**2 - game.benign_esr**2, abs_tol=1e-6):
        raise InputError(f"{place}: `score` is not esr² − benign_esr²")
    return game
