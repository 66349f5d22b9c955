"""Seeded random edits, to check the pass's shortcuts against its full comparison."""

import random

MEMBERS = ["int {}() const {{ return {}; }}", "static int {}() {{ return {}; }}", "virtual int {}() {{ return {}; }}",
           "int {} = {};", "static const int {} = {};", "int {}(int = {}) const;", "enum {{ {} = {} }};"]
GLOBALS = ["inline int {}() {{ return {}; }}", "int {}() {{ return {}; }}", "static const int {} = {};",
           "struct {} {{ int n = {}; }};", "static Noisy {}({});", "using {} = char[{}];", "int {} = {};"]

# A declaration of @ that depends on a value, and how to get a value from it.
LINKS = [("inline int @() { return VALUE; }", "@()"),
         ("template <class T> int @() { return VALUE; }", "@<int>()"),
         ("inline int @(int n = VALUE) { return n; }", "@()"),
         ("struct @ { int n = VALUE; };", "@().n"),
         ("struct @ { int n; @() { n = VALUE; } };", "@().n"),
         ("struct @ { operator int() const { return VALUE; } };", "int(@())"),
         ("struct @ { static int of@() { return VALUE; } static int spare@() { return 0; } };", "@::of@()"),
         ("struct @ { static int of@() { return VALUE; } static int spare@() { return 0; } };", "@::spare@()"),
         ("struct @ { struct In { int in@() { return VALUE; } } held; };", "@().held.in@()"),
         ("struct B@ { virtual int v@() { return 0; } }; struct @ : B@ { int v@() { return VALUE; } };", "!new @"),
         ("struct B@ { virtual int v@() { return VALUE; } }; struct @ : B@ {};", "!new @")]

# A body that holds a value, and a use of it that goes through the standard library.
BODIES = [("struct @ { int operator()(int n) const {\nreturn n + VALUE;\n} };", "@()"),
          ("static int @(int n) {\nreturn n + VALUE;\n}", "[](int n) { return @(n); }"),
          ("inline int @(int n) {\nstatic const int t[] = {VALUE, 0};\nreturn t[n];\n}", "[](int n) { return @(n); }"),
          ("int @(int n) {\nif (n) return VALUE;\nreturn 0;\n}", "@"),
          ("template <class T> T @(T n) {\nreturn n + VALUE;\n}", "[](auto n) { return @(n); }"),
          ("constexpr int @() {\nreturn VALUE;\n}", "[](int n) { constexpr int k = @(); return n + k; }"),
          ("inline auto @() {\nreturn [](int n) { return n + VALUE; };\n}", "@()")]


def findings_with_and_without_shortcuts(project, tmp_path, before, after):
    project.write(before | {"main.cpp": "int main() {}\n"})
    project.commit()
    project.write(after)

    def findings(folder, **env):
        build = f"mkdir ../{folder} && cd ../{folder} && c++ -w -fPIC -c ../repo/*.cpp && c++ -shared *.o -o ../all.so"
        report = project.flakecov("diff", "--base", "HEAD", "--trust-base", "--build", build, "--build-dir",
                                  tmp_path / f"{folder}-state", **env).report
        return report["probes"], report["modules"]

    return findings("short"), findings("full", FLAKECOV_NO_SHORTCUTS="1")


def test_edited_declarations(project, tmp_path):
    rng = random.Random(3)

    def header(k, declarations):
        members, others = ("\n".join(text for text, inside in declarations if inside == side) for side in (True, False))
        return f"namespace n{k} {{\nstruct Noisy {{ Noisy(int); }};\nstruct Box {{\n{members}\n}};\n{others}\n}}\n"

    def declaration(name, value):
        is_member = rng.random() < 0.5
        return rng.choice(MEMBERS if is_member else GLOBALS).format(name, value), is_member

    before, after = {}, {}
    for k in range(24):
        kept = [("int used() const { return 1; }", True), declaration("old", 1)]
        edited = rng.choice([kept[:1], kept + [declaration("fresh", 2)], [kept[0], declaration("old", 2)],
                             [("int used() const { return 2; }", True), kept[1]]])
        user = f'#include "h{k}.h"\nint use{k}() {{\n  return n{k}::Box().used() + sizeof(n{k}::Box);\n}}\n'
        before |= {f"h{k}.h": header(k, kept), f"u{k}.cpp": user}
        after[f"h{k}.h"] = header(k, edited)
    short, full = findings_with_and_without_shortcuts(project, tmp_path, before, after)
    assert len(full[0]) > 5 and short == full


def test_chains_of_declarations(project, tmp_path):
    rng = random.Random(4)
    before, after = {}, {}
    for k in range(24):
        lines, values = [f"static const int seed{k} = SEED;"], [f"seed{k}"]
        for step in range(3):
            declaration, use = (text.replace("@", f"d{k}x{step}") for text in rng.choice(LINKS))
            lines.append(declaration.replace("VALUE", values[-1]))
            values.append(use)
        header = "\n".join(lines) + "\n"
        before |= {f"h{k}.h": header.replace("SEED", "1"),
                   f"u{k}.cpp": f'#include "h{k}.h"\nint use{k}() {{\n  return {values[-1]};\n}}\n'}
        after[f"h{k}.h"] = header.replace("SEED", "2")
    short, full = findings_with_and_without_shortcuts(project, tmp_path, before, after)
    assert 5 < len(full[0]) < 24 and short == full


def test_bodies_that_only_the_library_calls(project, tmp_path):
    before, after = {}, {}
    for k, (definition, use) in enumerate(BODIES):
        source = (f"#include <numeric>\n{definition}\nvoid use{k}(int* all) {{\n"
                  f"  *all = std::transform_reduce(all, all + 2, 0, std::plus<>(), {use});\n}}\n").replace("@", f"f{k}")
        before[f"u{k}.cpp"], after[f"u{k}.cpp"] = (source.replace("VALUE", value) for value in "12")
    short, full = findings_with_and_without_shortcuts(project, tmp_path, before, after)
    assert len({probe["file"] for probe in full[0]}) == len(BODIES) and short == full
