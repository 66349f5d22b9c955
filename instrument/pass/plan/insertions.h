#pragma once

#include "instrument/pass/side.h"

namespace flakecov {

// Gives each probed site a slot, which is the same in every unit of the build, and writes the text of the probes.
void write_probes(const std::map<int, std::set<Change>>& probes, const std::vector<Site>& sites, const Session& session,
                  const StateFolder& state, PassResult& result);

}  // namespace flakecov
