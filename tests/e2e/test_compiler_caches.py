"""The real ccache, sccache and distcc behind the wrapper. Each test starts its own server, on loopback."""

import json
import re
import shutil
import socket
import subprocess
import time

import pytest

import library
import shop


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def serve(project):
    servers = []

    def start(port, *words, **env):
        servers.append(subprocess.Popen(words, env=project.env | env, stdin=subprocess.DEVNULL))
        while True:
            assert servers[-1].poll() is None
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.02)

    yield start
    for server in servers:
        server.terminate()
        server.wait()


# Each of these returns a function that counts the compiles that the tool has spared this machine.
def ccache(project, serve):
    project.env["CCACHE_DIR"] = str(project.root.parent / "cache")
    return lambda: int(re.search(r"direct_cache_hit\t(\d+)", project.sh("ccache", "--print-stats").stdout)[1])


def sccache(project, serve):
    port = free_port()
    project.env |= {"SCCACHE_DIR": str(project.root.parent / "cache"), "SCCACHE_SERVER_PORT": str(port)}
    serve(port, "sccache", SCCACHE_START_SERVER="1", SCCACHE_NO_DAEMON="1")

    def hits():
        report = json.loads(project.sh("sccache", "--show-stats", "--stats-format=json").stdout)
        return sum(report["stats"]["cache_hits"]["counts"].values())
    return hits


def distcc(project, serve):
    port, folder = free_port(), project.root.parent / "distcc"
    folder.mkdir()
    project.env |= {"DISTCC_HOSTS": f"127.0.0.1:{port}", "DISTCC_DIR": str(folder), "DISTCC_LOG": str(folder / "log"),
                    "DISTCC_VERBOSE": "1"}
    serve(port, "distccd", "--daemon", "--no-detach", "--log-stderr", "--jobs=1", "--listen=127.0.0.1",
          "--allow=127.0.0.1", f"--port={port}")
    return lambda: sum("other.c on 127.0.0.1" in line and "completed ok" in line for line in (folder / "log").open())


@pytest.mark.parametrize("tool", [ccache, sccache, distcc])
@pytest.mark.parametrize("way", ["launcher", "CC"])
def test_unaffected_units_use_the_tool_and_probes_never_come_from_it(project, serve, tool, way):
    name = tool.__name__
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    spared = tool(project, serve)
    options = [f"-DCMAKE_C_COMPILER_LAUNCHER={name}"] if way == "launcher" else []
    project.env["CC"] = "gcc" if way == "launcher" else f"{name} gcc"

    def fresh_run(*words):
        shutil.rmtree(project.root / ".flakecov/build", ignore_errors=True)
        return project.flakecov("run", *options, *words)

    project.write(shop.FILES | {"other.c": "int other(void) { return 1; }\n"})
    project.edit("CMakeLists.txt", "shop.c", "shop.c other.c")
    base = project.commit()
    assert fresh_run().status == 0
    # The tool first sees the broken text with no probes, as its own base.
    shop.break_price(project)
    project.commit()
    assert fresh_run("--base", "HEAD", "--store", "../unrelated.db").status == 1

    project.flake.touch()
    before = spared()
    result = fresh_run("--base", base)
    assert (result.verdict("price"), result.verdict("flake")) == ("suspect", "flaky")
    assert spared() > before


@pytest.mark.parametrize("cmake, cc", [("set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ccache)", "gcc"),
                                       ("set_target_properties(shop PROPERTIES C_COMPILER_LAUNCHER ccache)", "gcc"),
                                       ("", "/usr/lib/ccache/gcc")])
def test_a_cache_that_the_project_sets_or_that_bears_the_compilers_name(project, serve, cmake, cc):
    spared = ccache(project, serve)
    library.create(project, cmake)
    library.record(project, CC=cc)
    library.break_price(project)
    project.sh(cc, "-c", "price.c", "-o", "../warm.o")
    shutil.rmtree(project.root / ".flakecov/build")
    before = spared()
    library.assert_told_apart(project.flakecov("run", CC=cc))
    assert spared() >= before + 2


def test_a_cache_in_front_of_the_wrapper_never_answers_for_it(project, serve):
    ccache(project, serve)
    base = library.create(project, **{".gitignore": "*.o\nshop\n"})
    build = "for f in main price; do /usr/bin/ccache gcc -c $f.c; done; gcc main.o price.o -o shop"
    words = ["--trust-base", "--build", build, "--", "./shop", "price"]
    library.break_price(project)
    project.flakecov("run", "--base", project.commit(), *words)
    assert project.flakecov("run", "--base", base, *words).verdict("./shop price") == "suspect"
