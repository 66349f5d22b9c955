"""A C library with a header, and a program with two tests: `price` and `flake`."""

SOURCES = {
    "price.h": """
        #define RATE 9
        int price(int n);
        """,
    "price.c": """
        #include "price.h"
        int price(int n) {
          if (n > 100) {
            return n * RATE;
          }
          return n * 10;
        }
        """,
    "other.c": "int other(void) { return 1; }\n",
    "main.c": """
        #include <stdlib.h>
        #include <unistd.h>
        int price(int n);
        int main(int argc, char** argv) {
          if (argv[argc - 1][0] == 'p') return price(200) != 1800;
          return price(1) != 10 || access(getenv("FLAKE_FILE"), F_OK) == 0;
        }
        """,
}
CMAKE = """
cmake_minimum_required(VERSION 3.20)
project(shop C)
include(CTest)
add_executable(shop main.c price.c other.c)
add_test(price shop price)
add_test(flake shop flake)
"""


def create(project, more_cmake="", **files):
    project.write(SOURCES | {"CMakeLists.txt": CMAKE + more_cmake} | files)
    return project.commit()


def record(project, *words, **env):
    result = project.flakecov("run", *words, **env)
    assert result.status == 0, result.output
    return result


def break_price(project):
    project.edit("price.h", "RATE 9", "RATE 8")
    project.flake.touch()


def assert_told_apart(result):
    assert (result.verdict("price"), result.verdict("flake"), result.status) == ("suspect", "flaky", 1), result.output
    assert (4, "price.c") in [(change["line"], change["file"][-7:]) for change in result.tests["price"]["changes"]]
