"""A program's arguments, divided as getopt divides them."""

from __future__ import annotations

from collections.abc import Sequence


class Arguments:
    """`valued` lists the options that take a value. One with ``?`` takes only an attached one."""

    def __init__(self, words: Sequence[str], valued: str = "", *, in_order: bool = False) -> None:
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.after_dashes: list[str] | None = None
        takes_value = valued.split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.after_dashes = list(rest)
                self.operands += self.after_dashes
            elif word == "-" or not word.startswith("-"):
                self.operands += [word, *rest] if in_order else [word]
            elif word.startswith("--") or word in takes_value:
                name, equals, value = word.partition("=")
                needs_next = name in takes_value and not equals
                self.options.append((name, next(rest, "") if needs_next else value))
            else:
                for end, letter in enumerate(word[1:], 2):
                    name = f"-{letter}"
                    if name in takes_value:
                        self.options.append((name, word[end:] or next(rest, "")))
                        break
                    if f"{name}?" in takes_value:
                        self.options.append((name, word[end:]))
                        break
                    self.options.append((name, ""))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.options if name in wanted]

    def last(self, names: str, default: str = "") -> str:
        return [default, *self.values(names)][-1]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def has_only(self, names: str) -> bool:
        return {name for name, _ in self.options} <= set(names.split())
