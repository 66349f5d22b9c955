#include "instrument/records/session.h"

#include "support/hash.h"

namespace flakecov {

std::string Session::display_path(const fs::path& path) const {
  return is_within(path, root) ? path.lexically_relative(root) : path;
}

fs::path StateFolder::unit(const std::string& output) const { return units() / hash_text(output); }
fs::path StateFolder::link(const std::string& output) const { return links() / hash_text(output); }
fs::path StateFolder::base_units_of(const std::string& source) const { return base_units() / hash_text(source); }

}  // namespace flakecov
