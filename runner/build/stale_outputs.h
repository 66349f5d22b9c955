// A build system leaves what it no longer makes, and misses a step whose inputs were not declared. A test could pass on
// such a file where it would fail in a fresh folder. So after a change to how the project is built, all is made again
// but the objects, which cost the most and whose inputs the compiler has listed.
#pragma once

#include "instrument/records/session.h"

namespace flakecov {

class Sweep {
 public:
  // Empties the build folder but for objects, downloaded dependencies and what is in `kept`. The project must be
  // configured afresh afterwards.
  Sweep(fs::path build_dir, const StateFolder& state, std::set<std::string> kept);

  bool has_kept_downloads() const;
  void remove_downloads();

  // After configuring. An object stays only if each of its generated inputs is back as it was, and no header that came
  // or went could be meant by its code.
  void keep_valid_objects() const;

 private:
  struct Input {
    std::string hash;
    fs::file_time_type time;
  };

  std::set<std::string> headers() const;
  void note_inputs(const std::function<bool(const std::string&)>& is_removed);

  const fs::path build_dir_;
  const fs::path state_dir_;
  const std::vector<Unit> units_;
  std::set<std::string> old_headers_;
  std::map<std::string, Input> removed_inputs_;
};

// Has the next build compile everything again.
void outdate_objects(const StateFolder& state);

// Make does not compile again for a changed flag. Has the next build do so if the makefiles are not those of the last.
void outdate_objects_unless(const std::string& makefiles, const StateFolder& state);

}  // namespace flakecov
