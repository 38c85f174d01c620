"""Plain text as LaTeX that pdflatex sets with no package."""

from __future__ import annotations

import re
import unicodedata

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_MATH = {
    **{chr(ord("α") + i): "\\" + name for i, name in enumerate(_GREEK.split())},
    **{
        c: rf"\mathrm{{{latin}}}" for c, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)
    },
    **{c: "\\" + unicodedata.name(c).split()[-1].title() for c in "ΓΔΘΞΠΣΥΦΨΩ"},
    **{c: c for c in "<>|-"},
    **{c: "{}" + "'" * count for c, count in (("'", 1), ("′", 1), ("″", 2))},
    **{chr(ord("₀") + i): f"{{}}_{i}" for i in range(10)},
    **{c: f"{{{{}}^{i}}}" for i, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    "Λ": r"\Lambda",
    "ο": "o",
    "ϵ": r"\epsilon",
    "ϑ": r"\vartheta",
    "ϕ": r"\phi",
    "ϖ": r"\varpi",
    "ϱ": r"\varrho",
    "ℓ": r"\ell",
    "⊑": r"\sqsubseteq",
    "≤": r"\le",
    "≥": r"\ge",
    "±": r"\pm",
    "×": r"\times",
    "∞": r"\infty",
    "∅": r"\emptyset",
    "\\": r"\backslash",
    "{": r"\{",
    "}": r"\}",
    "~": r"\sim",
}
_TEXT = {
    **{c: "\\" + c for c in "&%$#_"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after `\\`, these would start an option
    "^": r"\^{}",
    "`": r"\`{}",
    '"': r"\texttt{\char34}",
    "…": r"\dots{}",
    "–": "{--}",
    "—": "{---}",
    "’": "{'}",
    **{
        c: f"{{\\{name}}}"
        for c, name in zip("ßæÆœŒøØłŁı", "ss ae AE oe OE o O l L i".split(), strict=True)  # noqa: SIM905
    },
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def latex(text: str) -> str:
    """A letter that TeX's own fonts lack, such as a Chinese one, is given by its code point."""
    spelt = "".join(map(_character, unicodedata.normalize("NFC", text)))
    # A prime joins the formula before it, if there is one; `\$` ends none.
    return re.sub(r"(?<!\\)\$\$\{\}'", "'", spelt)


def _character(character: str) -> str:
    if character in _MATH:
        return f"${_MATH[character]}$"
    if character in _TEXT:
        return _TEXT[character]
    if character.isascii():
        return character if character.isprintable() else " "
    pieces = unicodedata.normalize("NFKD", character)
    base, marks = pieces[0], pieces[1:]
    if base in _MATH and marks == "\u0301":
        return rf"$\acute{{{_MATH[base]}}}$"
    accented = base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks)
    if base == character or (marks and not accented):
        return rf"\texttt{{<U+{ord(character):04X}>}}"
    text = _character(base)
    for mark in marks:
        text = f"\\{_ACCENTS[mark]}{{{text}}}"
    return text
