// A regression can fail once and thereby leave what lets it pass: a folder, a cache, a lock. So a retry starts without
// the files that its first attempt found missing, and its pass clears nothing if it used anything else that was written
// since. What was overwritten is not put back.
#pragma once

#include "runner/judge/path_history.h"

namespace flakecov {

class LeftoverCheck {
 public:
  LeftoverCheck(const PathHistory& history, std::vector<fs::path> project_folders)
      : history_(history), project_folders_(std::move(project_folders)) {}

  // The paths that an execution or its retries used, and that tests have made since it started.
  // With `all`, it is taken to have looked for every file.
  std::set<std::string> made_since(size_t first_attempt, bool all) const;

  // A path that a retry found otherwise than its first attempt did, through the doing of a test; empty if there is
  // none.
  std::string_view used_by(size_t retry) const;

 private:
  std::set<std::string_view> written_in_sight_of(size_t execution, bool sees_all) const;
  bool is_in_project(std::string_view path) const;
  std::optional<size_t> first_attempt_of(size_t retry) const;
  const PathUse* use_at_start_of(size_t first_attempt, std::string_view path, size_t before_round) const;
  bool has_served_others(size_t retry, size_t first_attempt, std::string_view path) const;
  bool is_leftover(size_t retry, size_t first_attempt, std::string_view path, const PathUse& use) const;

  const PathHistory& history_;
  std::vector<fs::path> project_folders_;
};

}  // namespace flakecov
