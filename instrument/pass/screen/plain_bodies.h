// Nearly half of a C++ unit's parse goes into the bodies of the standard library's functions. They can differ only if
// something differs that they can see or call: a declaration, a template, a constant, a lambda. So an edit that stays
// inside the bodies of plain functions can be compared without them.
#pragma once

#include "instrument/pass/base_files.h"
#include "instrument/pass/screen/declarations.h"

namespace flakecov {

bool differs_only_in_plain_bodies(const BothTokens& sides, const BaseFiles& view);

}  // namespace flakecov
