"""Compiler caches and distributed compilers, as launchers and inside CC."""

import shutil
import socket
import subprocess
import time

import pytest

import library


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def rebuild(project, *words, **env):
    shutil.rmtree(project.root / ".flakecov/build")
    return project.flakecov("run", *words, **env)


def ccache_hits(project):
    counters = dict(line.split("\t") for line in project.sh("ccache", "--print-stats").stdout.splitlines())
    project.sh("ccache", "--zero-stats")
    return int(counters["direct_cache_hit"]) + int(counters["preprocessed_cache_hit"])


@pytest.mark.parametrize("cmake, env", [
    ("set_target_properties(shop PROPERTIES C_COMPILER_LAUNCHER ccache)", {}),
    ("set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ccache)", {}),
    ("", {"CC": "ccache gcc"}),
    ("", {"CC": "/usr/lib/ccache/gcc"}),
])
def test_ccache_keeps_its_hits_and_never_returns_other_probes(project, tmp_path, cmake, env):
    project.env |= env | {"CCACHE_DIR": str(tmp_path / "cache")}
    library.create(project, cmake)
    library.record(project)
    library.break_price(project)
    broken = project.commit()
    # The broken source is in the cache without probes.
    rebuild(project, "--base", broken, "--trust-base")
    ccache_hits(project)
    library.assert_told_apart(rebuild(project))
    assert ccache_hits(project) >= 2


def test_ccache_in_front_of_the_wrapper_never_answers_for_it(project, tmp_path):
    project.env["CCACHE_DIR"] = str(tmp_path / "cache")
    library.create(project)
    build = ["--build", "for f in main price; do /usr/bin/ccache gcc -c $f.c; done; gcc main.o price.o -o shop"]
    library.record(project, *build, "--", "./shop", "price")
    library.break_price(project)
    project.flakecov("run", "--base", project.commit(), "--trust-base", *build, "--", "./shop", "price")
    result = project.flakecov("run", *build, "--", "./shop", "price")
    assert result.verdict("./shop price") == "suspect", result.output


def test_sccache(project, tmp_path):
    project.env |= {"SCCACHE_DIR": str(tmp_path / "cache"), "SCCACHE_SERVER_PORT": str(free_port()),
                    "SCCACHE_IDLE_TIMEOUT": "60", "CMAKE_C_COMPILER_LAUNCHER": "sccache"}
    subprocess.run(["sccache", "--start-server"], env=project.env, check=True, stdout=subprocess.DEVNULL)
    try:
        library.create(project)
        library.record(project)
        library.break_price(project)
        library.assert_told_apart(rebuild(project))
        hits = next(line for line in project.sh("sccache", "-s").stdout.splitlines() if line.startswith("Cache hits"))
        assert int(hits.split()[-1]) >= 2
    finally:
        project.sh("sccache", "--stop-server")


def test_distcc_on_loopback(project, tmp_path):
    port = free_port()
    log = tmp_path / "distccd.log"
    with log.open("w") as stream:
        server = subprocess.Popen(["distccd", "--daemon", "--no-detach", "--listen", "127.0.0.1", "--port", str(port),
                                   "--allow", "127.0.0.1", "--jobs", "2", "--log-stderr", "--log-level", "info",
                                   "--enable-tcp-insecure"], stderr=stream)
    try:
        for _ in range(100):
            if "listening on" not in log.read_text():
                time.sleep(0.1)
        project.env |= {"DISTCC_HOSTS": f"127.0.0.1:{port}", "DISTCC_FALLBACK": "0", "DISTCC_DIR": str(tmp_path / "d"),
                        "CMAKE_C_COMPILER_LAUNCHER": "distcc"}
        library.create(project)
        library.record(project)
        earlier = log.read_text().count("COMPILE_OK")
        library.break_price(project)
        library.assert_told_apart(rebuild(project))
        assert log.read_text().count("COMPILE_OK") >= earlier + 2
    finally:
        server.terminate()
        server.wait()
