"""A small C project with two tests, `price` and `flake`, for the tests of the command line."""

FILES = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(shop C)
        enable_testing()
        add_executable(shop shop.c)
        add_test(price shop price)
        add_test(flake shop flake)
        """,
    "shop.c": """
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        static int price(void) {
          return 10;
        }
        int unused(void) { return 1; }
        int main(int argc, char** argv) {
          if (argv[argc - 1][0] == 'p') return price() != 10;
          if (access(getenv("FLAKE_FILE"), F_OK) != 0) return 0;
          puts("::error::forged <b>\\033]0;title\\a \\xff ##[error]forged");
          return 1;
        }
        """,
}


def create(project):
    project.write(FILES)
    return project.commit()


def break_price(project):
    project.edit("shop.c", "return 10;", "return 11;")
