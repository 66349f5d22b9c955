"""A probed object shares no symbol with the runtime, and yet no way of linking loses its hits."""

import pytest

import library

SOURCES = {
    "rate.h": "inline int rate(int n) {\n  if (n > 100) {\n    return 9;\n  }\n  return 10;\n}\n",
    "price.cpp": '#include "rate.h"\nint price(int n) { return n * rate(n); }\n',
    "tax.cpp": '#include "rate.h"\nint tax(int n) { return rate(n); }\n',
    "main.cpp": """
        #include <stdlib.h>
        #include <unistd.h>
        int price(int n);
        int tax(int n);
        int main(int argc, char** argv) {
          if (argv[argc - 1][0] == 'p') return price(200) != 1800;
          if (argv[argc - 1][0] == 't') return tax(200) != 9;
          return tax(1) != 10 || access(getenv("FLAKE_FILE"), F_OK) == 0;
        }
        """,
}
CMAKE = """
cmake_minimum_required(VERSION 3.20)
project(shop CXX)
include(CTest)
add_library(prices price.cpp tax.cpp)
add_executable(shop main.cpp)
target_link_libraries(shop prices)
foreach(name price tax flake)
  add_test(${name} shop ${name})
endforeach()
"""
COLLECTED = "-O1 -ffunction-sections -fdata-sections -Wl,--gc-sections"


@pytest.mark.parametrize("cxx, flags, shared", [
    ("g++", "-static", "OFF"),
    ("g++", "-O2 -flto -Wl,--gc-sections", "OFF"),
    ("g++", f"{COLLECTED} -fuse-ld=gold", "ON"),
    ("g++", f"{COLLECTED} -fuse-ld=mold", "OFF"),
    ("g++", "-fsanitize=address", "ON"),
    ("clang++-19", f"{COLLECTED} -fuse-ld=lld -fsanitize=address", "OFF"),
    ("clang++-19", f"{COLLECTED} -fuse-ld=lld -flto=thin", "ON"),
])
def test_an_inline_function_keeps_its_hits(project, cxx, flags, shared):
    project.write(SOURCES | {"CMakeLists.txt": f"set(BUILD_SHARED_LIBS {shared})" + CMAKE})
    project.commit()
    project.edit("rate.h", "return 9", "return 8")
    project.flake.touch()
    result = project.flakecov("run", "--base", "HEAD", "--trust-base", CXX=cxx, CXXFLAGS=flags)
    verdicts = [result.verdict(name) for name in ("price", "tax", "flake")]
    assert verdicts == ["suspect", "suspect", "flaky"], result.output


@pytest.mark.parametrize("cc", ["gcc", "gcc -flto", "gcc -fuse-ld=gold", "gcc -fuse-ld=mold", "clang-19 -fuse-ld=lld"])
def test_a_library_has_the_symbols_of_a_plain_one(project, cc):
    library.create(project)
    project.edit("price.c", "n * RATE;", "n * RATE + 1;")
    command = f"{cc} -w -fPIC -c price.c && ar rc libprice.a price.o && {cc} -shared price.o -o libprice.so"

    def symbols():
        listed = project.sh("sh", "-c", "nm -gP libprice.a; nm -DP libprice.so").stdout
        return {tuple(line.split()[:2]) for line in listed.splitlines()}

    assert project.flakecov("diff", "--base", "HEAD", "--trust-base", "--build", command).report["probes"]
    probed = symbols()
    project.sh("sh", "-c", command)
    added = probed ^ symbols()
    assert {name.split("@")[0] for name, _ in added} <= {"__environ", "__getauxval"}
    assert {kind for _, kind in added} <= {"v", "w"}
