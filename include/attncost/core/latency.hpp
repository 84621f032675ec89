#pragma once

#include <optional>

#include "attncost/core/scenario.hpp"

namespace attncost {

enum class Bottleneck : std::uint8_t { bandwidth, compute, fixed_costs };

struct Duration {
  ByWork seconds_by_work{};
  double spread = 1;

  [[nodiscard]] double seconds() const;
  [[nodiscard]] double shortest() const { return seconds() / spread; }
  [[nodiscard]] double longest() const { return seconds() * spread; }
  [[nodiscard]] Bottleneck bottleneck() const;
};

struct Latency {
  std::optional<Duration> first_token;  // empty if the GPU's FLOP/s are not known
  Duration per_token;
  Confidence confidence;
  double request_seconds;
  double requests_per_second;  // of all the GPUs together
  double tokens_per_second;    // output tokens, likewise
};

bool runs_wholly_on_gpus(const Scenario& scenario);

// Empty for training, and where the hardware's rates are not known.
std::optional<Latency> estimate_latency(const Scenario& scenario);

}  // namespace attncost
