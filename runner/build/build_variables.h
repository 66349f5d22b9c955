// A committed script can steer a build through the environment, which no build system tracks.
#pragma once

#include "runner/build/work_tree.h"

namespace flakecov {

// Whether a variable is not what it was for the last build, while a file other than a source or a document has changed
// that may be the cause: it names the variable, or the variable is gone. `record` then notes the present environment.
bool change_has_set_variable(const fs::path& record, const Repository& repository, WorkTree& tree);

}  // namespace flakecov
