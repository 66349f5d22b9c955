"""Options, flakecov.toml, help and doctor."""

import json
import re

import pytest

import shop
from project import FLAKECOV, PREFIX, SOURCES


def refusal(project, *words, **env):
    done = project.sh(FLAKECOV, *words, **env)
    assert done.returncode == 2, done.stdout
    return done.stdout


@pytest.mark.parametrize("words, message", [
    ("rnu", "Did you mean run?"),
    ("run --retires 1", "Did you mean --retries?"),
    ("run --retries -1", "--retries: expected a whole number of 0 or more"),
    ("run --retries 99999999999", "expected a whole number"),
    ("run --retries", "--retries"),
    ("run --allow flakey", "expected one of"),
    ("run --shard 3/2", "I from 1 to N"),
    ("run --shard auto", "CI_NODE_INDEX"),
    ("run --retry-test x", "PATTERN=N"),
    ("run make check", "goes after --"),
    ("run --trust-base", "needs --base"),
    ("run --base nowhere", "git fetch origin nowhere"),
    ("run --build-dir .", "holds the project's sources"),
    ("run --json .", "it is a folder"),
    ("run --store h.db --json h.db", "it is the store"),
    ("explain", "TEST is missing"),
    ("explain price", "there is no store"),
])
def test_wrong_usage_is_named_and_writes_nothing(project, words, message):
    shop.create(project)
    assert message in refusal(project, *words.split())
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_a_folder_outside_git_and_an_empty_repository_are_refused(project):
    assert "has no commits" in refusal(project, "run")
    project.sh("rm", "-rf", ".git")
    assert "not a git repository" in refusal(project, "run")
    assert list(project.root.iterdir()) == []


@pytest.mark.parametrize("text, message", [
    (b"isolate = true\nretires = 1\n", "flakecov.toml:2: unknown key 'retires'. Did you mean 'retries'?"),
    (b"[retry]\ndelya = 1\n", ":2: unknown key 'retry.delya'. Did you mean 'retry.delay'?"),
    (b"[retry]\nisolate = true\n", "above the first [section]"),
    (b"retries = 'two'", ":1: 'retries' must be a whole number"),
    (b"isolate = 1", "must be true or false"),
    (b"\nallow = ['flakey']", ":2: allow: expected one of"),
    (b"build-dir = 'a'\nbuild_dir = 'b'", "is set twice"),
    (b"base = main", "flakecov.toml:1:"),
    ("isolate = true".encode("utf-16"), "UTF-16"),
    (b"#" * 100_000, "at most 64 KiB"),
    (b"a." * 30_000 + b"a = 1", "dots"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_wrong_settings_file_is_named_with_its_line(project, text, message):
    shop.create(project)
    (project.root / "flakecov.toml").write_bytes(text)
    assert message in refusal(project, "run")


def checks(project, *words, **env):
    result = project.flakecov("doctor", *words, **env)
    return result.status, {check["topic"]: check for check in result.report["checks"]}


def test_paths_start_at_the_root_in_the_file_and_at_the_current_folder_when_typed(project):
    shop.create(project)
    root = project.root
    (root / "flakecov.toml").write_bytes("\ufeff# é\r\nstore = 'dépôt/h.db'\r\n[retry]\r\ndelay = 2\r\n".encode())
    project.root = root / "sub"
    project.root.mkdir()
    assert str(root / "dépôt/h.db") in checks(project)[1]["store"]["finding"]
    assert str(root / "sub/typed.db") in checks(project, "--store", "typed.db")[1]["store"]["finding"]


def test_doctor_says_how_to_mend_each_part(project):
    shop.create(project)
    status, found = checks(project)
    assert (status, found["base"]["health"], found["frameworks"]["health"]) == (0, "warning", "warning")
    assert not (project.root / ".flakecov").exists()

    assert project.flakecov("run").status == 0
    project.write({"t.cpp": "#include <gtest/gtest.h>\n"})
    project.commit()
    status, found = checks(project)
    assert {check["health"] for check in found.values()} == {"ok"}
    assert found["base"]["finding"].endswith("(1 commit back)")

    project.write({"bad.db": "not a database, but long enough to be taken for one"})
    status, found = checks(project, "--store", "bad.db", CC="no-such-compiler")
    assert (status, found["store"]["health"], found["C compiler"]["health"]) == (2, "problem", "problem")
    assert "CC" in found["C compiler"]["remedy"]


def test_every_option_is_in_the_man_page_and_the_completion(project):
    overview = project.sh(FLAKECOV, "--help").stdout
    commands = re.findall(r"^  ([a-z]+)  ", overview, re.MULTILINE)
    assert {"run", "explain", "doctor"} <= set(commands)
    page = project.sh("man", "--warnings", "-l", PREFIX / "share/man/man1/flakecov.1", MANWIDTH="200").stdout
    assert "warning:" not in page
    for command in commands:
        text = project.sh(FLAKECOV, command, "--help").stdout
        assert "Examples:" in text
        offered = complete(project, command, "--")
        for option in re.findall(r"^  (?:-\w, )?(--[a-z-]+)", text, re.MULTILINE):
            assert option in page and option in offered
    assert complete(project, "run", "--granularity", "h") == ["hybrid"]
    assert project.sh("zsh", "-n", PREFIX / "share/zsh/vendor-completions/_flakecov").returncode == 0


def complete(project, *words):
    script = 'source "$0"; COMP_WORDS=(flakecov "$@"); COMP_CWORD=$#; _flakecov; echo "${COMPREPLY[@]}"'
    completion = PREFIX / "share/bash-completion/completions/flakecov"
    return project.sh("bash", "-c", script, completion, *words).stdout.split()


def test_the_settings_in_the_manual_are_accepted(project):
    shop.create(project)
    pages = "".join(page.read_text() for page in (SOURCES / "docs").glob("*.md"))
    examples = re.findall(r"```toml\n(?!\[\[quarantine)(.*?)```", pages, re.DOTALL)  # quarantine has a file of its own
    assert len(examples) >= 4
    for example in examples:
        project.write({"flakecov.toml": example})
        assert "needs --base" in refusal(project, "run", "--trust-base"), example


def test_a_report_on_standard_output_is_alone_there(project):
    shop.create(project)
    done = project.sh("sh", "-c", f"{FLAKECOV} run --json - 2>/dev/null")
    assert [test["name"] for test in json.loads(done.stdout)["tests"]] == ["price", "flake"]
