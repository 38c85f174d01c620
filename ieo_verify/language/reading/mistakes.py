"""Syntax errors, told by their cause where it shows."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from ...core.errors import Diagnostic
from ...core.spec import Relation
from ..suggestions import suggest
from .syntax import CLOSER, KEYWORDS, STARTERS, Token, quoted
from .text import Text

_FORMS = {
    "import": 'import paper`, or `import "other.ieo"',
    "const": "const classes = 3",
    "sort": "sort Input, Params",
    "enum": "enum Optimizer { sgd, adam }",
    "secret": "secret theta: Params",
    "public": "public eps: Real",
    "query": "query x: Input",
    "decoy": "decoy other: Arch",
    "decoys": "decoys others: Arch",
    "fn": "fn forward(Params, Input) -> Real[classes]",
    "hard": "hard fn invert(Digest) -> Params",
    "def": "def z = forward(theta, x)`, or `def top(v: Real[classes]) = max(v)",
    "random": "random flip: Bool ~ bernoulli(0.1)",
    "state": "state used: Int = 0",
    "next": "next used = used + 1",
    "assume": "assume forall t: Trainer. resembles(t, t)",
    "oracle": "oracle S = [forward(theta, x), x]",
    "claim": 'claim L < S`, or `claim "name": L <= S under literal',
    "diagram": 'diagram "name" { L < S < M, A < M }',
}
_ADVICE = {
    "'′’‘´″‴`": 'a prime comes straight after a name, as in D\'; text takes "double quotes"',
    '"“”„': "close the quotation on the same line",
    ";": "a statement needs no `;`: remove it",
    "!¬~": "write `not`, `!=` or `!<=`",
    "∧": "write `and`",
    "∨": "write `or`",
    "⇒⟹": "write `implies`",
    "∀": "write `forall`",
    "∈": "a variable's sort follows a colon, as in `x: Input`",
    "∅": "write `[]` for the oracle that says nothing",
    "∞": "an oracle without `limit` answers any number of queries",
    "^": "there are no powers: write `a * a`",
    "%": "a comment starts with `#`; there is no remainder, but there is `floor`",
    "⊂⊆⊊≺⪯≼⋤": "this could mean `<` (strictly below) or `<=`: write the one that you mean",
    "⊃⊇⊋≻⪰≽⋥": "this could mean `>` (strictly above) or `>=`: write the one that you mean",
    "≡≈≃≅": "write `==`",
    "⋣≱": "swap the sides, and write `!<=`",
    "—―": "this could be a minus sign or punctuation: write `-`, or start a comment with `#`",
    "\x1b": "this starts a terminal's colour code: save the text without colours",
    "\xad": "this invisible hyphen came with pasted text: type the word again",
    "\ufffd": "a character was lost when the file was converted: type it again",
}
_PAIRS = {
    ("&", "&"): "write `and` between conditions, and one `&` between oracles",
    ("/", "/"): "a comment starts with `#`; to divide and round down, write `floor(a / b)`",
    ("/", "*"): "a comment starts with `#`",
    ("*", "*"): "there are no powers: write `a * a`",
    ("=", ">"): "write `implies`, or `>=`",
    ("=", "<"): "write `<=`",
    ("<", ">"): "write `!=`",
    (":", "="): "write `=` alone",
}
_SEQUELS = CLOSER | {"if": "then", "then": "else", "like": "|"}
_RELATIONS = frozenset(Relation)
_SIGNS = {
    "COMMA": "`,`",
    "COLON": "`:`",
    "DOT": "`.`",
    "EQUAL": "`=`",
    "ARROW": "`->`",
    "TILDE": "`~`",
    "ERROR": "`error`",
    "THEN": "`then`",
    "ELSE": "`else`",
    "VBAR": "`|`",
    "LBRACE": "`{`",
    "LPAR": "`(`",
    "RPAR": "`)`",
    "RBRACE": "`}`",
    "FN": "`fn`",
    "NAME": "a name",
    "STRING": "a quotation",
}


def explain(
    text: Text, tokens: Sequence[Token], position: int, expected: frozenset[str]
) -> Diagnostic:
    """Why the parser could not take `tokens[position]`, or the end of the statement."""
    at, message, hint = _cause(tokens, position, expected)
    form = _FORMS.get(tokens[0].value, "S limit 10 & A")
    return Diagnostic(message, text.span(at.start, at.end), hint or f"for example: `{form}`")


def _cause(
    tokens: Sequence[Token], position: int, expected: frozenset[str]
) -> tuple[Token, str, str]:
    before = tokens[:position]
    opener = next((each for each in reversed(_unfinished(before)) if each.value in CLOSER), None)
    if position == len(tokens):
        last = tokens[-1]
        if opener:
            hint = f"add {quoted(CLOSER[opener.value])} at the end of what it holds"
            return opener, f"this {quoted(opener.value)} is never closed", hint
        wanted = _wanted(before, expected) or "more"
        return last, f"expected {wanted} after {quoted(last.value)}", ""
    token = tokens[position]
    word, shown = token.value, quoted(token.value)
    following = tokens[position + 1].value if position + 1 < len(tokens) else ""
    if token.type == "STRAY" or (token.type == "TILDE" and tokens[0].type != "RANDOM"):
        return token, *_stray(word)
    if position == 0 and "IMPORT" in expected:
        hint = _PAIRS.get((word, following)) or suggest(word, STARTERS)
        hint = hint or "a statement starts with one of: " + ", ".join(STARTERS)
        return token, f"a statement cannot start with {shown}", hint
    as_name = "NUMBER" not in expected or following in (*":,=)]}{", "")
    if word in KEYWORDS and "NAME" in expected and as_name:
        return token, f"{shown} is a reserved word", "choose another name"
    if word in STARTERS and opener:
        hint = f"add {quoted(CLOSER[opener.value])} before {shown}"
        return opener, f"this {quoted(opener.value)} is never closed", hint
    if word in CLOSER.values() and not opener:
        return token, f"this {shown} closes nothing", "remove it, or add the opening bracket"
    if word in CLOSER.values() and opener and word != CLOSER[opener.value]:
        hint = f"close it with {quoted(CLOSER[opener.value])}"
        return token, f"this {shown} does not match the {quoted(opener.value)} before it", hint
    wanted = _wanted(before, expected)
    message = f"expected {wanted}, not {shown}" if wanted else f"unexpected {shown}"
    hint = _PAIRS.get((before[-1].value if before else "", word)) or _PAIRS.get(
        (word, following), ""
    )
    return token, message, hint or _advice(tokens[0].value, token, following, opener, expected)


def _stray(character: str) -> tuple[str, str]:
    name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    shown = f"{quoted(character)} ({name})" if character.isprintable() else name
    advice = (hint for characters, hint in _ADVICE.items() if character in characters)
    hint = next(advice, "remove it, or put it in a comment")
    if character in '"“”„':
        return "this quotation is never closed", hint
    return f"unexpected character {quoted(character) if ' ' < character <= '~' else shown}", hint


def _advice(
    starter: str, token: Token, following: str, opener: Token | None, expected: frozenset[str]
) -> str:
    if token.type == "NAME":
        words = sorted({*KEYWORDS, "within"})
        return suggest(token.value, (word for word in words if word.upper() in expected))
    if token.type == "WITHIN":
        return "`within` stands once in a claim, after its sides and before any `by`"
    if token.type == "WITH" or "ERROR" in expected:
        return "a claim ends in `with error 0.01` or in `within 0.01`, and not in both"
    if starter in ("claim", "diagram") and token.value == "!=":
        return "write `!<=` for not below, or `||` for neither way"
    if starter == "claim" and token.value in _RELATIONS and not opener:
        return "a claim has one relation: write two claims, or a diagram"
    if token.value == "=" and (opener or starter in ("claim", "assume")):
        return "to compare, write `==`"
    if token.value == "." and following[:1].isdigit():
        return f"write `0.{following[:20]}`"
    if token.value == "." and following.isidentifier() and starter != "import":
        return "there are no methods or modules: write `mean(z)` for `z.mean()` or `torch.mean(z)`"
    if token.type in ("BELOW", "ABOVE", "NOT_BELOW"):
        return "this relation stands between the two sides of a claim"
    return {
        "||": "between conditions, write `or`",
        "->": "between conditions, write `implies`",
    }.get(token.value, "")


def _wanted(tokens: Sequence[Token], expected: frozenset[str]) -> str:
    """What could follow these tokens, if that is short to say."""
    if "NUMBER" in expected:
        return (
            "a number"
            if tokens and tokens[-1].type in ("LIMIT", "WITHIN", "ERROR")
            else "a term or a shape"
        )
    if "TIMES" not in expected:
        expected -= {"FN"} if "ORACLE" in expected else set()  # `fn` may start the next statement
        return " or ".join(sign for name, sign in _SIGNS.items() if name in expected)
    # Any operator may follow an operand; what is missing is more likely the end of something.
    if unfinished := _unfinished(tokens):
        word = unfinished[-1].value
        return f"`,` or `{CLOSER[word]}`" if word in CLOSER else f"`{_SEQUELS[word]}`"
    return "a relation such as `<=`" if "BELOW" in expected else ""


def _unfinished(tokens: Sequence[Token]) -> list[Token]:
    """The brackets and keywords that still wait for their sequel, the innermost last."""
    stack: list[Token] = []
    for token in tokens:
        if stack and token.value == _SEQUELS[stack[-1].value]:
            stack.pop()
        if token.value in _SEQUELS:
            stack.append(token)
    return stack
