// Most units that include an edited header use nothing that was edited. Preprocessing costs a tenth of parsing, and the
// real compiler's own output can prove as much: the two sides differ only by declarations that do nothing until they
// are named, and nothing else names them. Whatever is not plainly of that kind gets the full comparison.
#pragma once

#include "instrument/pass/screen/declarations.h"
#include "instrument/records/session.h"

namespace flakecov {

bool differs_only_in_unused_declarations(const BothTokens& sides, bool is_cxx, const Session& session);

}  // namespace flakecov
