#pragma once

#include <optional>
#include <string>

#include "attncost/core/money.hpp"
#include "attncost/core/term.hpp"

namespace attncost {

// Compute capabilities.
inline constexpr double kAmpere = 8.0;
inline constexpr double kHopper = 9.0;
inline constexpr double kBlackwell = 10.0;

struct Gpu {
  std::string name;
  std::string title;
  Bytes memory;  // what CUDA reports, which is less than the label and than nvidia-smi
  Confidence memory_confidence = Confidence::exact;
  std::optional<double> bytes_per_second;
  std::optional<double> flops_16_bit;  // dense, per second
  std::optional<double> flops_8_bit;
  std::optional<double> link_bytes_per_second;  // one way
  std::optional<double> compute_capability;
  bool unified_memory = false;
  std::optional<Money> hourly_price;
  std::string price_date;  // empty for the user's own price

  // A card that states no capability is taken to be a recent one.
  [[nodiscard]] bool is_older_than(double capability) const {
    return compute_capability.value_or(capability) < capability;
  }
};

}  // namespace attncost
