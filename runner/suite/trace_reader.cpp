#include "runner/suite/trace_reader.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "runner/suite/case_timeline.h"
#include "runtime/trace_format.h"

namespace flakecov {
namespace {

constexpr const char* overwritten = "the trace was overwritten";

template <class Plain>
Plain plain_from(std::string_view bytes) {
  Plain value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// Takes the text up to a zero byte from the front.
std::string take_text(std::string_view& bytes) {
  std::string text(bytes.substr(0, bytes.find('\0')));
  bytes.remove_prefix(std::min(text.size() + 1, bytes.size()));
  return text;
}

std::string describe_loss(uint32_t loss) {
  switch (loss) {
    case FLAKECOV_LOST_NOTHING:
      return "";
    case FLAKECOV_LOST_LOG_FULL:
      return "the trace is full: the test touched too many files or ran too many cases";
    case FLAKECOV_LOST_MAPPING:
      return "a process could not map the trace, perhaps under a limit on its address space";
    case FLAKECOV_LOST_PATH:
      return "a process used a relative path from a folder that could not be found";
    case FLAKECOV_LOST_DISK_FULL:
      return "the disk of the temporary folder was full";
    default:
      return overwritten;
  }
}

class TraceParser {
 public:
  Trace parse(std::string_view log, std::string_view table) {
    const auto header = plain_from<flakecov_header>(log);
    slot_count_ = table.size();
    const bool whole = log.size() >= sizeof header && header.magic == FLAKECOV_TRACE_MAGIC &&
                       header.slot_count == table.size() && header.cursor >= sizeof header &&
                       std::min(header.cursor, header.size - FLAKECOV_SLOT_COUNT) == log.size() &&
                       parse_log(log) >= header.records && parse_table(table);
    trace_.damage = whole ? describe_loss(header.loss) : overwritten;
    spread_hits();
    while (!awaiting_program_.empty()) end_program(awaiting_program_.begin()->first);
    for (auto& [pid, program] : awaiting_watcher_) unwatched_.insert(std::move(program));
    for (const std::string& program : unwatched_) trace_.unwatched_programs.push_back(resolved(program));
    trace_.processes = timeline_.finish(trace_.intervals.size());
    return std::move(trace_);
  }

 private:
  struct DrainedHits {
    size_t interval = 0;
    uint64_t until = 0;
    std::vector<uint32_t> slots;
  };

  // The number of whole records, or -1 if one makes no sense.
  int64_t parse_log(std::string_view log) {
    int64_t count = 0;
    for (size_t offset = sizeof(flakecov_header); offset < log.size();) {
      const auto record = plain_from<flakecov_record>(log.substr(offset));
      const size_t size = std::max<size_t>(record.words, 1) * sizeof record;
      if (size > log.size() - offset) return -1;
      if (record.kind != FLAKECOV_RECORD_UNFINISHED) {
        if (!add(record, log.substr(offset + sizeof record, size - sizeof record), offset)) return -1;
        ++count;
      }
      offset += size;
    }
    return count;
  }

  bool parse_table(std::string_view table) {
    for (uint32_t slot = 0; slot < table.size(); ++slot) {
      if (table[slot] != 0 && table[slot] != 1) return false;
      if (table[slot] == 1) trace_.intervals.back().slots.push_back(slot);
    }
    return true;
  }

  bool add(const flakecov_record& record, std::string_view contents, size_t offset) {
    if (contents.empty()) return false;
    switch (record.kind) {
      case FLAKECOV_RECORD_HITS:
        return add_hits(record, contents);
      case FLAKECOV_RECORD_MARK:
        return add_mark(record, contents, offset);
      case FLAKECOV_RECORD_MODULE:
        trace_.intervals.back().modules.push_back(resolved(take_text(contents)));
        note_loader(record);
        // The watcher starts before an executable does. This one is static, even if it goes on to exec another.
        if (record.detail != 0 && !watched_.contains(record.value)) {
          unwatched_.insert(trace_.intervals.back().modules.back());
          awaiting_watcher_.erase(record.value);
        }
        return true;
      case FLAKECOV_RECORD_ACCESS:
        return add_access(record.detail, take_text(contents));
      case FLAKECOV_RECORD_LAUNCH:
        add_launch(record.value, take_text(contents));
        return true;
      case FLAKECOV_RECORD_WATCHED:
        awaiting_watcher_.erase(record.value);
        watched_.insert(record.value);
        // The first program of the first process is the test's command, if it was looked up on PATH.
        if (record.value == root_pid_ && !contains(root_program_, "/")) root_program_ = take_text(contents);
        return true;
      case FLAKECOV_RECORD_CONFINED:
        return trace_.is_confined = true;
      default:
        return false;
    }
  }

  bool add_access(uint8_t code, std::string path) {
    static constexpr std::array kinds{Access::read,   Access::look,    Access::list,   Access::write,
                                      Access::run,    Access::replace, Access::survey, Access::miss,
                                      Access::create, Access::remove,  Access::match};
    if (code >= kinds.size()) return false;
    FileAccess access{kinds.at(code), std::move(path)};
    if (accesses_in_interval_.insert(access).second) trace_.intervals.back().files.push_back(std::move(access));
    return true;
  }

  // The libraries that a program links start before it does.
  void note_loader(const flakecov_record& module) {
    const std::string& path = trace_.intervals.back().modules.back();
    if (module.detail != 0) {
      running_ours_.insert(module.value);
      awaiting_program_.erase(module.value);
    } else if (running_ours_.contains(module.value)) {
      trace_.intervals.back().plug_ins.push_back(path);
    } else {
      awaiting_program_[module.value].emplace_back(trace_.intervals.size() - 1, path);
    }
  }

  void end_program(uint32_t pid) {
    running_ours_.erase(pid);
    auto libraries = awaiting_program_.extract(pid);
    if (!libraries) return;
    for (auto& [interval, path] : libraries.mapped()) trace_.intervals[interval].hosted.push_back(std::move(path));
  }

  void add_launch(uint32_t pid, const std::string& program) {
    if (pid == 0) return;
    end_program(pid);
    if (root_pid_ == 0) {
      root_pid_ = pid;
      root_program_ = program;
    }
    if (const auto earlier = awaiting_watcher_.find(pid); earlier != awaiting_watcher_.end()) {
      unwatched_.insert(earlier->second);
    }
    awaiting_watcher_[pid] = program;
    watched_.erase(pid);
  }

  bool add_hits(const flakecov_record& record, std::string_view contents) {
    DrainedHits hits{trace_.intervals.size() - 1, record.value != 0 ? record.value : UINT64_MAX};
    for (; contents.size() > record.detail * sizeof(uint16_t); contents.remove_prefix(sizeof(uint16_t))) {
      hits.slots.push_back(plain_from<uint16_t>(contents));
      if (hits.slots.back() >= slot_count_) return false;
    }
    drained_.push_back(std::move(hits));
    return true;
  }

  bool add_mark(const flakecov_record& record, std::string_view contents, size_t offset) {
    if (contents.size() < sizeof(flakecov_mark_head) || record.detail > FLAKECOV_SELECTION_FINISHED) return false;
    const auto head = plain_from<flakecov_mark_head>(contents);
    contents.remove_prefix(sizeof head);
    Mark mark{.event = static_cast<flakecov_event>(record.detail), .number = head.number};
    mark.nanoseconds = head.nanoseconds;
    mark.text = take_text(contents);
    mark.file = take_text(contents);
    if (mark.event <= FLAKECOV_CASE_FINISHED) {
      trace_.intervals.emplace_back();
      interval_offsets_.push_back(offset);
      accesses_in_interval_.clear();
    }
    mark.interval = trace_.intervals.size() - 1;
    mark.is_root =
        mark.event == FLAKECOV_RUN_STARTED && head.number == root_pid_ && mark.file == resolved(root_program_);
    return timeline_.add(record.value, std::move(mark));
  }

  // A slot that one process was clearing while another passed a boundary counts on both sides of it.
  void spread_hits() {
    size_t budget = size_t{1} << 26;
    for (const DrainedHits& hits : drained_) {
      const auto end = std::ranges::lower_bound(interval_offsets_, hits.until) - interval_offsets_.begin();
      for (size_t at = hits.interval; at < std::max<size_t>(end, hits.interval + 1) && budget > 0; ++at) {
        std::vector<uint32_t>& slots = trace_.intervals[at].slots;
        slots.insert(slots.end(), hits.slots.begin(), hits.slots.end());
        budget -= std::min(budget, hits.slots.size() + 1);
      }
    }
    if (budget == 0) trace_.damage = describe_loss(FLAKECOV_LOST_LOG_FULL);
    for (Interval& interval : trace_.intervals) {
      std::ranges::sort(interval.slots);
      interval.slots.erase(std::unique(interval.slots.begin(), interval.slots.end()), interval.slots.end());
    }
  }

  const std::string& resolved(const std::string& path) {
    const auto [place, is_new] = real_paths_.try_emplace(path, path);
    if (is_new && path.starts_with('/')) place->second = real_path(path);
    return place->second;
  }

  Trace trace_{.intervals = {Interval{}}};
  size_t slot_count_ = 0;
  std::vector<size_t> interval_offsets_{0};
  std::vector<DrainedHits> drained_;
  std::set<FileAccess> accesses_in_interval_;
  CaseTimeline timeline_;
  uint32_t root_pid_ = 0;
  std::string root_program_;
  std::map<uint32_t, std::string> awaiting_watcher_;
  std::set<uint32_t> watched_;
  std::set<uint32_t> running_ours_;
  std::map<uint32_t, std::vector<std::pair<size_t, std::string>>> awaiting_program_;
  std::set<std::string> unwatched_;
  std::map<std::string, std::string> real_paths_;
};

std::string read_part(std::ifstream& file, uint64_t offset, uint64_t size) {
  std::string bytes(size, '\0');
  file.seekg(static_cast<std::streamoff>(offset));
  bytes.resize(file.read(bytes.data(), static_cast<std::streamsize>(size)).gcount());
  return bytes;
}

}  // namespace

Trace parse_trace(std::string_view log, std::string_view table) { return TraceParser().parse(log, table); }

Trace read_trace(const fs::path& path) {
  constexpr uint64_t largest = uint64_t{1} << 30;
  std::error_code failure;
  const uint64_t size = fs::file_size(path, failure);
  if (failure) return {.intervals = {Interval{}}, .damage = "the trace is missing"};
  std::ifstream file;
  file.rdbuf()->pubsetbuf(nullptr, 0);
  file.open(path, std::ios::binary);
  const auto first = plain_from<flakecov_header>(read_part(file, 0, sizeof(flakecov_header)));
  if (first.size != size || size <= FLAKECOV_SLOT_COUNT || size > largest || first.slot_count > FLAKECOV_SLOT_COUNT) {
    return {.intervals = {Interval{}}, .damage = overwritten};
  }
  // A daemon may still be at work. In this order, a hit that it moves from the table to the log is in one of them.
  const uint64_t log_end = size - FLAKECOV_SLOT_COUNT;
  const std::string table = read_part(file, log_end, first.slot_count);
  std::string log = read_part(file, 0, sizeof first);
  const uint64_t cursor = std::min(plain_from<flakecov_header>(log).cursor, log_end);
  if (cursor > log.size()) log += read_part(file, log.size(), cursor - log.size());
  return parse_trace(log, table);
}

}  // namespace flakecov
