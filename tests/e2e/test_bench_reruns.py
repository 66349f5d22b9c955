"""bench/reruns, which seeds flakes into a project and compares verdicts with reruns."""

import csv

from test_bench import bench


def test_seeded_flakes_are_judged_and_rerun_and_the_tool_resumes(project):
    cases = "".join(f"TEST(S, Case{number}) {{ EXPECT_GT(answer({number}), 0); }}\n" for number in range(16))
    project.write({"t.cpp": "#include <gtest/gtest.h>\nextern \"C\" int answer(int);\n" + cases,
                   "lib.c": "int answer(int number) {\n  if (number >= 8)\n    return 1;\n  return 2;\n}\n",
                   "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.18)
        project(sample C CXX)
        enable_testing()
        find_package(GTest REQUIRED)
        add_executable(t t.cpp lib.c)
        target_link_libraries(t GTest::gtest_main)
        add_test(NAME all COMMAND t)
    """})
    project.commit()
    project.edit("lib.c", "return 1", "return 3")
    project.commit()
    words = ("HEAD~1..HEAD", "--trials", "1", "--flakes", "8", "--rate", "1")
    done, summary = bench(project, "reruns", *words)
    assert done.returncode == 0, done.stdout
    with open(project.root.parent / "work/failures.csv") as file:
        failures = {row["kind"]: row for row in csv.DictReader(file)}
    assert set(failures) >= {"random", "concurrency", "heap", "resources", "state", "timezone"}
    for kind, failure in failures.items():
        ran_change = int(failure["test"].removeprefix("S.Case")) >= 8
        assert failure["verdict"] == ("suspect" if ran_change else "infrastructure" if kind == "resources" else "flaky")
        assert failure["default"] == "flaky" or failure["verdict"] != "flaky"
    assert (failures["state"]["fresh-process"], failures["state"]["clean"]) == ("", "1")
    assert failures["timezone"]["clean"] == ""
    methods = summary["methods"]
    assert methods["alone x1"]["extra_executions"] == len(failures) and methods["flaky"]["extra_executions"] == 0
    done, resumed = bench(project, "reruns", *words)
    assert resumed == summary and done.stdout.startswith("{")
