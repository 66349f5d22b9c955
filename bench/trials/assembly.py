"""Reads GCC's x86-64 assembly into symbols that can be compared between two builds.

Labels are numbered anew in each function, and a constant without a name is replaced by its content.
"""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

START_UP = "(start-up code)"

DATA_DIRECTIVES = (".byte", ".value", ".long", ".quad", ".zero", ".string", ".ascii", ".uleb128", ".sleb128", ".base64")
TEXT_DIRECTIVES = (".string", ".ascii", ".base64")
NAME = re.compile(r"(?<![\w%.@])[A-Za-z_.][\w.]*")
# What GCC numbers through a unit: literals, C's local statics and compound literals.
UNNAMED = re.compile(r"\.LC\d+|.*\.\d+")


@dataclass
class Symbol:
    is_function: bool = False
    is_global: bool = False
    body: list[str] = field(default_factory=list)
    places: list[tuple[str, int]] = field(default_factory=list)  # the source file and line of each line of the body
    references: set[str] = field(default_factory=set)


class Reader:
    def __init__(self) -> None:
        self.symbols: dict[str, Symbol] = {}
        self.functions: set[str] = set()
        self.exported: set[str] = set()
        self.files: dict[str, str] = {}
        self.folder = ""
        self.place = ("", 0)
        self.current: Symbol | None = None

    def add(self, text: str) -> None:
        if self.current:
            self.current.body.append(text)
            self.current.places.append(self.place if self.current.is_function else ("", 0))

    def label(self, name: str) -> None:
        if re.fullmatch(r"\.L\d+", name):
            self.add(name + ":")
        elif not name.startswith(".L") or UNNAMED.fullmatch(name):
            self.current = self.symbols[name] = Symbol(name in self.functions)

    def directive(self, word: str, rest: str) -> None:
        first, _, second = (part.strip() for part in rest.partition(","))
        if word in DATA_DIRECTIVES:
            self.add(f"{word} {rest}")
        elif word == ".loc":
            self.place = (self.files[rest.split()[0]], int(rest.split()[1]))
        elif word == ".file" and rest[0].isdigit():
            paths = re.findall('"(.*?)"', rest)
            self.folder = paths[0] if rest.startswith("0 ") else self.folder
            self.files[rest.split()[0]] = os.path.normpath(os.path.join(self.folder, paths[-1]))
        elif word == ".type" and second == "@function":
            self.functions.add(first)
        elif word in (".globl", ".weak"):
            self.exported.add(first)
        elif word in (".comm", ".set"):
            self.symbols[first] = Symbol(body=[f"{word} {second}"], places=[("", 0)])
        elif word == ".size" and second.startswith(".-"):
            self.current = None
        elif word == ".section" and first.startswith((".init_array", ".fini_array")):
            self.current = self.symbols.setdefault(START_UP, Symbol())
        elif word in (".section", ".text", ".data", ".bss") and not (self.current and self.current.is_function):
            self.current = None

    def read(self, line: str) -> None:
        word, rest = (line.split(None, 1) + ["", ""])[:2]
        if word.endswith(":"):
            self.label(word[:-1])
        elif word.startswith("."):
            self.directive(word, rest)
        elif word and not word.startswith("#"):
            self.add(f"{word} {rest}")

    def spelt_out(self, symbol: Symbol, references: set[str], inside: tuple[str, ...] = ()) -> list[str]:
        labels: dict[str, int] = {}

        def spell(found: re.Match[str]) -> str:
            name = found[0]
            if name in inside:
                return "itself"
            if name in self.symbols and UNNAMED.fullmatch(name):
                content = self.spelt_out(self.symbols[name], references, (*inside, name))
                return "#" + hashlib.sha256(repr(content).encode()).hexdigest()[:16]
            if name.startswith(".L"):
                return f".L{labels.setdefault(name, len(labels))}"
            references.add(name)
            return name

        def spell_line(line: str) -> str:
            word, space, rest = line.partition(" ")
            if word in TEXT_DIRECTIVES:
                return line
            return word + space + NAME.sub(spell, rest) if space else NAME.sub(spell, line)
        return [spell_line(line) for line in symbol.body]

    def finish(self) -> dict[str, Symbol]:
        result = {}
        for name, symbol in self.symbols.items():
            if not UNNAMED.fullmatch(name):
                references: set[str] = set()
                result[name] = Symbol(symbol.is_function, name in self.exported, self.spelt_out(symbol, references),
                                      symbol.places, references)
        return result


def read_assembly(path: Path) -> dict[str, Symbol]:
    reader = Reader()
    for line in path.read_text(errors="replace").partition("\t.section\t.debug_info")[0].split("\n"):
        reader.read(line.strip())
    return reader.finish()
