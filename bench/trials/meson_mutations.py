"""Faults in Meson's files: in what is built, and in what its test runner is told."""

import re
from typing import Iterator

from trials.calls import Call, meson_calls
from trials.edits import NEXT_NUMBER, Edit, Rule, Text, swaps
from trials.settings import ENVIRONMENTS

LEFT_ALONE = re.compile(r"project|message|warning|error|summary|install_\w+|generate|get_option")
VALUES: dict[str, list[Rule]] = {
    "flip a switch": swaps(("true", "false"), ("enabled", "disabled")),
    "alter an argument": [NEXT_NUMBER, (r"'([^'\n]*\w)'", r"'\1_2'"), ("build_dir", "source_dir"),
                          ("source_dir", "build_dir")],
    "shorten timeout": [(r"^(timeout\s*:\s*)\d+", r"\g<1>1")]}
TARGET_KEYWORDS = ("name_suffix: 'bin'", "build_by_default: false", "link_args: '-nostartfiles'")
TEST_KEYWORDS = ("should_fail: true", "timeout: 1", "workdir: meson.current_source_dir()", "protocol: 'tap'",
                 "args: '--verbose'", "priority: 1000", *(f"env: ['{setting}']" for setting in ENVIRONMENTS))


def call_edits(kind: str, text: Text, call: Call) -> Iterator[Edit]:
    if not text.content[:call.start].rpartition("\n")[2].strip():
        yield text.replace(kind, "delete a command", call.start, call.end, "")
    # A test under another name is another test.
    arguments = call.arguments[1:] if call.name in ("test", "option") else call.arguments
    for start, end in arguments:
        yield from text.rewrite(kind, VALUES, start, end)
    for start, end in arguments + call.items:
        comma = re.compile(r"\s*,").match(text.content, end)
        yield text.replace(kind, "drop an argument", start, comma.end() if comma else end, "")


def meson_edits(text: Text) -> Iterator[Edit]:
    for call in meson_calls(text.content):
        if LEFT_ALONE.fullmatch(call.name) or not call.arguments:
            continue
        kind = "property" if call.name in ("test", "add_test_setup", "environment") else "build"
        yield from call_edits(kind, text, call)
        for keyword in {"test": TEST_KEYWORDS, "executable": TARGET_KEYWORDS}.get(call.name, ()):
            name = keyword.partition(":")[0]
            if not re.search(rf"\b{name}\s*:", text.content[call.start:call.end]):
                yield text.insert(kind, "add " + name, call.arguments[-1][1], ", " + keyword)
    yield from text.rewrite_lines("build", {"negate a condition": [(r"^(\s*(?:el)?if )([^#\n]+)", r"\1not (\2)")],
                                            "delete a line": [(r"^\s*\w+ *\+=.*\n", "")]}, r"\s*#")
