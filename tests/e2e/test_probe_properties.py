"""Seeded random edits, to check the pass against what programs really do."""

import random
import re

import pytest

from project import PREFIX

FUNCTIONS, INPUTS = 60, 8
PRELUDE = """
unsigned trail;
struct Guard { unsigned mark; ~Guard() { trail = trail * 31 + mark; } };
void risky(unsigned n) { if (n % 5 == 0) throw n; }
"""


def statements(rng, depth, in_loop=False):
    """Lines, of which each simple statement is one."""
    lines = []
    for _ in range(rng.randint(1, 3)):
        number, inner = rng.randint(1, 9), lambda loop=in_loop: statements(rng, depth + 1, loop)
        test = f"(x + n) % {rng.randint(2, 4)} == {rng.randint(0, 1)}"
        simple = [f"x = x * {number} + n;", f"x ^= {number};", "risky(x);", f"trail += x + {number};"]
        jump = rng.choice(["break;", "continue;"] if in_loop else ["return x;", "goto done;"])
        lines += rng.choice([lambda: [rng.choice(simple)]] * 3 + [lambda: [f"if ({test})", jump]] + (depth < 3) * [
            lambda: [f"if ({test}) {{", *inner(), "}"],
            lambda: [f"if ({test})", rng.choice(simple), "else {", *inner(), "}"],
            lambda: [f"for (unsigned i = 0; i < n % {number}; ++i) {{", *inner(True), "}"],
            lambda: ["{", f"Guard guard{{{number}}};", *inner(), "}"],
            lambda: ["try {", *inner(), "} catch (unsigned) {", *inner(), "}"],
            lambda: ["switch (x % 4) {", "case 0: {", *inner(), "}", "break;", "case 1:", rng.choice(simple),
                     "case 2:", rng.choice(simple), "}"],
        ])()
    return lines


def mutate(rng, lines):
    at = rng.randrange(len(lines))
    line, is_body = lines[at], at > 0 and lines[at - 1].endswith(")")
    if line.startswith("case") and "{" not in line:
        edited = rng.choice([[], ["case 3:"]])
    elif "catch" in line:
        edited = [line.replace("unsigned", "long")]
    elif line.endswith(";") and rng.random() < 0.6:
        edited = [";"] if is_body else rng.choice([[], [line, "if (n > 5) return 1;"]])
    else:
        edited = [re.sub(r"(?<!case )\b[1-9]\b", lambda digit: str(int(digit[0]) + 1), line, count=1)]
    return lines[:at] + edited + lines[at + 1:]


def source(bodies):
    lines = [PRELUDE]
    for k, body in enumerate(bodies):
        lines += [f"unsigned f{k}(unsigned n) {{", "unsigned x = n;", *body, "done:", "return x + 1;", "}"]
    return "\n".join([*lines, "unsigned (*functions[])(unsigned) = {", *(f"f{k}," for k in range(FUNCTIONS)), "};\n"])


MAIN = f"""
#include <flakecov.h>
#include <stdio.h>
extern unsigned trail, (*functions[])(unsigned);
int main() {{
  flakecov_run_started();
  for (int k = 0; k < {FUNCTIONS * INPUTS}; ++k) {{
    char name[16];
    snprintf(name, sizeof name, "%d", k);
    flakecov_case_started(name, "", 0);
    unsigned result = trail = 0;
    try {{ result = functions[k / {INPUTS}](k % {INPUTS}); }} catch (unsigned n) {{ result = ~n; }}
    printf("%u %u\\n", result, trail);
    flakecov_case_finished(FLAKECOV_PASSED, "");
  }}
  flakecov_run_finished();
}}
"""


@pytest.mark.parametrize("compiler, seed", [("g++ -O2", 1), ("clang++-19 -O1", 2)])
def test_a_run_that_behaves_differently_has_hit_a_probe(project, compiler, seed):
    rng = random.Random(seed)
    bodies = [statements(rng, 0) + statements(rng, 0) for _ in range(FUNCTIONS)]
    build = f"{compiler} -w -I{PREFIX}/include code.cpp main.cpp -o ../program"

    def plain_results():
        assert (done := project.sh("sh", "-c", f"{build} && ../program")).returncode == 0, done.stdout
        return done.stdout.splitlines()

    project.write({"code.cpp": source(bodies), "main.cpp": MAIN})
    project.commit()
    before = plain_results()
    project.write({"code.cpp": source([mutate(rng, body) for body in bodies])})
    after = plain_results()
    result = project.flakecov("run", "--base", "HEAD", "--trust-base", "--build", build, "--", "../program")

    suspects = {int(name) for name, test in result.tests.items() if name.isdigit() and test["if_failed"] == "suspect"}
    differing = {k for k in range(FUNCTIONS * INPUTS) if before[k] != after[k]}
    assert len(differing) > 50 and differing <= suspects
    assert len(suspects) < FUNCTIONS * INPUTS * 0.8
    assert project.sh("../program").stdout.splitlines() == after
