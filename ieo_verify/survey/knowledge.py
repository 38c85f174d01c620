"""Knowledge as people write it down, in the paper's words or as oracle expressions."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable

from ..core.errors import Diagnostic, InputError
from ..core.shapes import NOTHING, Shape, terms_of
from ..core.spec import Spec
from ..core.terms import Role
from ..core.traversal import symbols_of
from ..language import parse_side
from .records import Category, Grant, name_key

# For each of the paper's oracles, the words for it. The first are those that tables show.
_WORDS: dict[Category, dict[str, tuple[str, ...]]] = {
    Category.MODEL: {
        "M": ("Parameters", "Model Parameters", "Weights", "White Box"),
        "S": ("Scores", "Score"),
        "L": ("Labels", "Label"),
        "A": ("Architecture", "Exact Architecture"),
        "SPA": ("Possible Architectures", "Set of Possible Architectures"),
    },
    Category.DATA: {
        "D": ("Training Data",),
        "D'": ("Same Distribution",),
        "E": ("Other Data",),
    },
    Category.TRAIN: {
        "Train": ("Training Function", "Original Function"),
        "T_loss": ("Loss Function", "Loss", "Training Information (loss function)"),
        "T_optimizer": ("Optimizer", "Optimiser"),
        "T_both": ("Loss Function & Optimizer",),
    },
    Category.DEFENSE: {
        "FA": ("Full Awareness",),
        "PA": ("Partial Awareness",),
        "SPD": ("Potential Defenses", "Set of Potential Defenses", "Possible Defenses"),
    },
}
_SHOWN = {name: words[0] for oracles in _WORDS.values() for name, words in oracles.items()}
_HOME = {name: category for category, oracles in _WORDS.items() for name in oracles}
_MEANT = {
    name_key(word): name
    for oracles in _WORDS.values()
    for name, words in oracles.items()
    for word in words
}


def require_paper(spec: Spec) -> None:
    """Raises InputError unless the spec has the oracles that the paper's words stand for."""
    missing = [name for name in _HOME if name not in spec.oracles]
    if missing:
        message = f"{spec.file}: the survey needs the paper's oracle {missing[0]}"
        raise InputError(Diagnostic(message, hint="start the file with `import paper`"))


def read_knowledge(spec: Spec, text: str, column: Category | None = None) -> tuple[Grant, ...]:
    """What a cell grants. With no `column`, each piece is filed by the secrets that it is about.

    Raises InputError, without a place.
    """
    grants = [_grant(spec, piece, column) for piece in _pieces(text.replace("’", "'"))]
    grants = [grant for grant in grants if grant.side.shape is not NOTHING]
    texts = [grant.side.text for grant in grants]
    if "T_loss" in texts and "T_optimizer" in texts:
        grants[texts.index("T_loss")] = _grant(spec, "T_both", column)
        del grants[texts.index("T_optimizer")]
    return tuple(grants)


def knowledge_row(spec: Spec, text: str) -> dict[str, str]:
    """An oracle expression as a row of the paper's knowledge table, by category."""
    grants = read_knowledge(spec, text)
    row = {c.value: " & ".join(g.words for g in grants if g.category is c) for c in Category}
    return {name: words for name, words in row.items() if words or name != Category.OTHER}


def in_order(grants: Iterable[Grant]) -> tuple[Grant, ...]:
    """By category, as the paper's tables have them."""
    return tuple(sorted(grants, key=lambda grant: list(Category).index(grant.category)))


def _pieces(text: str) -> list[str]:
    """The operands of the outermost `&`s. Words may also be joined by `and`, `+` or commas."""
    pieces, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "&" and depth == 0:
            pieces.append("")
        else:
            pieces[-1] += character
    found: list[str] = []
    for piece in pieces:
        words = re.split(r"[,;+/]|\band\b", piece, flags=re.IGNORECASE)
        listed = all(name_key(word) in _MEANT for word in words)
        found += [each.strip() for each in (words if listed else [piece])]
    return found


def _grant(spec: Spec, piece: str, column: Category | None) -> Grant:
    if not piece:
        raise InputError("`&` needs knowledge on both sides")
    limited = re.fullmatch(r"([^][(){}]+?)\s+limit\s+(\S+)", piece, flags=re.IGNORECASE)
    head, budget = (limited[1], f" limit {limited[2]}") if limited else (piece, "")
    name = _oracle_named(spec, head)
    try:
        side, conditions = parse_side(spec, (name or head) + budget)
    except InputError as error:
        raise InputError(_explained(error.diagnostics[0], head, name, column)) from error
    home = _HOME.get(name or "")
    if column and home and home is not column:
        message = f"{piece!r} is {home} knowledge, not {column} knowledge"
        raise InputError(Diagnostic(message, hint=f"move it to the {home} column"))
    words = _SHOWN[name] + budget if name in _SHOWN else side.text
    return Grant(column or home or _category(spec, side.shape), words, side, conditions)


def _oracle_named(spec: Spec, text: str) -> str | None:
    if text in spec.oracles:
        return text
    if name_key(text) in _MEANT:
        return _MEANT[name_key(text)]
    alike = [name for name in spec.oracles if name.casefold() == text.casefold()]
    return alike[0] if len(alike) == 1 else None


def _explained(
    error: Diagnostic, text: str, name: str | None, column: Category | None
) -> Diagnostic:
    if name or re.search(r"[][{}]", text):
        return Diagnostic(error.message, hint=error.hint)
    near = difflib.get_close_matches(name_key(text), _MEANT, n=1, cutoff=0.75)
    choices = ", ".join(words for each, words in _SHOWN.items() if column in (None, _HOME[each]))
    hint = f"write {choices or 'the name of an oracle'}, an oracle expression, or ∅"
    if near:
        hint = f'did you mean "{_SHOWN[_MEANT[near[0]]]}"?'
    elif "did you mean" in error.hint.casefold():
        hint = error.hint
    return Diagnostic(f"{text!r} is neither one of the paper's terms nor an oracle", hint=hint)


def _category(spec: Spec, shape: Shape) -> Category:
    secrets = set(symbols_of(terms_of(shape), Role.SECRET))
    for category, names in _WORDS.items():
        shapes = [spec.oracles[name].shape for name in names if name in spec.oracles]
        if secrets.intersection(symbols_of(terms_of(*shapes), Role.SECRET)):
            return category
    return Category.OTHER
