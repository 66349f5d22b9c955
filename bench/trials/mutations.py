"""Makes small faults in a project's files, by their text alone. Many will not compile; the build sorts them out."""

import itertools
import random
import re
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import PurePath
from typing import Callable, Iterator

from trials.process import TrialError
from trials.repository import CODE, Repository

KINDS = ("statement", "deletion", "macro", "constant", "declaration", "layout", "flag", "data")

Rule = tuple[str, str | Callable[[re.Match[str]], str]]

OPERATORS: list[Rule] = [
    ("==", "!="), ("!=", "=="), (" < ", " >= "), (" < ", " <= "), (" > ", " <= "), (" <= ", " < "), (" >= ", " < "),
    (" && ", " || "), (r" \|\| ", " && "), (r" \+ ", " - "), (" - ", " + "), (r"\+=", "-="), (r"\+\+", "--"),
    (r"\|=", "&="), (" >> ", " << "), (r"!(?=[\w(])", ""), (r"\bbreak;", "continue;"), (r"\bcontinue;", "break;")]
CONSTANTS: list[Rule] = [
    (r"(?<![\w.\\%])\d+(?![\w.])", lambda number: str(int(number[0]) + 1)),
    (r"(?<![\w.\\%])[1-9]\d+(?![\w.])", lambda number: str(int(number[0]) // 8)),
    (r"\b0x[0-9a-fA-F]+", lambda number: hex(int(number[0], 16) ^ 1)),
    (r"\btrue\b", "false"), (r"\bfalse\b", "true"), ("'@+'", "'~'"), ('"(?=@)', '"~')]
CONDITIONS: list[Rule] = [(r"\bifdef\b", "ifndef"), (r"\bifndef\b", "ifdef"), (r"\bif (?=\w+\s*$)", "if !")]
DECLARATIONS: list[Rule] = [
    (r"\b(int|size_t|long|u?int\d\d_t)(?= +\w+ *[;=,()])", "char"), (r"\bint(?= +\w+ *[;=,()])", "unsigned"),
    (r"\b(int|size_t|char)(?= +\w+ *[;=,()])", "_Bool"), (r"\bdouble\b", "float"), (r"\bunsigned char\b", "char"),
    (r"\bvirtual ", ""), (r"(?<=\s)static (?=[^(]*$)", ""), (r"(?<=\w)&(?= \w)", ""),
    (r"(?<=  )(?=(int|size_t|bool|char) \w+ = \w+;)", "static ")]
BIT_FIELDS: list[Rule] = [(r"\b(int|size_t|long|char|short|unsigned|\w+_t)\s+\w+(?=;)", r"\g<0> : 2")]
DEFINITIONS: list[Rule] = [(r"(?<==)\d+\b", lambda number: str(int(number[0]) ^ 1)), (r"-D(?=\w)", "-DNOT_")]
DATA: list[Rule] = [(r"^.*\S.*\n", ""), (r"[^\W_]", "~")]
FLAGS = ("-funsigned-char", "-ffast-math", "-fshort-enums", "-fpack-struct", "-fsingle-precision-constant", "-DNDEBUG")

COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
SIMPLE_STATEMENT = re.compile(r"\s+(break|continue|return\b.*|[\w*(+-][^\s=(]*\s*[-+|&]?[=(].*|\S+(\+\+|--));\s*")
MEMBER = re.compile(r"\s+((?!return|goto|delete)\w[\w:<>]*[\s*]+[\w\s*]+(\[.*\])?;|\w+,)\s*")


@dataclass
class Edit:
    kind: str
    file: str
    line: int
    old_line_count: int
    new_text: str | None  # None deletes the file

    def apply(self, clone: Repository) -> None:
        path = clone.root / self.file
        if self.new_text is None:
            return path.unlink()
        lines = read_lines(clone, self.file)
        lines[self.line - 1:self.line - 1 + self.old_line_count] = [self.new_text]
        path.write_bytes("".join(lines).encode("latin-1"))


def split_lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def read_lines(clone: Repository, file: str) -> list[str]:
    return split_lines((clone.root / file).read_bytes().decode("latin-1"))


def masked(lines: list[str]) -> list[str]:
    """Each character stays in its place, but comments are blank and literals hold only @."""
    def mask(found: re.Match[str]) -> str:
        text = found[0]
        return re.sub(".", " ", text) if text[0] == "/" else text[0] + re.sub(".", "@", text[1:-1]) + text[-1]
    return split_lines(COMMENT_OR_LITERAL.sub(mask, "".join(lines)))


def rewrites(line: str, searched: str, rules: list[Rule]) -> Iterator[str]:
    for pattern, replacement in rules:
        for found in re.finditer(pattern, searched):
            new = replacement(found) if callable(replacement) else found.expand(replacement)
            yield line[:found.start()] + new + line[found.end():]


def code_edits(file: str, lines: list[str]) -> Iterator[Edit]:
    code = masked(lines)
    in_directive = False
    for index, (line, text) in enumerate(zip(lines, code)):
        in_directive = text.lstrip().startswith("#") or (in_directive and code[index - 1].rstrip().endswith("\\"))
        if in_directive:
            rules = {} if "include" in text else {"macro": OPERATORS + CONSTANTS + CONDITIONS}
        else:
            rules = {"statement": OPERATORS, "constant": CONSTANTS, "declaration": DECLARATIONS, "layout": BIT_FIELDS}
        for kind, kind_rules in rules.items():
            yield from (Edit(kind, file, index + 1, 1, new) for new in rewrites(line, text, kind_rules))
        if not in_directive and SIMPLE_STATEMENT.fullmatch(text):
            yield Edit("deletion", file, index + 1, 1, "")
        if MEMBER.fullmatch(text) and index + 1 < len(code) and MEMBER.fullmatch(code[index + 1]):
            yield Edit("layout", file, index + 1, 2, lines[index + 1] + line)


def flag_edits(file: str, lines: list[str]) -> Iterator[Edit]:
    for number, line in enumerate(lines, 1):
        if "-D" in line:
            yield from (Edit("flag", file, number, 1, new) for new in rewrites(line, line, DEFINITIONS))
        for flag in FLAGS:
            if re.match(r"C(XX)?FLAGS *[+:?]?=.*[^\\]\n", line):
                yield Edit("flag", file, number, 1, f"{line.rstrip()} {flag}\n")
            elif re.match(r"\s*add_(library|executable)\b", line):
                yield Edit("flag", file, number, 0, f"add_compile_options({flag})\n")
            elif re.search(r"\bc(pp)?_args *: *\[", line):
                yield Edit("flag", file, number, 1, re.sub(r"_args *: *\[", rf"\g<0>'{flag}', ", line))


def data_edits(file: str, lines: list[str]) -> Iterator[Edit]:
    yield Edit("data", file, 1, 0, None)
    for number, line in enumerate(lines, 1):
        for rule in DATA:
            yield from (Edit("data", file, number, 1, new) for new in itertools.islice(rewrites(line, line, [rule]), 1))


def edits_of(clone: Repository, file: str) -> Iterator[Edit]:
    is_build_file = re.fullmatch(r"CMakeLists\.txt|meson\.build|Makefile.*|.*\.(cmake|mk)", PurePath(file).name)
    make = code_edits if file.endswith(CODE) else flag_edits if is_build_file else data_edits
    return make(file, read_lines(clone, file))


def matches(file: str, patterns: list[str]) -> bool:
    return any(fnmatch(file, pattern) for pattern in patterns)


def shuffled_edits(clone: Repository, patterns: list[str], kinds: list[str], seed: int) -> Iterator[Edit]:
    """The kinds take turns, so that the rare ones are tried too."""
    files = [file for file in clone.files("HEAD") if matches(file, patterns) and (clone.root / file).is_file()
             and not (clone.root / file).is_symlink()]
    if not files:
        raise TrialError("no file of the repository matches --files")
    edits = [edit for file in files for edit in edits_of(clone, file)]
    random.Random(seed).shuffle(edits)
    turns = itertools.zip_longest(*([edit for edit in edits if edit.kind == kind] for kind in kinds))
    return (edit for turn in turns for edit in turn if edit)
