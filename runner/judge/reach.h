// Sets of changes and doubts, cheap enough to keep several for each of 50,000 tests.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "support/change.h"

namespace flakecov {

// The changes and doubts that reach something, as bits that a Catalog gives meaning to. Both travel the same routes.
class Reach {
 public:
  void add(size_t id);
  // Returns whether the set grew.
  bool add(const Reach& other);

  bool empty() const { return words_.empty(); }
  bool has(size_t id) const;
  std::vector<size_t> ids() const;

 private:
  std::vector<uint64_t> words_;  // the last one is never zero
};

class Catalog {
 public:
  size_t id_of(const Change& change);
  size_t id_of(const Doubt& doubt);

  // Strong changes first, then by place.
  std::vector<Change> changes(const Reach& reach, size_t limit = SIZE_MAX) const;
  std::vector<Doubt> doubts(const Reach& reach) const;
  bool has_strong_change(const Reach& reach) const;

 private:
  struct Entry {
    const Change* change = nullptr;
    const Doubt* doubt = nullptr;
  };
  std::map<Change, size_t> change_ids_;
  std::map<Doubt, size_t> doubt_ids_;
  std::vector<Entry> entries_;
};

}  // namespace flakecov
