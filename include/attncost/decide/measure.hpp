#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attncost/core/deployment.hpp"

namespace attncost {

// The model at its longest input. Needs a deployment that is self-hosted.
Scenario longest_run(const Deployment& deployment);

struct Measurement {
  Figures figures;
  std::vector<Window> windows;
  std::optional<Bytes> capacity;      // of the GPU, to the engine
  std::optional<Count> billed_batch;  // where the rent is for more requests at once than the rest
  Confidence memory_confidence = Confidence::exact;
  Confidence latency_confidence = Confidence::exact;
};

// Memory, latency and windows are at the longest input, and dollars at the average. Dollars are the
// dearest API's if there is one, and else the GPUs' rent.
Measurement measure(const Deployment& deployment);

}  // namespace attncost
