#include "instrument/pass/base_files.h"

namespace flakecov {

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

BaseFiles::BaseFiles(const Session& session, BaseCopies copies, FileSystemPointer disk)
    : files_(std::move(copies)), disk_(std::move(disk)) {
  for (const auto& [path, file] : session.changed) {
    if (!file.renamed_from.empty()) renames_[file.renamed_from] = path;
  }
}

std::string BaseFiles::read(const std::string& path) const {
  const auto contents = disk_->getBufferForFile(path);
  return contents ? (*contents)->getBuffer().str() : "";
}

std::string BaseFiles::head_path(const std::string& base_path) const {
  const auto renamed = renames_.find(base_path);
  return renamed == renames_.end() ? base_path : renamed->second;
}

std::optional<std::string> BaseFiles::base_text(const std::string& head_file) const {
  std::string base_file = head_file;
  for (const auto& [from, to] : renames_) {
    if (to == head_file) base_file = from;
  }
  const auto copy = files_.find(base_file);
  if (copy == files_.end()) return std::nullopt;
  return read(copy->second);
}

const std::vector<Hunk>& BaseFiles::hunks(const std::string& head_file) const {
  const auto [entry, is_new] = hunks_.try_emplace(head_file);
  if (const auto base = is_new ? base_text(head_file) : std::nullopt) {
    entry->second = diff_lines(*base, read(head_file));
  }
  return entry->second;
}

std::optional<int> BaseFiles::edited_line(const std::string& head_file, int first, int last) const {
  for (const Hunk& hunk : hunks(head_file)) {
    if (hunk.head_count > 0 && hunk.head_start <= last && first < hunk.head_start + hunk.head_count) {
      return std::max(first, hunk.head_start);
    }
  }
  return std::nullopt;
}

const Hunk* BaseFiles::hunk_at_base(const Place& base) const {
  for (const Hunk& hunk : hunks(head_path(base.file))) {
    if (hunk.base_start <= base.line && base.line < hunk.base_start + hunk.base_count) return &hunk;
  }
  return nullptr;
}

Place BaseFiles::head_place(const Place& base) const {
  Place head{head_path(base.file), base.line};
  if (const Hunk* hunk = hunk_at_base(base)) return {head.file, hunk->head_start};
  for (const Hunk& hunk : hunks(head.file)) {
    if (hunk.base_start <= base.line) head.line += hunk.head_count - hunk.base_count;
  }
  return head;
}

const std::vector<std::pair<int, std::string>>& BaseFiles::edited_lines(const std::string& head_file) const {
  auto& edited = edited_lines_[head_file];
  if (!edited.empty() || hunks(head_file).empty()) return edited;
  const std::string head = read(head_file);
  const std::string base = base_text(head_file).value_or("");
  const auto head_lines = lines_of(head);
  const auto base_lines = lines_of(base);
  for (const Hunk& hunk : hunks(head_file)) {
    for (int i = 0; i < hunk.head_count; ++i)
      edited.emplace_back(hunk.head_start + i, head_lines.at(hunk.head_start + i - 1));
    for (int i = 0; i < hunk.base_count; ++i)
      edited.emplace_back(hunk.head_start, base_lines.at(hunk.base_start + i - 1));
  }
  return edited;
}

}  // namespace flakecov
