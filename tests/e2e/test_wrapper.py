"""What the compiler and the user see of the wrapper."""

import json
import shlex
import subprocess

import pytest

import library
from project import PREFIX

WRAPPER = PREFIX / "bin" / "flakecov-cc"
COMPILERS = ["gcc", "clang-19"]


def build(project, command, **env):
    """Builds the work tree's edits with a shell command. Returns the probes and what the command printed."""
    result = project.flakecov("diff", "--base", "HEAD", "--trust-base", "--build", f"({command}) >../log 2>&1", **env)
    return result, (project.root.parent / "log").read_text()


@pytest.fixture
def edited(project):
    library.create(project)
    project.edit("price.c", "n * RATE;", "n * RATE + 1;")
    return project


def test_outside_a_build_it_only_runs_the_compiler(edited):
    assert edited.sh(WRAPPER, "gcc", "-c", "price.c").returncode == 0
    probed = (edited.root / "price.o").read_bytes()
    edited.sh("gcc", "-c", "price.c")
    assert probed == (edited.root / "price.o").read_bytes()
    assert edited.sh(WRAPPER, "gcc", "-c", "missing.c").returncode == 1
    assert edited.sh(WRAPPER, "no-such-compiler").returncode == 127


def test_under_the_compilers_name_it_finds_the_real_one(edited, tmp_path):
    for folder in ("one", "two"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "gcc").symlink_to(WRAPPER)
    done = edited.sh("gcc", "-dumpversion", PATH=f"{tmp_path}/one:{tmp_path}/two:/usr/bin")
    assert done.stdout == edited.sh("/usr/bin/gcc", "-dumpversion").stdout


def test_an_unaffected_unit_only_gains_the_section_flags(project, tmp_path):
    spy = tmp_path / "spy-cc"
    spy.write_text(f'#!/bin/sh\necho "$*" >> {tmp_path}/calls\nexec gcc "$@"\n')
    spy.chmod(0o755)
    library.create(project, "set(CMAKE_EXPORT_COMPILE_COMMANDS ON)\nadd_library(more other.c)")
    library.record(project, CC=str(spy))
    library.break_price(project)
    (tmp_path / "calls").unlink()
    (project.root / "other.c").touch()
    library.assert_told_apart(project.flakecov("run", CC=str(spy)))

    listed = json.loads((project.root / ".flakecov/build/compile_commands.json").read_text())[0]
    calls = [call.split() for call in (tmp_path / "calls").read_text().splitlines() if "more.dir/other.c.o" in call]
    depfile_words = ["-MD", "-MT", "CMakeFiles/more.dir/other.c.o", "-MF", "CMakeFiles/more.dir/other.c.o.d"]
    assert calls == [["-ffunction-sections", "-fdata-sections"] + depfile_words + shlex.split(listed["command"])[1:]]


@pytest.mark.parametrize("cc", COMPILERS)
def test_diagnostics_and_depfiles_are_those_of_the_original(project, cc):
    library.create(project)
    project.edit("price.c", "    return n * RATE;", "    int unused; return n * RATE + 1;")
    command = f"{cc} -Wall -g -MD -MP -c price.c && cat price.d"
    result, printed = build(project, command)
    assert result.report["probes"] and b"__flakecov_hits" in (project.root / "price.o").read_bytes()
    assert "unused" in printed
    assert printed.replace("\\\n", "").split() == project.sh("sh", "-c", command).stdout.replace("\\\n", "").split()


@pytest.mark.parametrize("cc", COMPILERS)
def test_added_braces_hide_no_error(project, cc):
    library.create(project)
    project.edit("price.c", "  return n * 10;", "  if (n < 0)\n    n = 1;\n    n += 2;\n  return n * 10;")
    project.commit()
    project.edit("price.c", "n = 1;", "n = 2;")
    result, printed = build(project, f"{cc} -Wall -Werror -c price.c")
    assert result.status == 3 and "misleading-indentation" in printed
    assert not (project.root / "price.o").exists()


