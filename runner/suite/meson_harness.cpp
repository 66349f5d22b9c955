#include "runner/suite/meson_harness.h"

namespace flakecov {
namespace {

constexpr std::string_view meson_harness = R"python(
import argparse
import glob
import json
import os
import shlex
import sys

from mesonbuild import mintro, mtest

# What is harmless, or is described apart. All else is compared with the base unless it has its default.
TEST_FIELDS = {"name", "project_name", "suite", "fname", "cmd_args", "env", "workdir", "timeout", "protocol",
               "is_parallel", "depends", "version", "verbose", "cmd_is_built", "cmd_is_exe"}
SETUP_FIELDS = {"env", "exe_wrapper", "timeout_multiplier", "exclude_suites"}
OPTIONS = {"wd", "no_rebuild", "args", "include_suites", "exclude_suites", "exclude", "slice", "num_processes",
           "maxfail", "verbose", "quiet", "print_errorlogs", "max_lines", "logbase", "split", "setup", "wrapper",
           "timeout_multiplier", "test_args"}


def text_of(value):
    return json.dumps(value, default=lambda it: it.get_command() if hasattr(it, "get_command") else str(it))


def other_fields(record, known, prefix=""):
    return {prefix + name: text_of(value) for name, value in vars(record).items() if value and name not in known}


def apply_layers(layers, variables):
    for layer in layers:
        variables = layer.get_env(variables)
    return variables


def describe_variables(layers, described):
    own = described["env"] = apply_layers(layers, {})
    names = set(own).union(*(getattr(layer, "unset_vars", ()) for layer in layers))
    given = apply_layers(layers, dict(os.environ))
    described["given_env"] = {name: given.get(name) for name in names}
    # This tells setting from appending and unsetting. Meson itself prepends the folders of shared libraries.
    extended = apply_layers(layers, dict.fromkeys(names, "<inherited>"))
    for name in names:
        usual = own.get(name, "") + (":<inherited>" if name == "LD_LIBRARY_PATH" else "")
        if extended.get(name) != usual:
            described["properties"]["variable " + name] = text_of(extended.get(name))


def selector_of(test):
    escape = glob.escape if hasattr(mtest, "fnmatch") else str
    return ("" if ":" in test.project_name else escape(test.project_name)) + ":" + escape(test.name)


def options_to_rerun(options):
    words = ["--suite=" + suite for suite in options.include_suites] + ["--benchmark"] * options.benchmark
    values = {"--setup": options.setup, "--timeout-multiplier": options.timeout_multiplier,
              "--wrapper": " ".join(map(shlex.quote, options.wrapper or [])),
              "--test-args": " ".join(map(shlex.quote, options.test_args))}
    return words + [f"{name}={value}" for name, value in values.items() if value not in (None, "")]


class Describer(mtest.TestHarness):
    def doit(self):
        selected = set(map(id, self.get_tests()))
        tests = mintro.get_test_list(self.tests)
        for test, described in zip(self.tests, tests):
            if id(test) in selected:
                self.describe(test, described)
        with open(request["description"], "w") as file:
            json.dump({"tests": tests, "options": options_to_rerun(self.options)}, file)
        return 0

    def describe(self, test, described):
        properties = described["properties"] = other_fields(test, TEST_FIELDS)
        properties.update(changed_options)
        if not test.is_parallel:
            properties["is_parallel"] = "false"
        if properties.keys() & {"should_fail", "expected_fail", "expected_exitcode"}:
            properties["WILL_FAIL"] = "true"
        wrapper, multiplier, layers = self.options.wrapper, self.options.timeout_multiplier, [test.env]
        if self.options.setup:
            setup = self.get_test_setup(test)
            properties.update(other_fields(setup, SETUP_FIELDS, "setup "))
            wrapper = wrapper or setup.exe_wrapper
            multiplier = setup.timeout_multiplier if multiplier is None else multiplier
            layers.insert(0, setup.env)
        describe_variables(layers, described)
        described["cmd"] = (wrapper or []) + described["cmd"] + self.options.test_args
        described["timeout"] = max(test.timeout or 0, 0) * (1 if multiplier is None else max(multiplier, 0))
        described["selector"] = selector_of(test)


class Runner(mtest.TestHarness):
    def get_tests(self, *unused, **unused_too):
        self.positions = {id(self.tests[position]): position for position in request["positions"]}
        return [test for test in self.tests if id(test) in self.positions]

    def get_pretty_suite(self, test):
        return f"{test.name} #{self.positions[id(test)]}"

    def merge_setup_options(self, options, test):
        options.wrapper = users_wrapper
        variables = super().merge_setup_options(options, test)
        options.wrapper = request["launcher"] + (options.wrapper or [])
        return variables


with open(sys.argv[1], encoding="utf-8") as file:
    request = json.load(file)
parser = argparse.ArgumentParser(prog="meson test")
mtest.add_arguments(parser)
options = parser.parse_args(["--no-rebuild", "-C"] + sys.argv[2:])
changed_options = {"option " + name: text_of(value) for name, value in vars(options).items()
                   if name not in OPTIONS and value != parser.get_default(name)}
users_wrapper = options.wrapper
options.verbose = False
if "description" in request:
    mtest.TestHarness = Describer
else:
    mtest.TestHarness = Runner
    options.wrapper = request["launcher"] + (users_wrapper or [])
    options.logbase = request["logbase"]
    options.num_processes = request["jobs"] or options.num_processes
sys.exit(mtest.run(options))
)python";

}  // namespace

Words meson_harness_words(const DriverContext& context, const fs::path& folder, const Json& request) {
  write_file(folder / "harness.py", meson_harness);
  write_file(folder / "request", request.dump(-1, ' ', false, Json::error_handler_t::replace));
  Words words{"meson", "runpython", folder / "harness.py", folder / "request", context.project.build_dir};
  append(words, context.settings.test_args);
  return words;
}

}  // namespace flakecov
