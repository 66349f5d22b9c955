#include "instrument/records/link_flags.h"

#include <set>

namespace flakecov {

Words split_link_flags(const Words& flags) {
  static const std::set<std::string> valued{"-rpath", "-rpath-link", "-soname", "-Map", "-dependency-file"};
  Words words;
  for (const std::string& flag : flags) {
    const Words pieces = flag.starts_with("-Wl,")       ? split(flag.substr(4), ',')
                         : flag.starts_with("-Xlinker") ? Words{flag.substr(8)}
                                                        : Words{flag};
    for (std::string piece : pieces) {
      if (piece.starts_with("--") && valued.contains(piece.substr(1, piece.find('=') - 1))) piece.erase(0, 1);
      if (!words.empty() && valued.contains(words.back())) {
        words.back() += "=" + piece;
      } else {
        words.push_back(std::move(piece));
      }
    }
  }
  return words;
}

}  // namespace flakecov
