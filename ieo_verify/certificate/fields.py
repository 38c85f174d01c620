"""A cursor over untrusted JSON, which names the place of whatever it refuses."""

from __future__ import annotations

import enum
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NoReturn, TypeVar

T = TypeVar("T")
E = TypeVar("E", bound=enum.Enum)

_FRACTION = re.compile(r"-?[0-9]{1,4000}/[1-9][0-9]{0,3999}")


class Malformed(Exception):
    """A part of a certificate is not what the format or the spec says it must be."""


@dataclass(frozen=True, slots=True)
class Field:
    """A JSON value and the path to it. Each method returns the value, or raises Malformed."""

    value: object
    path: str

    def refuse(self, cause: str) -> NoReturn:
        raise Malformed(f"{self.path}: {cause}".encode(errors="backslashreplace").decode())

    def entries(self) -> dict[str, Field]:
        if not isinstance(self.value, dict):
            self.refuse("expected an object")
        return {key: Field(value, f"{self.path}.{key[:60]}") for key, value in self.value.items()}

    def record(self, *keys: str) -> tuple[Field, ...]:
        """These entries. Any other is refused: it would be a statement that nothing checks."""
        entries = self.entries()
        if entries.keys() != set(keys):
            self.refuse(f"expected exactly the keys {', '.join(keys)}")
        return tuple(entries[key] for key in keys)

    def record_with(self, *keys: str, **defaults: object) -> tuple[Field, ...]:
        """These entries, and then those that may be left out."""
        given = {key: entry.value for key, entry in self.entries().items()}
        return Field(defaults | given, self.path).record(*keys, *defaults)

    def items(self, count: int | None = None) -> list[Field]:
        if not isinstance(self.value, list):
            self.refuse("expected a list")
        if count not in (None, len(self.value)):
            self.refuse(f"expected {count} entries, found {len(self.value)}")
        return [Field(value, f"{self.path}[{i}]") for i, value in enumerate(self.value)]

    def each(self, read: Callable[[Field], T]) -> tuple[T, ...]:
        return tuple(map(read, self.items()))

    def optional(self, read: Callable[[Field], T]) -> T | None:
        return None if self.value is None else read(self)

    def text(self) -> str:
        if not isinstance(self.value, str):
            self.refuse("expected a string")
        if re.search("[\ud800-\udfff]", self.value):
            self.refuse("expected Unicode text, found half of a surrogate pair")
        return self.value

    def flag(self) -> bool:
        if not isinstance(self.value, bool):
            self.refuse("expected true or false")
        return self.value

    def integer(self) -> int:
        if type(self.value) is not int:
            self.refuse("expected an integer")
        return self.value

    def natural(self) -> int:
        if self.integer() < 0:
            self.refuse("expected an integer that is not negative")
        return self.integer()

    def number(self) -> int | Fraction:
        if type(self.value) is int:
            return self.value
        if not (isinstance(self.value, str) and _FRACTION.fullmatch(self.value)):
            self.refuse('expected an integer, or a fraction such as "1/3"')
        fraction = Fraction(self.value)
        return int(fraction) if fraction.denominator == 1 else fraction

    def entry_of(self, table: Sequence[T], what: str) -> T:
        if self.natural() >= len(table):
            self.refuse(f"there is no {what} with this number")
        return table[self.natural()]

    def named_in(self, names: Mapping[str, T], what: str) -> T:
        if self.text() not in names:
            self.refuse(f"there is no {what} `{self.text()[:60]}`")
        return names[self.text()]

    def member_of(self, kind: type[E]) -> E:
        return self.named_in({member.value: member for member in kind}, kind.__name__.lower())

    def confirm(self, truth: str | int | None, source: str = "the spec") -> None:
        """Refuse a statement that differs from what has been worked out."""
        if self.value != truth or isinstance(self.value, bool | float):
            self.refuse(f"says `{str(self.value)[:80]}`, but {source} gives `{truth}`")
