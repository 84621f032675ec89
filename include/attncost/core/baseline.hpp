#pragma once

#include <map>
#include <string>

#include "attncost/core/figures.hpp"

namespace attncost {

// A scenario's figures and all that they rest on, as a baseline keeps them.
struct Snapshot {
  Figures figures;
  std::map<std::string, std::string> inputs;
  // What no setting states: prices, a model's files, a log.
  std::map<std::string, std::string> basis;
};

struct Baseline {
  std::string file;
  std::string tool_version;
  std::map<std::string, Snapshot> scenarios;  // one with no name, if it came from flags alone
};

}  // namespace attncost
