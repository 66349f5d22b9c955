#pragma once

#include "runner/settings.h"

namespace flakecov {

enum class Health {
  ok,
  warning,  // flakecov runs, but can clear fewer flakes
  problem,  // `flakecov run` would fail
};

struct Diagnosis {
  std::string topic;
  Health health = Health::ok;
  std::string finding;
  std::string remedy;
};

// It builds nothing, and makes no store.
std::vector<Diagnosis> diagnose(const Settings& settings);

}  // namespace flakecov
