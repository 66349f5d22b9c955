#pragma once

#include "support/text.h"

namespace flakecov {

// Carries out a command line, without the program's name. Returns the exit status, or throws an Error.
int dispatch(Words words);

}  // namespace flakecov
