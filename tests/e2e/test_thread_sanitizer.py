"""The runtime and the file watcher, themselves compiled with ThreadSanitizer."""

from project import SOURCES


def test_the_runtime_has_no_race(project):
    runtime = SOURCES / "runtime"
    program = project.root.parent / "busy"
    # The sanitizer calls setrlimit before it can run instrumented code.
    watcher = [source for source in runtime.glob("watcher/*.c") if source.name != "confinement.c"]
    built = project.sh("gcc", "-fsanitize=thread", "-g", "-O2", "-w", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE",
                       f"-I{SOURCES}", SOURCES / "tests/programs/busy_threads.c", *runtime.glob("*.c"),
                       *runtime.glob("module/*.c"), *watcher, "-o", program)
    assert built.returncode == 0, built.stdout
    project.commit()
    # With a base, the whole table of hits is shared.
    for _ in range(2):
        result = project.flakecov("run", "--", "timeout", "60", program, TSAN_OPTIONS="halt_on_error=1")
        assert result.status == 0, result.output
        assert result.tests["busy"]["outcome"] == "passed"
