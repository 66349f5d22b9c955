#pragma once

#include "instrument/pass/base_files.h"

namespace flakecov {

// Shows the files as they were.
FileSystemPointer base_file_system(const BaseFiles& view);

}  // namespace flakecov
