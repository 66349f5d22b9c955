"""Input up to and past the stated limits, under a cap on memory and on processor time."""

import pytest

import library
from project import FLAKECOV, PREFIX


def capped(project, mebibytes, *words):
    return project.sh("prlimit", f"--as={mebibytes << 20}", "--cpu=20", FLAKECOV, *words)


def suite_of(text):
    return f"<testsuite>{text}</testsuite>".encode()


@pytest.mark.parametrize("report, cause", [
    (lambda: suite_of("<testsuite>" * 200_000 + "</testsuite>" * 200_000), "nested deeper"),
    (lambda: suite_of("<a/>" * 3_000_000), "3,000,000 tags"),
    (lambda: suite_of("<a" + " b=''" * 6_000_001 + "/>"), "6,000,000 attributes"),
    (lambda: suite_of("<testcase name='a'/>" * 1_000_001), "1,000,000 test cases"),
    (lambda: b"<!DOCTYPE a [<!ENTITY a 'aa'><!ENTITY b '&a;&a;'>]>" + suite_of("<testcase name='&b;'/>"), "entities"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_report_past_a_limit_is_refused(project, tmp_path, report, cause):
    (tmp_path / "junit.xml").write_bytes(report())
    done = capped(project, 512, "import", "--commit", "c", tmp_path / "junit.xml")
    (tmp_path / "junit.xml").unlink()
    assert done.returncode == 2 and cause in done.stdout, done.stdout


def test_endless_input_is_refused(project):
    project.commit()
    done = capped(project, 512, "import", "/dev/zero")
    assert done.returncode == 2 and "128 MiB" in done.stdout, done.stdout
    (project.root / "flakecov.toml").symlink_to("/dev/zero")
    done = capped(project, 128, "run")
    assert done.returncode == 2 and "64 KiB" in done.stdout, done.stdout


def test_a_program_with_too_many_cases_is_refused(project):
    project.write({"many.c": """
        #include <flakecov.h>
        int main(void) {
          for (int count = 0; count <= 1000000; ++count) flakecov_case_selected("case");
        }
        """})
    project.commit()
    done = capped(project, 1024, "run", "--build", f"cc '-I{PREFIX}/include' many.c -o many", "--", "./many")
    assert done.returncode == 2 and "1,000,000 test cases" in done.stdout, done.stdout


def test_a_test_that_prints_more_than_fits_in_memory_is_judged(project):
    library.create(project, 'add_test(loud sh -c "test ! -e $FLAKE_FILE || ! head -c 1G /dev/zero")')
    library.record(project)
    project.flake.touch()
    done = capped(project, 400, "run", "--jobs", "1")
    assert done.returncode == 0 and "FLAKY  loud" in done.stdout, done.stdout
    assert (project.root / ".flakecov/history.db").stat().st_size < 1 << 20
