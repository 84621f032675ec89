#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "attncost/core/baseline.hpp"
#include "attncost/decide/measure.hpp"

namespace attncost {

// A baseline holds doubles, so a figure that has not changed may be read back a hair off.
inline constexpr double kReadBackError = 1e-12;

// The most that one setting can be, with the others as they are.
struct Ceiling {
  std::string setting;
  Count value;
};

// A figure against a limit. Exactly at the limit passes.
struct Gate {
  enum class Limit : std::uint8_t { budget, gpu, window, growth };
  Limit kind;
  std::optional<Figure> figure;  // empty for a window
  std::string subject;           // the GPU, or "window of gpt-4o"
  Amount value;
  Amount limit;
  std::vector<Ceiling> would_pass;

  [[nodiscard]] bool passes() const { return value <= limit; }
  [[nodiscard]] Amount overrun() const { return distance(value, limit); }
};

// Why a scenario's figures differ from the baseline's.
struct Cause {
  enum class Kind : std::uint8_t { input, price, model, log, tool };
  Kind kind;
  std::string name;
  std::string before;  // empty if it was not set
  std::string after;
};

struct Check {
  Snapshot now;
  Confidence memory_confidence;
  Confidence latency_confidence;
  std::optional<Count> billed_batch;
  std::vector<Gate> gates;
  std::optional<Figures> before;
  std::vector<Cause> causes;

  [[nodiscard]] bool passes() const { return std::ranges::all_of(gates, &Gate::passes); }
};

// How far each figure may grow past the baseline's.
struct Growth {
  Figures before;
  double share;
};

Check ungated(const Measurement& measured);

// The gates, without what would pass them.
std::vector<Gate> gates_of(const Deployment& deployment, const Measurement& measured,
                           const std::optional<Growth>& growth);
Check check(const Deployment& deployment, const std::optional<Growth>& growth);

}  // namespace attncost
