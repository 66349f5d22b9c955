"""An edit to one file, and the means to make edits from its text."""

import re
from dataclasses import dataclass
from typing import Callable, Iterator

from trials.repository import Repository

Rule = tuple[str, str | Callable[[re.Match[str]], str]]

NEXT_NUMBER: Rule = (r"(?<![\w.\\%])\d+(?![\w.])", lambda number: str(int(number[0]) + 1))


@dataclass
class Edit:
    kind: str
    file: str
    line: int
    old_line_count: int
    new_text: str | None  # None deletes the file
    operator: str = ""  # what is done, for the kinds that have several ways
    mode: int | None = None

    def apply(self, clone: Repository) -> None:
        path = clone.root / self.file
        if self.new_text is None:
            return path.unlink()
        lines = read_lines(clone, self.file)
        lines[self.line - 1:self.line - 1 + self.old_line_count] = [self.new_text]
        path.write_bytes("".join(lines).encode("latin-1"))
        if self.mode is not None:
            path.chmod(self.mode)


@dataclass
class Text:
    """A file that is edited by position, since a command may span lines."""
    file: str
    content: str

    def line_at(self, position: int) -> int:
        return self.content.count("\n", 0, position) + 1

    def replace(self, kind: str, operator: str, start: int, end: int, new: str) -> Edit:
        first = self.content.rfind("\n", 0, start) + 1
        last = self.content.find("\n", end) + 1 or len(self.content)
        return Edit(kind, self.file, self.line_at(start), len(split_lines(self.content[first:last])),
                    self.content[first:start] + new + self.content[end:last], operator)

    def insert(self, kind: str, operator: str, position: int, new: str) -> Edit:
        return self.replace(kind, operator, position, position, new)

    def rewrite(self, kind: str, rules: dict[str, list[Rule]], start: int, end: int) -> Iterator[Edit]:
        old = self.content[start:end]
        for operator, its_rules in rules.items():
            yield from (self.replace(kind, operator, start, end, new) for new in rewrites(old, old, its_rules))

    def rewrite_lines(self, kind: str, rules: dict[str, list[Rule]], ignored: str) -> Iterator[Edit]:
        for number, line in enumerate(split_lines(self.content), 1):
            if not re.match(ignored, line):
                yield from (Edit(kind, self.file, number, 1, new, operator) for operator, its_rules in rules.items()
                            for new in rewrites(line, line, its_rules))


def split_lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def read_lines(clone: Repository, file: str) -> list[str]:
    return split_lines((clone.root / file).read_bytes().decode("latin-1"))


def rewrites(line: str, searched: str, rules: list[Rule]) -> Iterator[str]:
    for pattern, replacement in rules:
        for found in re.finditer(pattern, searched):
            new = replacement(found) if callable(replacement) else found.expand(replacement)
            yield line[:found.start()] + new + line[found.end():]


def swaps(*pairs: tuple[str, str]) -> list[Rule]:
    """Each word of a pair becomes the other."""
    return [(rf"(?<![\w=!-]){re.escape(old)}(?![\w=])", new) for pair in pairs for old, new in (pair, pair[::-1])]
