#pragma once

#include <chrono>
#include <optional>

#include "attncost/core/price.hpp"

namespace attncost {

// Kept by the year, which 365 days and 12 months both fill exactly.
struct Volume {
  Count requests_a_year;
  bool is_daily = false;  // as the user gave it

  static Volume monthly(Count requests) { return {checked_product<Count>(requests, 12)}; }
  static Volume daily(Count requests) { return {checked_product<Count>(requests, 365), true}; }
  [[nodiscard]] double a_month() const { return static_cast<double>(requests_a_year) / 12; }
  [[nodiscard]] double a_second() const {
    return static_cast<double>(requests_a_year) / (365.0 * 24 * 3600);
  }
  [[nodiscard]] Money monthly_cost(Money per_request) const {
    return Money((per_request * requests_a_year).value() / 12);
  }
};

// One request to an API, which may take several calls, and how often it is made.
struct Workload {
  Tokens prompt;
  Tokens output;
  Tokens reasoning;  // billed as output, and not sent again
  Tokens prefix;     // before the prompt, and the same in every request
  Count passes = 1;
  Count turns = 1;
  Tokens cache_read;  // of each call's input, where the user knows them
  Tokens cache_write;
  Tokens cache_write_hour;
  bool caches = false;  // whatever repeats
  std::optional<std::chrono::seconds> cache_lifetime;
  bool batch = false;
  std::optional<Volume> volume;
};

struct Quote {
  Bill per_request;
  Usage longest_call;
  std::optional<Money> monthly;
  std::optional<Money> yearly;
  std::optional<double> prefix_hit_rate;
};

Quote quote(const Price& price, const Workload& workload);
bool offers_lifetime(const Price& price, std::chrono::seconds lifetime);

// The input and output of the request's last call, which is its longest.
Usage longest_call(const Workload& workload);

}  // namespace attncost
