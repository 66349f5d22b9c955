#include "instrument/objects/explanations.h"

#include "instrument/objects/machine_code.h"

namespace flakecov {

bool Explanations::account_for(const std::string& name, std::optional<uint64_t> was, std::optional<uint64_t> is) const {
  return covered.contains(name) || (was && is && have_same_shape(*was, *is) && moved.contains(name));
}

}  // namespace flakecov
