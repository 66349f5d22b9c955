"""Faults in CMake's files: in what is built, in its flags, and in what CTest is told."""

import re
from typing import Iterator

from trials.calls import Call, cmake_calls
from trials.cmake_trace import Trace
from trials.edits import NEXT_NUMBER, Edit, Rule, Text, swaps
from trials.settings import ENVIRONMENTS, FLAGS

# An edit to these breaks the syntax, or reaches no test.
LEFT_ALONE = re.compile(r"end\w+|else|function|macro|project|cmake_\w+|message|install|export|mark_as_advanced")
CONDITIONS = ("if", "elseif")
TEST_COMMANDS = re.compile(r"add_test|set_tests_properties|\w+_discover_tests|gtest_add_tests")
FILE_COMMANDS = ("file", "configure_file", "make_directory", "execute_process", "add_custom_command",
                 "add_custom_target")

SWITCHES = swaps(("ON", "OFF"), ("On", "Off"), ("TRUE", "FALSE"), ("SHARED", "STATIC"), ("COPYONLY", "@ONLY"))
ARGUMENTS: dict[str, list[Rule]] = {
    "drop an argument": [(r"(?s).+", "")],
    "alter an argument": [NEXT_NUMBER, (r'^(?![A-Z_]+$)(.*[\w}*])(?=/?"?$)', r"\g<0>_2"),
                          ("BINARY_DIR", "SOURCE_DIR"), ("SOURCE_DIR", "BINARY_DIR"), (r"CMAKE_CURRENT_", "CMAKE_")]}
TARGET_PROPERTIES = ("OUTPUT_NAME {}_2", "SUFFIX .bin", "RUNTIME_OUTPUT_DIRECTORY ${{CMAKE_BINARY_DIR}}/programs",
                     "EXCLUDE_FROM_ALL TRUE", "SKIP_BUILD_RPATH TRUE", "BUILD_WITH_INSTALL_RPATH TRUE",
                     "LINK_FLAGS -nostartfiles")
TEST_PROPERTIES = ("WILL_FAIL TRUE", "TIMEOUT 1", 'PASS_REGULAR_EXPRESSION "All is well"',
                   'FAIL_REGULAR_EXPRESSION "[a-z]"', "REQUIRED_FILES settings.ini",
                   "WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}", "WORKING_DIRECTORY ${CMAKE_BINARY_DIR}/scratch",
                   "ENVIRONMENT_MODIFICATION PATH=set:${CMAKE_BINARY_DIR}", "COST 1000",
                   *(f"ENVIRONMENT {setting}" for setting in ENVIRONMENTS))


def call_edits(kind: str, text: Text, call: Call) -> Iterator[Edit]:
    if call.name in CONDITIONS:
        start, end = text.content.index("(", call.start) + 1, call.end - 1
        yield text.replace(kind, "negate a condition", start, end, f"NOT ({text.content[start:end]})")
        return
    suffix = " that makes files" if call.name in FILE_COMMANDS else ""
    if call.name not in ("foreach", "while"):
        yield text.replace(kind, "delete a command" + suffix, call.start, call.end, "")
    rules = {"flip a switch": SWITCHES}
    if call.name != "option":
        rules |= {name + (suffix and " of a command" + suffix): rule for name, rule in ARGUMENTS.items()}
    # The first argument is the thing's name, which other commands refer to.
    for start, end in call.arguments[0 if call.name.endswith("definitions") else 1:]:
        yield from text.rewrite(kind, rules, start, end)


def additions(text: Text, position: int, targets: list[str], tests: list[str]) -> Iterator[Edit]:
    def add(kind: str, setting: str, command: str) -> Edit:
        return text.insert(kind, "add " + setting, position, f"\n{command}\n")

    for target in targets:
        for setting in TARGET_PROPERTIES:
            value = setting.format(target.strip('"'))
            yield add("build", setting.split()[0], f"set_target_properties({target} PROPERTIES {value})")
        yield from (add("flag", flag, f"target_compile_options({target} PRIVATE {flag})") for flag in FLAGS)
    for test, following in zip(tests, [*tests[1:], None]):
        for setting in [*TEST_PROPERTIES, *([f"DEPENDS {following}"] if following else [])]:
            yield add("property", setting.split()[0], f"set_tests_properties({test} PROPERTIES {setting})")


def cmake_edits(text: Text, trace: Trace) -> Iterator[Edit]:
    for call in cmake_calls(text.content):
        if LEFT_ALONE.fullmatch(call.name) or not trace.ran(text.file, text.line_at(call.start)):
            continue
        words = [text.content[start:end] for start, end in call.arguments]
        is_test = TEST_COMMANDS.fullmatch(call.name) or (call.name == "set_property" and words[:1] == ["TEST"])
        yield from call_edits("property" if is_test else "build", text, call)
        if call.name == "add_test" and len(words) > 1:
            yield text.insert("property", "add an argument", call.arguments[-1][1], " --verbose")
            yield from additions(text, call.end, [], [words[1] if words[0] == "NAME" else words[0]])
        elif call.name in ("add_executable", "add_library"):
            yield from additions(text, call.end, words[:1], [])
        elif call.name == "set_tests_properties" and "PROPERTIES" in words:
            pairs = call.arguments[words.index("PROPERTIES") + 1:]
            for name, value in zip(pairs[::2], pairs[1::2]):
                yield text.replace("property", "drop a property", name[0], value[1], "")
                if text.content[name[0]:name[1]] == "TIMEOUT":
                    yield text.replace("property", "shorten TIMEOUT", *value, "1")
    # One target or test alone is the harder case: no other failure can block in its place.
    yield from additions(text, len(text.content), unnamed(trace.targets, text), unnamed(trace.tests, text))


def unnamed(names: dict[str, list[str]], text: Text) -> list[str]:
    """Those that a loop or a function makes; the others have been edited where they are made."""
    return [f'"{name}"' for name in names.get(text.file, [])
            if not re.search(rf'(?i:add_(executable|library|test))\s*\(\s*(NAME\s+)?"?{re.escape(name)}["\s]',
                             text.content)]


def cmake_script_edits(text: Text) -> Iterator[Edit]:
    for call in cmake_calls(text.content):
        if not LEFT_ALONE.fullmatch(call.name):
            yield from call_edits("script", text, call)
