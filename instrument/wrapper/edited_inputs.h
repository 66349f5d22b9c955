// The copies of a link's objects and archives that hold entry probes. The linker reads them under the names of the
// originals, which stay as the compiler made them, so search paths, linker scripts and map files work as ever.
#pragma once

#include "instrument/records/object_change.h"
#include "instrument/redirect/redirection.h"

namespace flakecov {

// What makes a link notice how its objects are split into sections.
struct SectionHandling {
  std::string script;  // the text of its linker scripts
  bool collects_garbage = false;
};

class EditedInputs {
 public:
  // `files` are the real paths of those that the link may read.
  EditedInputs(const std::set<std::string>& files, const SectionHandling& sections, const Session& session,
               const StateFolder& state);

  // What the link needs besides its own arguments. Both are empty if nothing is edited.
  const Words& objects() const { return window_; }
  Environment environment() const { return redirection_ ? redirection_->environment() : Environment{}; }

  // Whether a link with other files could need other edits.
  bool depends_on_files() const { return depends_on_files_; }

  // The same for any two that edit alike.
  const std::string& summary() const { return summary_; }

  // Adds what was found in the objects that the linker took.
  void describe(LinkRecord& link) const;

 private:
  struct Input {
    std::string file;
    std::string member;
    size_t offset = 0;  // in the file
    std::vector<const ObjectChange*> changes;
    std::map<size_t, uint32_t> slots;
  };

  void read_inputs(const std::string& file);
  void add_input(Input input, std::string_view bytes);
  bool is_known_copy(const SymbolFingerprint& copy);
  void give_slots();
  void serve_copies(const SectionHandling& sections);

  const Session& session_;
  const StateFolder& state_;
  std::set<std::string> changes_;  // the names of all ObjectChanges of the build
  std::map<std::string, ObjectChange> loaded_;
  SymbolChanges imported_;
  bool depends_on_files_ = false;
  std::map<std::string, std::string> contents_;  // by file
  std::vector<Input> inputs_;                    // this and the next two are in one order
  std::vector<LinkedObject> objects_;
  std::vector<ObjectPlan> plans_;
  std::optional<std::vector<FingerprintTable>> base_tables_;
  std::optional<Redirection> redirection_;
  std::optional<TemporaryFolder> folder_;
  Words window_;
  std::string summary_;
};

}  // namespace flakecov
