"""The runtime and the file watcher, themselves compiled with ThreadSanitizer."""

from project import SOURCES


def test_the_runtime_has_no_race(project):
    runtime = SOURCES / "runtime"
    program = project.root.parent / "busy"
    built = project.sh("gcc", "-fsanitize=thread", "-g", "-O2", "-w", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE",
                       f"-I{SOURCES}", SOURCES / "tests/programs/busy_threads.c", *runtime.glob("*.c"),
                       *runtime.glob("module/*.c"), *runtime.glob("watcher/*.c"), "-o", program)
    assert built.returncode == 0, built.stdout
    project.commit()
    # With a base, the whole table of hits is shared.
    for _ in range(2):
        # Naming the places of a race calls the watcher again, which can deadlock.
        result = project.flakecov("run", "--", "timeout", "60", program, TSAN_OPTIONS="symbolize=0:halt_on_error=1")
        assert result.status == 0, result.output
        assert result.tests["busy"]["outcome"] == "passed"
