#include "diffcov/line_diff.h"

#include "diffcov/git.h"

namespace flakecov {
namespace {

void compare_texts(std::string_view base, std::string_view head, int context, git_diff_hunk_cb on_hunk,
                   git_diff_line_cb on_line, void* result) {
  git::start_library();
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
  options.context_lines = context;
  git::check(git_diff_buffers(base.data(), base.size(), nullptr, head.data(), head.size(), nullptr, &options, nullptr,
                              nullptr, on_hunk, on_line, result),
             "compare two texts");
}

}  // namespace

std::vector<Hunk> diff_lines(std::string_view base, std::string_view head) {
  const auto on_hunk = [](const git_diff_delta*, const git_diff_hunk* hunk, void* hunks) {
    // git names the line before a gap.
    static_cast<std::vector<Hunk>*>(hunks)->push_back({hunk->old_start + (hunk->old_lines == 0), hunk->old_lines,
                                                       hunk->new_start + (hunk->new_lines == 0), hunk->new_lines});
    return 0;
  };
  std::vector<Hunk> hunks;
  compare_texts(base, head, 0, on_hunk, nullptr, &hunks);
  return hunks;
}

std::string unified_diff(std::string_view base, std::string_view head) {
  const auto on_hunk = [](const git_diff_delta*, const git_diff_hunk* hunk, void* patch) {
    static_cast<std::string*>(patch)->append(hunk->header, hunk->header_len);
    return 0;
  };
  const auto on_line = [](const git_diff_delta*, const git_diff_hunk*, const git_diff_line* line, void* patch) {
    std::string& text = *static_cast<std::string*>(patch);
    if (std::string_view(" +-").find(line->origin) != std::string_view::npos) text += line->origin;
    text.append(line->content, line->content_len);
    return 0;
  };
  std::string patch;
  compare_texts(base, head, 3, on_hunk, on_line, &patch);
  return patch;
}

}  // namespace flakecov
