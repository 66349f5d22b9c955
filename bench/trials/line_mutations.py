"""Faults in the files that are edited line by line: scripts, makefiles and templates."""

import re
from typing import Iterator

from trials.edits import NEXT_NUMBER, Edit, Rule, Text, split_lines, swaps

COMMENT = r"\s*(#|$)"
# A line that opens or closes a block cannot go alone.
BLOCK = r"\s*(if|then|elif|else|fi|for|while|do|done|case|esac|ifn?eq|ifn?def|endif|[{}]|;;)(\s|$)|.*(:|\)|\{)\s*$"

COMMANDS: dict[str, list[Rule]] = {
    "delete a line": [(rf"^(?!{BLOCK}).+\n?", ""), (r"^(?!\s*(if|for|while)\b).*\w\(.*\)\s*$", "")],
    "drop an argument": [(r"""(?<=[\w"'}]) +("[^"]*"|[-\w$./{}]+)(?=\s)""", "")],
    "alter a word": [(r"""(?<=[\s"'/=.])[a-zA-Z_][\w-]*(?=["']|\s*$)""", r"\g<0>_2")],
    "alter a number": [NEXT_NUMBER],
    "rename a variable": [(r"^\s*(export +)?\w+(?= *[:+?]?=)", r"\g<0>_2")]}
SCRIPT: dict[str, list[Rule]] = COMMANDS | {
    "flip a condition": [*swaps(("-eq", "-ne"), ("-z", "-n"), ("-gt", "-le"), ("-lt", "-ge"), ("==", "!="),
                                ("&&", "||"), ("and", "or"), ("True", "False"), ("true", "false")),
                         (r"(?<=\s)(!|not) ", "")]}
TEMPLATE: dict[str, list[Rule]] = {
    "delete a template's line": [(r"^(?!\s*#\s*(if|el|endif)).+\n?", "")],
    "alter a template": [NEXT_NUMBER, (r"@(\w+)@", r"@\1_2@"), (r"\$\{(\w+)\}", r"${\1_2}"),
                         (r"(?<![\w.])[1-9]\d+(?![\w.])", "1"), *swaps(("ifdef", "ifndef"), ("true", "false"))]}
AUTOMAKE_TESTS = re.compile(r"\w*(TESTS|TESTS_ENVIRONMENT|LOG_COMPILER|LOG_FLAGS|LOG_DRIVER)\s*\+?=")


def script_edits(text: Text, is_executable: bool) -> Iterator[Edit]:
    yield Edit("script", text.file, 1, 0, None, "delete the file")
    if is_executable:
        yield Edit("script", text.file, 1, 0, "", "lose the executable bit", mode=0o644)
    if first := re.match(r"#!.*", text.content):
        yield from text.rewrite("script", {"alter the interpreter": [(r"\bbash\b", "sh"), (r"/bin/", "/local/bin/"),
                                                                     (r"(?<=/)(ba)?sh$", r"\g<0> -eu")]}, *first.span())
    yield from text.rewrite_lines("script", SCRIPT, COMMENT)


def make_edits(text: Text) -> Iterator[Edit]:
    lines = split_lines(text.content)
    for edit in text.rewrite_lines("build", COMMANDS, COMMENT):
        first = edit.line - 1
        while first > 0 and lines[first - 1].endswith("\\\n"):
            first -= 1
        if AUTOMAKE_TESTS.match(lines[first]):
            edit.kind = "property"
        yield edit


def template_edits(text: Text) -> Iterator[Edit]:
    return text.rewrite_lines("build", TEMPLATE, r"\s*(/?\*|//|# |$)")
