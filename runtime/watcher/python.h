#pragma once

#include "runtime/trace_writer.h"

// Whether this access is a listing by Python's importer, which takes only the modules that it then opens. It must be
// told of every access.
bool is_python_importing(enum flakecov_access access, int base, const char* path);
