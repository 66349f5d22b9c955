#pragma once

#include "instrument/pass/side.h"

namespace flakecov {

// Gives a slot for each owner, which is the same in every unit of the build.
using SlotSource = std::function<std::vector<uint32_t>(const Words& owners)>;

// Writes the text of the probes.
void write_probes(const std::map<int, std::set<Change>>& probes, const std::vector<Site>& sites, const Session& session,
                  const SlotSource& slots_for, PassResult& result);

}  // namespace flakecov
