"""Finds the calls in a CMake or Meson file, and the places of their arguments."""

import re
from dataclasses import dataclass
from typing import Iterator

CMAKE_QUOTED = re.compile(r'#\[(=*)\[.*?\]\1\]|#[^\n]*|"(?:\\.|[^"\\])*"|\\.', re.DOTALL)
MESON_QUOTED = re.compile(r"#[^\n]*|'''.*?'''|'(?:\\.|[^'\\])*'", re.DOTALL)

Span = tuple[int, int]


@dataclass
class Call:
    name: str
    start: int
    end: int
    arguments: list[Span]
    items: list[Span]  # the members of Meson's lists, among the arguments


def masked(content: str, quoted: re.Pattern[str]) -> str:
    """Each character stays in its place, but comments are blank and strings hold only @."""
    return quoted.sub(lambda found: (" " if found[0][0] == "#" else "@") * len(found[0]), content)


def parts(code: str, opening: int) -> tuple[list[Span], int]:
    """What the commas divide within a pair of brackets, and the position after the pair."""
    spans, start, depth = [], opening + 1, 0
    for found in re.compile(r"[][(){},]").finditer(code, opening):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if depth == 0 or (depth == 1 and found[0] == ","):
            if part := re.compile(r"\S(.*\S)?", re.DOTALL).search(code, start, found.start()):
                spans.append(part.span())
            start = found.end()
        if depth == 0:
            return spans, start
    return [], len(code)


def cmake_calls(content: str) -> Iterator[Call]:
    code, end = masked(content, CMAKE_QUOTED), 0
    while found := re.compile(r"(\w+)[ \t]*\(").search(code, end):
        end = parts(code, found.end() - 1)[1]
        words = [word.span() for word in re.compile(r"\S+").finditer(code, found.end(), end - 1)]
        yield Call(found[1].lower(), found.start(), end, words, [])


def meson_calls(content: str) -> Iterator[Call]:
    code = masked(content, MESON_QUOTED)
    for found in re.finditer(r"(?:\w+\.)*(\w+)[ \t]*\(", code):
        arguments, end = parts(code, found.end() - 1)
        items = [item for bracket in re.compile(r"(?<![\w\])])\[").finditer(code, found.end(), end)
                 for item in parts(code, bracket.start())[0]]
        yield Call(found[1], found.start(), end, arguments, items)
