// GNU ld lists the bounds of a section among a library's exports, hidden or not, unless a second object names them.
#include "runtime/module/windows.h"

__attribute__((used)) static const struct flakecov_window* const bounds[] = {first_window, end_of_windows};
