// The two sides of a change as flat lists of files, with submodules entered. libgit2's own diff is of no use here: it
// stops at submodules, believes assume-unchanged, and shows files outside a sparse checkout as deleted.
#pragma once

#include <set>

#include "diffcov/checkout.h"

namespace flakecov::git {

struct ListedFile {
  Checkout* owner = nullptr;
  std::string inner_path;  // relative to the owner
  uint32_t mode = 0;
  git_oid id{};                       // set where there is no `status`
  std::optional<struct stat> status;  // of a file on disk
};

// Paths are relative to the outer root.
struct Listing {
  std::map<std::string, ListedFile> files;
  std::map<std::string, git_oid> closed_submodules;  // those that could not be entered, with their commits
  std::vector<std::string> ignored;                  // folders end in '/'
};

Listing list_commit(Checkout& checkout, const git_oid& commit);

// A file of `base` is listed even if it is ignored now. Folders in `skipped` (relative) are not entered.
Listing list_work_tree(Checkout& checkout, const Listing& base, const std::set<std::string>& skipped);

// Empty if the commit has no such file, or has it in a submodule that cannot be entered.
std::optional<ListedFile> find_in_commit(Checkout& checkout, const git_oid& commit, const std::string& path);

std::string contents_of(const ListedFile& file);

}  // namespace flakecov::git
