"""A change that reaches a program through a C++20 module is never cleared."""

import pytest

GCC = "g++ -std=c++20 -fmodules-ts"
CLANG = "clang++-19 -w -std=c++20"
HEADER = ("two.h", "inline int two() { return 2; }\n", 'import "two.h";')
MODULE = ("two.cppm", "export module two;\nexport inline int two() { return 2; }\n", "import two;")


@pytest.mark.parametrize("interface, build", [
    (HEADER, f"{GCC} -c -x c++-header two.h && {GCC} -c main.cpp && g++ main.o -o main"),
    (HEADER, f"{CLANG} -xc++-user-header --precompile two.h -I. -o two.pcm && "
             f"{CLANG} -I. -fmodule-file=two.pcm -c main.cpp && {CLANG} main.o -o main"),
    (HEADER, f"{CLANG} -fmodule-header two.h -o two.pcm && "
             f"{CLANG} -fmodule-file=two.pcm -c main.cpp && {CLANG} main.o -o main"),
    (MODULE, f"{CLANG} --precompile two.cppm -o two.pcm && "
             f"{CLANG} -fprebuilt-module-path=. -c main.cpp && {CLANG} main.o -o main"),
])
def test_an_edited_interface_blocks_its_importers(project, interface, build):
    name, text, directive = interface
    project.write({name: text, "main.cpp": directive + "\nint main() { return two() != 2; }\n",
                   ".gitignore": "*.o\n*.pcm\ngcm.cache\nmain\n"})
    project.commit()
    base = project.flakecov("run", "--build", build, "--", "./main")
    assert base.status == 0, base.output
    project.edit(name, "return 2", "return 3")
    result = project.flakecov("run", "--build", build, "--", "./main")
    assert result.verdict("./main") == "suspect", result.output