@pytest.mark.parametrize("command", [
    "gcc main.c price.c other.c -o shop",
    "gcc -c main.c price.c && gcc -x c other.c -x none main.o price.o -o shop",
    "gcc -x c - -c -o other.o < /dev/null && gcc -Wp,-MMD,p.d -c price.c && gcc main.c price.o -o shop",
    "echo '-c price.c' > ../args && gcc @../args -gsplit-dwarf -g && test -f price.dwo && gcc main.c price.o -o shop",
    "flakecov-cc /usr/bin/gcc -flto -O2 -c price.c main.c && flakecov-cc /usr/bin/gcc -flto price.o main.o -o shop",
    "clang-19 -o shop -- main.c price.c",
])
def test_any_way_of_compiling_gets_probes(edited, command):
    edited.flake.touch()
    arguments = ["--base", "HEAD", "--trust-base", "--build", command, "--", "./shop"]
    for test, verdict in (("price", "suspect"), ("flake", "flaky")):
        result = edited.flakecov("run", *arguments, test)
        assert [found["verdict"] for found in result.tests.values()] == [verdict], result.output


def test_a_probed_program_alone_behaves_as_a_plain_one(edited):
    build(edited, "gcc main.c price.c -o shop")
    before = sorted(edited.root.parent.rglob("*"))
    assert [edited.sh("./shop", test).returncode for test in ("price", "flake")] == [1, 0]
    assert sorted(edited.root.parent.rglob("*")) == before


def test_a_probed_object_links_without_the_runtime(edited):
    build(edited, "gcc -c price.c")
    assert edited.sh("gcc", "main.c", "price.o", "-o", "shop").returncode == 0
    assert edited.sh("./shop", "price").returncode == 1


def test_a_compiler_that_hides_the_probes_gives_unknown(edited, tmp_path):
    remote = tmp_path / "remote-cc"
    remote.write_text('#!/bin/sh\nunset LD_PRELOAD\nexec gcc "$@"\n')
    remote.chmod(0o755)
    result = edited.flakecov("run", "--base", "HEAD", "--trust-base", CC=str(remote))
    assert result.verdict("price") == "unknown" and "probes" in result.tests["price"]["reason"]


def test_it_dies_as_the_compiler_does(edited, tmp_path):
    dying = tmp_path / "dying-cc"
    dying.write_text("#!/bin/sh\nkill -TERM $$\n")
    dying.chmod(0o755)
    build(edited, "true")
    session = {"FLAKECOV_SESSION": str(edited.root / ".flakecov/build/flakecov-state")}
    done = subprocess.run([WRAPPER, dying, "-c", "other.c"], cwd=edited.root, env=edited.env | session)
    assert done.returncode == -15


def test_a_changed_loop_is_still_vectorised(project):
    project.write({"sum.c": """
        void scale(float* restrict out, const float* restrict in, int n) {
          for (int i = 0; i < n; ++i) {
            out[i] = in[i] * 2;
          }
        }
        """})
    project.commit()
    project.edit("sum.c", "* 2", "* 3")
    result, _ = build(project, "gcc -O3 -fopt-info-vec-optimized=../vectors -c sum.c")
    assert result.report["probes"] and b"__flakecov_probed" in (project.root / "sum.o").read_bytes()
    assert "loop vectorized" in (project.root.parent / "vectors").read_text()


def test_a_program_with_a_shared_libgcc_gets_its_listener(project):
    project.write({"cases.cpp": """
        #define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
        #include <doctest/doctest.h>
        TEST_CASE("one") {}
        """})
    project.commit()
    build(project, "g++ -c cases.cpp && g++ -shared-libgcc cases.o -o cases")
    assert b"flakecov-listener:" in (project.root / "cases").read_bytes()


@pytest.mark.parametrize("cc", COMPILERS)
def test_an_inline_function_of_c_takes_probes(project, cc):
    project.write({"twice.c": "inline int twice(int n) {\n  return n * 2;\n}\nextern int twice(int n);\n"})
    project.commit()
    project.edit("twice.c", "* 2", "* 3")
    result, printed = build(project, f"{cc} -std=c99 -Wall -pedantic-errors -c twice.c")
    assert result.report["probes"] and printed == ""
