"""Small CMake projects whose tests are shell commands, judged from one commit to the next."""

import shutil

BYSTANDER = 'add_test(NAME bystander COMMAND sh -c "test ! -e $FLAKE_FILE")\n'
MAIN = "int main(void) { return 0; }\n"
TOOL = "add_executable(tool tool.c)\n"
AFTER_LINK = TOOL + "add_custom_command(TARGET tool POST_BUILD COMMAND {})\n"
EVIDENCE_ALONE = ("--confirm", "never")


def shell_test(name, script):
    return f"add_test(NAME {name} COMMAND sh -c [[{script}]])\n"


def create(project, cmake, *words, files=None, **env):
    """Commits the project and records it as a base."""
    language = "C" if any(name.endswith(".c") for name in files or {}) else "NONE"
    head = f"cmake_minimum_required(VERSION 3.20)\nproject(p {language})\nenable_testing()\n"
    project.write({"CMakeLists.txt": head + cmake} | (files or {}))
    result = judge(project, *words, **env)
    assert result.status == 0 and not any(test["verdict"] for test in result.tests.values()), result.output
    return result


def judge(project, *words, fresh=False, **env):
    project.commit()
    if fresh:
        shutil.rmtree(project.root / ".flakecov/build")
    return project.flakecov("run", *words, **env)


def outcomes(result, name):
    return [attempt["outcome"] for attempt in result.tests[name]["attempts"]]
