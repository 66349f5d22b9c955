#include "runner/build/file_hashes.h"

#include "support/hash.h"

namespace flakecov {

PortablePaths::PortablePaths(const fs::path& root, const fs::path& build_dir)
    : places_{{build_dir,
               "\x01"
               "build\x01"},
              {root,
               "\x01"
               "root\x01"}} {
  if (places_[0].first.size() < places_[1].first.size()) std::swap(places_[0], places_[1]);
}

std::string PortablePaths::portable(std::string text) const {
  for (const auto& [place, mark] : places_) text = replace_all(std::move(text), place, mark);
  return text;
}

std::string PortablePaths::local(std::string text) const {
  for (const auto& [place, mark] : places_) text = replace_all(std::move(text), mark, place);
  return text;
}

std::string PortablePaths::hash() const { return hash_text(encode(places_)); }

FileHashes::FileHashes(fs::path memory, const PortablePaths& paths)
    : memory_(std::move(memory)),
      paths_(paths),
      known_(load_record<decltype(known_)>(memory_).value_or(decltype(known_){})) {}

std::string FileHashes::remembered(const fs::path& path, bool portably) {
  const std::string key = (portably ? "p" : "e") + path.native();
  const auto [checked, is_first] = checked_.try_emplace(key);
  if (!is_first) return checked->second;

  const std::string stamp = file_stamp(path);
  auto& [known_stamp, hash] = known_[key];
  if (stamp == known_stamp) return checked->second = hash;
  constexpr uintmax_t largest_text = uintmax_t{4} << 20;
  std::error_code missing;
  const auto text = portably && fs::file_size(path, missing) <= largest_text ? try_read_file(path) : std::nullopt;
  hash = text ? hash_text(paths_.portable(*text)) : hash_file(path);
  // A file this young could change again and keep its time. Some file systems count in seconds, or in twos.
  using namespace std::chrono_literals;
  const fs::file_time_type changed = fs::last_write_time(path, missing);
  const bool is_coarse = changed.time_since_epoch() % 1ms == 0ms;
  const bool is_settled = fs::file_time_type::clock::now() - changed > (is_coarse ? 2000ms : 50ms);
  known_stamp = missing || is_settled ? stamp : "young";
  return checked->second = hash;
}

void FileHashes::save() const {
  decltype(known_) used;
  for (const auto& [key, hash] : checked_) used.insert(*known_.find(key));
  save_record(memory_, used);
}

}  // namespace flakecov
