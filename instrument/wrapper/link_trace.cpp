#include "instrument/wrapper/link_trace.h"

#include <algorithm>
#include <fstream>
#include <iomanip>

#include "instrument/records/link_flags.h"

namespace flakecov {
namespace {

bool is_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

struct TracedFile {
  std::string path;
  std::string member;
};

// GNU ld writes "(archive)member", the others "archive(member)"; mold adds a prefix.
std::optional<TracedFile> traced_file(std::string line) {
  if (line.starts_with("trace: ")) line.erase(0, 7);
  if (is_file(line)) return TracedFile{line};
  for (size_t at = line.find_first_of("()", 1); at != std::string::npos; at = line.find_first_of("()", at + 1)) {
    TracedFile file;
    if (line[at] == ')' && line.starts_with('(')) file = {line.substr(1, at - 1), line.substr(at + 1)};
    if (line[at] == '(' && line.ends_with(')')) file = {line.substr(0, at), line.substr(at + 1, line.size() - at - 2)};
    if (is_file(file.path)) return file;
  }
  return std::nullopt;
}

LinkInput& input_named(LinkRecord& link, std::map<std::string, size_t>& positions, const std::string& path) {
  const std::string real = real_path(path);
  const auto [position, is_new] = positions.try_emplace(real, link.inputs.size());
  if (is_new) link.inputs.push_back({real, file_stamp(real)});
  return link.inputs[position->second];
}

// A linker's trace leaves out the scripts that another includes. They are looked for here and along -L.
void add_included_scripts(const CompilerCommand& command, std::map<std::string, size_t>& positions, LinkRecord& link) {
  Words scripts;
  std::vector<fs::path> folders{"."};
  for (const LinkInput& input : link.inputs) scripts.push_back(input.path);
  for (const Argument& argument : command.arguments()) {
    if (argument.flag == "-L") folders.emplace_back(argument.value);
    if (argument.role == Role::link_input && argument.flag.empty()) scripts.push_back(argument.value);
  }
  for (size_t next = 0; next < scripts.size(); ++next) {
    const fs::path script = scripts[next];
    if (script.extension() == ".o" || script.extension() == ".a" || contains(script.filename().native(), ".so"))
      continue;
    std::ifstream text(script);
    for (std::string word, name; text >> word;) {
      if (word != "INCLUDE" || !(text >> std::quoted(name))) continue;
      for (const fs::path& folder : folders) {
        const std::string path = real_path(folder / name);
        if (is_file(path) && !positions.contains(path)) scripts.push_back(input_named(link, positions, path).path);
      }
    }
  }
}

}  // namespace

LinkRecord describe_link(const CompilerCommand& command) {
  LinkRecord link{.output = command.link_output()};
  bool is_placed = false;  // an option has come that applies to the libraries after it
  for (const Argument& argument : command.arguments()) {
    link.is_static |= argument.flag == "-static" && (argument.value.empty() || argument.value == "-pie");
    // What -L finds is among the inputs.
    if ((argument.role == Role::link && argument.flag != "-L") || argument.role == Role::codegen) {
      link.flags.push_back(argument.flag + argument.value);
      is_placed |= contains(argument.value, "-no-as-needed");
    } else if (is_placed && (argument.flag == "-l" || contains(argument.value, ".so"))) {
      link.flags.push_back("-l" + argument.value.substr(0, argument.value.rfind(".so")));
    }
  }
  link.flags = split_link_flags(link.flags);
  std::map<std::string, size_t> positions;
  for (const std::string& flag : link.flags) {
    if (names_side_file(flag) || flag.starts_with("-soname=") || flag.starts_with("-l")) continue;
    for (const std::string& piece : split(replace_all(flag.starts_with("-T") ? flag.substr(2) : flag, "=", ","), ',')) {
      if (is_file(piece) && real_path(piece) != link.output) input_named(link, positions, piece);
    }
  }
  add_included_scripts(command, positions, link);
  return link;
}

// GNU ld names archive members only when asked twice.
Words link_trace_flags() { return {"-Wl,--trace,--trace"}; }

std::string read_link_trace(std::string_view printed, const Words& ours, LinkRecord& link) {
  std::map<std::string, size_t> positions;
  for (size_t i = 0; i < link.inputs.size(); ++i) positions[link.inputs[i].path] = i;
  std::string rest;
  for (const std::string& line : split(printed, '\n')) {
    if (const auto file = traced_file(line)) {
      if (std::ranges::count(ours, file->path) > 0) continue;
      LinkInput& input = input_named(link, positions, file->path);
      if (!file->member.empty()) input.members.push_back(file->member);
    } else if (!line.ends_with(".o") && !line.ends_with(".o)") && !line.starts_with("trace: ")) {
      rest += line + "\n";  // anything else is the compiler's own temporary object
    }
  }
  return rest;
}

}  // namespace flakecov
