"""Makes small faults in a project's files, by their text alone. Many will not compile; the build sorts them out."""

import itertools
import os
import random
import re
from fnmatch import fnmatch
from pathlib import PurePath
from typing import Callable, Iterator

from trials.cmake_mutations import cmake_edits, cmake_script_edits
from trials.cmake_trace import Trace
from trials.edits import Edit as Edit
from trials.edits import NEXT_NUMBER, Rule, Text, read_lines, rewrites, split_lines
from trials.line_mutations import make_edits, script_edits, template_edits
from trials.meson_mutations import meson_edits
from trials.process import TrialError
from trials.repository import CODE, Repository
from trials.settings import FLAGS

CODE_KINDS = ("statement", "deletion", "macro", "constant", "declaration", "layout")
KINDS = (*CODE_KINDS, "flag", "data", "build", "script", "property")
MISS_COST = 4  # the turns that an operator waits after a mutant that did not count

OPERATORS: list[Rule] = [
    ("==", "!="), ("!=", "=="), (" < ", " >= "), (" < ", " <= "), (" > ", " <= "), (" <= ", " < "), (" >= ", " < "),
    (" && ", " || "), (r" \|\| ", " && "), (r" \+ ", " - "), (" - ", " + "), (r"\+=", "-="), (r"\+\+", "--"),
    (r"\|=", "&="), (" >> ", " << "), (r"!(?=[\w(])", ""), (r"\bbreak;", "continue;"), (r"\bcontinue;", "break;")]
CONSTANTS: list[Rule] = [
    NEXT_NUMBER,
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
DATA: dict[str, Rule] = {"delete a line": (r"^.*\S.*\n", ""), "alter a character": (r"[^\W_]", "~")}

COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
SIMPLE_STATEMENT = re.compile(r"\s+(break|continue|return\b.*|[\w*(+-][^\s=(]*\s*[-+|&]?[=(].*|\S+(\+\+|--));\s*")
MEMBER = re.compile(r"\s+((?!return|goto|delete)\w[\w:<>]*[\s*]+[\w\s*]+(\[.*\])?;|\w+,)\s*")


def masked(lines: list[str]) -> list[str]:
    """Each character stays in its place, but comments are blank and literals hold only @."""
    def mask(found: re.Match[str]) -> str:
        text = found[0]
        return re.sub(".", " ", text) if text[0] == "/" else text[0] + re.sub(".", "@", text[1:-1]) + text[-1]
    return split_lines(COMMENT_OR_LITERAL.sub(mask, "".join(lines)))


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
            yield from (Edit("flag", file, number, 1, new, "alter a definition")
                        for new in rewrites(line, line, DEFINITIONS))
        for flag in FLAGS:
            if re.match(r"C(XX)?FLAGS *[+:?]?=.*[^\\]\n", line):
                yield Edit("flag", file, number, 1, f"{line.rstrip()} {flag}\n", "add " + flag)
            elif re.match(r"\s*add_(library|executable)\b", line):
                yield Edit("flag", file, number, 0, f"add_compile_options({flag})\n", "add " + flag)
            elif re.search(r"\bc(pp)?_args *: *\[", line):
                yield Edit("flag", file, number, 1, re.sub(r"_args *: *\[", rf"\g<0>'{flag}', ", line), "add " + flag)


def data_edits(file: str, lines: list[str]) -> Iterator[Edit]:
    yield Edit("data", file, 1, 0, None, "delete the file")
    for number, line in enumerate(lines, 1):
        for operator, rule in DATA.items():
            if (new := next(rewrites(line, line, [rule]), None)) is not None:
                yield Edit("data", file, number, 1, new, operator)


def edits_of(clone: Repository, file: str, trace: Trace) -> Iterator[Edit]:
    name, lines = PurePath(file).name, read_lines(clone, file)
    text = Text(file, "".join(lines))
    if file.endswith(CODE):
        return code_edits(file, lines)
    if re.fullmatch(r"(?!Makefile\.).*\.in|.*\.h(pp)?\.(cmake|meson)", name):
        return template_edits(text)
    if name.endswith(".cmake") and trace.lines and file not in trace.lines:
        return cmake_script_edits(text)
    if name == "CMakeLists.txt" or name.endswith(".cmake"):
        return itertools.chain((edit for edit in flag_edits(file, lines)
                                if edit.old_line_count or trace.ran(file, edit.line)), cmake_edits(text, trace))
    if name in ("meson.build", "meson.options", "meson_options.txt"):
        return itertools.chain(flag_edits(file, lines), meson_edits(text))
    if re.fullmatch(r"(GNUm|M|m)akefile.*|configure\.ac|.*\.(mk|am)", name):
        return itertools.chain(flag_edits(file, lines), make_edits(text))
    if name.endswith((".sh", ".bash", ".py", ".pl")) or text.content.startswith("#!"):
        return script_edits(text, os.access(clone.root / file, os.X_OK))
    return data_edits(file, lines)


def matches(file: str, patterns: list[str]) -> bool:
    return any(fnmatch(file, pattern) for pattern in patterns)


def by_operator(edits: list[Edit], counted: Callable[[Edit], bool]) -> Iterator[Edit]:
    """The operators take turns. One whose mutants do not count gets fewer, since each costs a build."""
    waiting: dict[str, list[Edit]] = {}
    for edit in edits:
        waiting.setdefault(edit.operator, []).append(edit)
    turns = dict.fromkeys(waiting, 0)
    while turns:
        operator = min(turns, key=turns.__getitem__)
        yield (edit := waiting[operator].pop(0))
        turns[operator] += 1 if counted(edit) else MISS_COST
        if not waiting[operator]:
            del turns[operator]


def shuffled_edits(clone: Repository, patterns: list[str], kinds: list[str], seed: int, trace: Trace | None = None,
                   counted: Callable[[Edit], bool] = lambda edit: True) -> Iterator[Edit]:
    """The kinds take turns, so that the rare ones are tried too. `counted` is asked about edits already given."""
    files = [file for file in clone.files("HEAD") if matches(file, patterns) and (clone.root / file).is_file()
             and not (clone.root / file).is_symlink()]
    if not files:
        raise TrialError("no file of the repository matches --files")
    edits = [edit for file in files for edit in edits_of(clone, file, trace or Trace())]
    random.Random(seed).shuffle(edits)
    turns = itertools.zip_longest(*(by_operator([edit for edit in edits if edit.kind == kind], counted)
                                    for kind in kinds))
    return (edit for turn in turns for edit in turn if edit)
