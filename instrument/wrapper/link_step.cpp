#include "instrument/wrapper/link_step.h"

#include <algorithm>
#include <fstream>

#include "instrument/wrapper/compiler_process.h"
#include "instrument/wrapper/edited_inputs.h"
#include "instrument/wrapper/link_trace.h"
#include "instrument/wrapper/listener.h"
#include "support/installation.h"
#include "support/paths.h"

namespace flakecov {
namespace {

// The C library's and the compiler's, as libtool names them on a link line.
bool is_start_up_file(const fs::path& file) {
  constexpr std::string_view stems[] = {"crt0",      "crt1",      "crti",   "crtn",    "crtbegin",
                                        "crtbeginS", "crtbeginT", "crtend", "crtendS", "crtfastmath"};
  return std::ranges::count(stems, file.stem().native()) > 0;
}

// Our objects go after the user's own, whose copies of inline functions must win, and before the libraries.
Words arguments_with(const Words& objects, const CompilerCommand& command) {
  Words words;
  std::optional<size_t> place;
  for (const Argument& argument : command.arguments()) {
    const bool is_input = argument.role == Role::link_input;
    if (is_input && !place) place = words.size();
    append(words, argument.words);
    if (is_input && argument.value.ends_with(".o") && !is_start_up_file(argument.value)) place = words.size();
  }
  Words ours;
  for (const std::string& object : objects) append(ours, {"-Xlinker", object});
  words.insert(words.begin() + static_cast<std::ptrdiff_t>(place.value_or(0)), ours.begin(), ours.end());
  append(words, link_trace_flags());
  return words;
}

// The files that the link names, or that -l may find among the project's.
std::set<std::string> likely_inputs(const CompilerCommand& command) {
  std::set<std::string> files;
  for (const LinkInput& input : describe_link(command).inputs) files.insert(input.path);
  for (const Argument& input : command.arguments()) {
    if (input.role != Role::link_input) continue;
    if (input.flag.empty()) files.insert(real_path(input.value));
    for (const Argument& folder : command.arguments()) {
      if (input.flag != "-l" || folder.flag != "-L") continue;
      for (const char* ending : {".a", ".so"}) {
        const fs::path library = fs::path(folder.value) / ("lib" + input.value + ending);
        if (fs::exists(library)) files.insert(real_path(library));
      }
    }
  }
  return files;
}

std::set<std::string> traced_inputs(const LinkRecord& link) {
  std::set<std::string> files;
  for (const LinkInput& input : link.inputs) {
    files.insert(input.path);
    std::string magic;
    if (input.members.empty() || !std::getline(std::ifstream(input.path), magic) || magic != "!<thin>") continue;
    for (const std::string& member : input.members) files.insert(thin_member_path(input.path, member));
  }
  return files;
}

SectionHandling section_handling(const CompilerCommand& command) {
  std::string text;
  bool collects_garbage = false;
  std::string previous;
  for (const std::string& flag : describe_link(command).flags) {
    for (const std::string_view option : {"-T", "--script="}) {
      if (flag.starts_with(option)) text += try_read_file(flag.substr(option.size())).value_or("");
    }
    if (previous == "-T" || previous == "--script") text += try_read_file(flag).value_or("");
    if (contains(flag, "-gc-sections") && !contains(flag, "print-gc"))
      collects_garbage = !contains(flag, "-no-gc-sections");
    previous = flag;
  }
  return {text, collects_garbage};
}

int link_with(const EditedInputs& edited, const std::optional<std::string>& listener, const CompilerCommand& command,
              bool silently, LinkRecord& link) {
  link = describe_link(command);
  Words objects{installed_helper("flakecov-runtime.o"), installed_helper("flakecov-bounds.o")};
  append(objects, edited.objects());
  std::vector<Words> choices{objects};
  if (listener) {
    objects.insert(objects.begin(), *listener);
    choices.insert(choices.begin(), objects);
  }
  const TemporaryFolder folder;
  const fs::path trace = folder.path() / "trace";
  for (const Words& ours : choices) {
    const ProcessResult result = run_compiler(command, arguments_with(ours, command), edited.environment(), trace);
    if (!result.ok()) continue;
    const std::string printed = read_link_trace(read_file(trace), ours, link);
    link.observed = true;
    if (silently) return 0;
    print_to(stdout, printed);
    print_to(stderr, result.output);
    return 0;
  }
  return run_as_given(command, {}, false);
}

}  // namespace

int run_link_step(const CompilerCommand& command, const Session& session, const StateFolder& state,
                  const std::vector<UnitRecord>& own_units, LinkRecord& link) {
  const auto editable = [&](std::set<std::string> files) {
    std::erase_if(files, [&](const std::string& file) { return file.starts_with("/usr/") && !session.is_ours(file); });
    return files;
  };
  const SectionHandling sections = section_handling(command);
  const auto listener = listener_for(command, own_units, session, state);
  const std::set<std::string> likely = editable(likely_inputs(command));
  std::optional<EditedInputs> edited(std::in_place, likely, sections, session, state);
  if (const int status = link_with(*edited, listener, command, false, link)) return status;

  // Which files a link reads is known for sure only afterwards.
  std::set<std::string> files = editable(traced_inputs(link));
  if (edited->depends_on_files() && !std::ranges::includes(likely, files)) {
    const std::string applied = edited->summary();
    files.insert(likely.begin(), likely.end());
    if (edited.emplace(files, sections, session, state).summary() != applied) {
      if (const int status = link_with(*edited, listener, command, true, link)) return status;
    }
  }
  edited->describe(link);
  return 0;
}

}  // namespace flakecov
