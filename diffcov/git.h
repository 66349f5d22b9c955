// What the files of this folder share to talk to libgit2, and to git where libgit2 lacks a feature.
#pragma once

#include <git2.h>

#include <memory>

#include "support/process.h"

namespace flakecov::git {

template <class Object, void (*release)(Object*)>
using Handle = std::unique_ptr<Object, std::integral_constant<decltype(release), release>>;

using RepositoryHandle = Handle<git_repository, git_repository_free>;
using IndexHandle = Handle<git_index, git_index_free>;
using ObjectHandle = Handle<git_object, git_object_free>;

// Lets a C function fill a handle: `git_index_new(Out(handle))`.
template <class Owner>
class Out {
 public:
  explicit Out(Owner& owner) : owner_(owner) {}
  ~Out() { owner_.reset(pointer_); }
  operator typename Owner::pointer *() { return &pointer_; }

 private:
  Owner& owner_;
  typename Owner::pointer pointer_ = nullptr;
};

void start_library();

std::string last_error();

// Throws "cannot <action>: <libgit2's reason>" if `code` is an error.
void check(int code, const std::string& action);

std::string hex(const git_oid& id);
git_oid blob_id(std::string_view contents);

// Runs the git program in `folder`, and captures its standard output.
ProcessResult run(const fs::path& folder, Words arguments);

}  // namespace flakecov::git
