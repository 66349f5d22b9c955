#include "instrument/command/flag_table.h"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "support/text.h"

namespace flakecov {
namespace {

using enum Role;
using enum FlagValue;

// The first match wins, so a name stands before any that is a prefix of it.
constexpr Flag known_flags[] = {
    {"-c", compile_only},
    {"--precompile", compile_only},
    {"-o", output, either},
    {"--output=", output, joined},
    {"-x", language, either},

    {"-E", no_object},
    {"-S", no_object},
    {"-M", no_object},
    {"-MM", no_object},
    {"-r", no_object},
    {"-###", no_object},
    {"-fsyntax-only", no_object},
    {"--analyze", no_object},
    {"--version", no_object},
    {"--help", no_object, joined},
    {"-print-", no_object, joined},
    {"--print-", no_object, joined},
    {"-dumpversion", no_object},
    {"-dumpfullversion", no_object},
    {"-dumpmachine", no_object},
    {"-dumpspecs", no_object},

    {"-MD", dependency},
    {"-MMD", dependency},
    {"-MP", dependency},
    {"-MG", dependency},
    {"-Mno-modules", dependency},
    {"-MF", dependency, either},
    {"-MT", dependency, either},
    {"-MQ", dependency, either},
    {"-MJ", dependency, either},
    {"-fpch-deps", dependency},
    {"-fdeps-", dependency, joined},

    {"-fmodule-mapper=", module_map, joined},
    {"-fmodule-file=", module_map, joined},
    {"-fprebuilt-module-path=", module_map, joined},

    {"-include-pch", precompiled, separate},
    {"-fpch-", precompiled, joined},
    {"-emit-pch", precompiled},
    {"-fno-pch-timestamp", precompiled},

    {"-D", preprocessor, either},
    {"-U", preprocessor, either},
    {"-I", preprocessor, either, true},
    {"-isystem", preprocessor, either, true},
    {"-iquote", preprocessor, either, true},
    {"-idirafter", preprocessor, either, true},
    {"-include", preprocessor, either, true},
    {"-imacros", preprocessor, either, true},
    {"-fmacro-prefix-map=", preprocessor, joined},
    {"-ffile-prefix-map=", preprocessor, joined},

    {"-l", link_input, either},
    {"-L", link, either},
    {"-Wl,", link, joined},
    {"-Xlinker", link, separate},
    {"-T", link, either},
    {"-u", link, separate},
    {"-z", link, separate},
    {"-e", link, separate},
    {"-shared", link, joined},
    {"-static", link, joined},
    {"-rdynamic", link},
    {"-pie", link},
    {"-no-pie", link},
    {"-s", link},
    {"-nostdlib", link},
    {"-nostartfiles", link},
    {"-nodefaultlibs", link},
    {"-fuse-ld=", link, joined},

    {"-Wa,", codegen, joined},
    {"-Xassembler", codegen, separate},
    {"-mllvm", codegen, separate},
    {"--param", codegen, separate},
    {"-target", codegen, separate},
    {"-arch", codegen, separate},
    {"--sysroot", codegen, separate},
    {"-isysroot", codegen, either},
    {"-iprefix", codegen, either},
    {"-iwithprefixbefore", codegen, either},
    {"-iwithprefix", codegen, either},
    {"-imultilib", codegen, either},
    {"-ivfsoverlay", codegen, either},
    {"-specs", codegen, separate},
    {"--config", codegen, separate},
    {"-wrapper", codegen, separate},
    {"-gcc-toolchain", codegen, separate},
    {"-B", codegen, either},

    {"-W", cosmetic, joined},
    {"-w", cosmetic},
    {"-v", cosmetic},
    {"-g", cosmetic, joined},
    {"-pipe", cosmetic},
    {"-pedantic", cosmetic, joined},
    {"--pedantic", cosmetic, joined},
    {"-Qunused-arguments", cosmetic},
    {"-save-temps", cosmetic, joined},
    {"-aux-info", cosmetic, separate},
    {"-dumpbase-ext", cosmetic, separate},
    {"-dumpbase", cosmetic, separate},
    {"-dumpdir", cosmetic, separate},
    {"--serialize-diagnostics", cosmetic, separate},
    {"-fdiagnostics-", cosmetic, joined},
    {"-fno-diagnostics-", cosmetic, joined},
    {"-fcolor-diagnostics", cosmetic},
    {"-fno-color-diagnostics", cosmetic},
    {"-fansi-escape-codes", cosmetic},
    {"-fmessage-length=", cosmetic, joined},
    {"-fmax-errors=", cosmetic, joined},
    {"-ferror-limit=", cosmetic, joined},
    {"-ftemplate-backtrace-limit=", cosmetic, joined},
    {"-fdebug-", cosmetic, joined},
    {"-frandom-seed=", cosmetic, joined},
    {"-fstack-usage", cosmetic},
    {"-ftime-", cosmetic, joined},
    {"-fanalyzer", cosmetic, joined},
};

bool ends_with_any(std::string_view word, std::initializer_list<std::string_view> suffixes) {
  return std::ranges::any_of(suffixes, [&](std::string_view suffix) { return word.ends_with(suffix); });
}

}  // namespace

Flag find_flag(std::string_view word) {
  for (const Flag& flag : known_flags) {
    const bool is_prefix = flag.value == joined || flag.value == either;
    if (is_prefix ? word.starts_with(flag.name) : word == flag.name) return flag;
  }
  return {word};
}

bool matters_to_parser(std::string_view flag) {
  if (!flag.starts_with("-f")) return starts_with_any(flag, {"-O", "-m", "-pthread", "-trigraphs"}) && flag != "-mllvm";
  flag.remove_prefix(flag.starts_with("-fno-") ? 5 : 2);
  return starts_with_any(flag, {"exceptions",
                                "rtti",
                                "signed-char",
                                "unsigned-char",
                                "short-enums",
                                "short-wchar",
                                "wrapv",
                                "pack-struct",
                                "ms-extensions",
                                "openmp",
                                "char8_t",
                                "coroutines",
                                "PIC",
                                "pic",
                                "PIE",
                                "pie",
                                "visibility",
                                "builtin",
                                "freestanding",
                                "common",
                                "fast-math",
                                "finite-math-only",
                                "gnu89-inline",
                                "constexpr-depth",
                                "constexpr-steps",
                                "template-depth",
                                "bracket-depth",
                                "sized-deallocation",
                                "aligned-new",
                                "threadsafe-statics",
                                "elide-constructors",
                                "operator-names",
                                "access-control",
                                "blocks",
                                "declspec"});
}

bool optimises(const Words& flags) {
  const auto last = std::find_if(flags.rbegin(), flags.rend(), [](const auto& flag) { return flag.starts_with("-O"); });
  return last != flags.rend() && *last != "-O0";
}

bool defers_code_to_link(const Words& flags) {
  const auto last = std::find_if(flags.rbegin(), flags.rend(), [](const std::string& flag) {
    return flag == "-flto" || flag == "-fno-lto" || flag.starts_with("-flto=");
  });
  return last != flags.rend() && *last != "-fno-lto";
}

std::string_view language_of(std::string_view file, bool cxx_driver) {
  if (file.ends_with(".c")) return cxx_driver ? "c++" : "c";
  if (file.ends_with(".h")) return cxx_driver ? "c++-header" : "c-header";
  if (ends_with_any(file, {".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP"})) return "c++";
  if (ends_with_any(file, {".hpp", ".hh", ".hxx", ".h++", ".H"})) return "c++-header";
  if (ends_with_any(file, {".cppm", ".ccm", ".cxxm", ".c++m"})) return "c++-module";
  if (ends_with_any(file, {".S", ".sx"})) return "assembler-with-cpp";
  if (file.ends_with(".s")) return "assembler";
  return {};
}

}  // namespace flakecov
