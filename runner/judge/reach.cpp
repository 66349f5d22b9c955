#include "runner/judge/reach.h"

#include <algorithm>
#include <bit>

namespace flakecov {

void Reach::add(size_t id) {
  if (words_.size() <= id / 64) words_.resize(id / 64 + 1);
  words_[id / 64] |= uint64_t{1} << (id % 64);
}

bool Reach::add(const Reach& other) {
  if (words_.size() < other.words_.size()) words_.resize(other.words_.size());
  bool grew = false;
  for (size_t i = 0; i < other.words_.size(); ++i) {
    grew |= (other.words_[i] & ~words_[i]) != 0;
    words_[i] |= other.words_[i];
  }
  return grew;
}

bool Reach::has(size_t id) const { return id / 64 < words_.size() && ((words_[id / 64] >> (id % 64)) & 1) != 0; }

std::vector<size_t> Reach::ids() const {
  std::vector<size_t> ids;
  for (size_t i = 0; i < words_.size(); ++i) {
    for (uint64_t word = words_[i]; word != 0; word &= word - 1) ids.push_back(i * 64 + std::countr_zero(word));
  }
  return ids;
}

size_t Catalog::id_of(const Change& change) {
  const auto [entry, is_new] = change_ids_.try_emplace(change, entries_.size());
  if (is_new) entries_.push_back({.change = &entry->first});
  return entry->second;
}

size_t Catalog::id_of(const Doubt& doubt) {
  const auto [entry, is_new] = doubt_ids_.try_emplace(doubt, entries_.size());
  if (is_new) entries_.push_back({.doubt = &entry->first});
  return entry->second;
}

std::vector<Change> Catalog::changes(const Reach& reach, size_t limit) const {
  std::vector<const Change*> found;
  for (const size_t id : reach.ids()) {
    if (entries_[id].change != nullptr) found.push_back(entries_[id].change);
  }
  const size_t count = std::min(limit, found.size());
  std::partial_sort(found.begin(), found.begin() + count, found.end(),
                    [](const Change* a, const Change* b) { return a->weak != b->weak ? b->weak : *a < *b; });
  std::vector<Change> changes;
  changes.reserve(count);
  for (size_t i = 0; i < count; ++i) changes.push_back(*found[i]);
  return changes;
}

std::vector<Doubt> Catalog::doubts(const Reach& reach) const {
  std::vector<Doubt> doubts;
  for (const size_t id : reach.ids()) {
    if (entries_[id].doubt != nullptr) doubts.push_back(*entries_[id].doubt);
  }
  return doubts;
}

bool Catalog::has_strong_change(const Reach& reach) const {
  return std::ranges::any_of(reach.ids(),
                             [&](size_t id) { return entries_[id].change != nullptr && !entries_[id].change->weak; });
}

}  // namespace flakecov
