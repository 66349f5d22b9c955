"""Sanitizers report, and heed their suppressions, as they do without flakecov."""

import pytest

from project import SOURCES

PROGRAM = SOURCES / "tests/programs/faults.c"
REPORTS = {"address": "heap-use-after-free", "leak": "detected memory leaks", "thread": "data race",
           "undefined": "signed integer overflow", "memory": "use-of-uninitialized-value"}


def run(project, cc, sanitizer, **env):
    program = project.root.parent / "faults"
    built = project.sh(*cc.split(), "-g", "-w", f"-fsanitize={sanitizer}", "-fno-sanitize-recover=all", PROGRAM,
                       "-o", program)
    assert built.returncode == 0, built.stdout
    project.commit()
    log = project.root.parent / "log"
    result = project.flakecov("run", "--retries", "0", "--", "sh", "-c", f"timeout 60 {program} {sanitizer} 2>{log}",
                              **env)
    return next(iter(result.tests.values()))["outcome"], log.read_text()


@pytest.mark.parametrize("cc, sanitizer", [
    *(("gcc", name) for name in REPORTS if name != "memory"),
    ("gcc -static-libasan", "address"),
    ("gcc -static-libtsan", "thread"),
    *(("clang-19", name) for name in REPORTS),
])
def test_a_report_names_its_place(project, cc, sanitizer):
    outcome, log = run(project, cc, sanitizer)
    assert outcome != "passed" and REPORTS[sanitizer] in log and "faults.c:" in log, log


@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
@pytest.mark.parametrize("sanitizer, variable, rule", [
    ("thread", "TSAN_OPTIONS", "race:^count$"),
    ("leak", "LSAN_OPTIONS", "leak:^leak$"),
])
def test_a_suppression_holds(project, cc, sanitizer, variable, rule):
    project.write({"rules": rule + "\n"})
    outcome, log = run(project, cc, sanitizer, **{variable: f"suppressions={project.root / 'rules'}"})
    assert outcome == "passed", log


@pytest.mark.parametrize("options, outcome", [("", "failed"), ("verify_asan_link_order=0", "passed")])
@pytest.mark.parametrize("main", ["int f(int*), n; int main(void) { return f(&n); }",
                                  'void* dlopen(const char*, int); int main(void) { return !dlopen("../l.so", 2); }'])
def test_a_program_that_loads_address_sanitizer_too_late_ends_as_plainly(project, tmp_path, main, options, outcome):
    project.write({"l.c": "int f(int* p) { return *p; }", "t.c": main})
    project.commit()
    project.sh("sh", "-c", f"gcc -shared -fPIC -fsanitize=address l.c -o {tmp_path}/l.so"
                           f" && gcc t.c -Wl,--as-needed {tmp_path}/l.so -o {tmp_path}/t")
    assert (project.sh(tmp_path / "t", ASAN_OPTIONS=options).returncode == 0) == (outcome == "passed")
    result = project.flakecov("run", "--", tmp_path / "t", ASAN_OPTIONS=options)
    assert [test["outcome"] for test in result.tests.values()] == [outcome]
