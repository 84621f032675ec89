#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "attncost/core/money.hpp"

namespace attncost {

// For one token. A missing rate is one that the provider does not offer.
struct Rates {
  Money input;
  std::optional<Money> output;
  std::optional<Money> cache_read;
  std::optional<Money> cache_write;  // the input rate, if there is no surcharge
  std::optional<Money> cache_write_hour;

  bool operator==(const Rates&) const = default;
};

// A prompt of `from` tokens or more is billed at these rates throughout, output included.
struct Tier {
  Tokens from;
  Rates rates;

  bool operator==(const Tier&) const = default;
};

enum class CachedInBatch : std::uint8_t { stacks, standard_rate, input_rate, not_offered };

struct BatchTerms {
  Count millionths_paid;
  CachedInBatch cached;
  std::optional<Money> cache_read;  // where the provider rounds the first tier's rate
};

struct CacheTerms {
  Tokens minimum;
  std::optional<std::chrono::seconds> lifetime;  // renewed by each hit
  std::optional<Money> storage_per_hour;  // of one token, for a lifetime of the user's choice
  std::optional<std::chrono::seconds> extended_lifetime;  // on request, at the same rates
};

// The source of a price that the user typed.
inline constexpr std::string_view kOwnRates = "your own rates";

struct Price {
  std::string name;
  std::string date;
  std::string source;
  std::string note;
  std::vector<Tier> tiers;  // ascending, the first from 0
  std::optional<BatchTerms> batch;
  CacheTerms cache;
  std::optional<Tokens> window;  // input and output together
  std::optional<Tokens> max_input;
  std::optional<Tokens> max_output;
  std::string file;  // the user's, if the price is from there

  [[nodiscard]] const Tier& tier_for(Tokens input) const;
  [[nodiscard]] bool offers_cache(bool in_batch) const;
  [[nodiscard]] bool has_hour_rate() const {
    return tiers.front().rates.cache_write_hour.has_value();
  }
  // Says why not, and how to give the price.
  [[nodiscard]] std::string lack_of_cache() const;
};

// One call to an API.
struct Usage {
  Tokens input;  // the cached ones included
  Tokens cache_read;
  Tokens cache_write;
  Tokens cache_write_hour;
  Tokens output;  // reasoning included
  bool batch = false;

  [[nodiscard]] Tokens cached() const { return cache_read + cache_write + cache_write_hour; }
  void add(const Usage& other);
  [[nodiscard]] Usage uncached() const {
    return {.input = input, .output = output, .batch = batch};
  }
};

// A call, or its input or output, against a host's limit on it.
struct CallLimit {
  Tokens used;
  Tokens limit;
  const char* name = "window";

  [[nodiscard]] bool is_passed() const { return used > limit; }
  [[nodiscard]] double share() const { return used.as_double() / limit.as_double(); }
};
// The one that the call comes nearest to, or passes furthest. Empty if the API states none.
std::optional<CallLimit> tightest_limit(const Price& price, const Usage& usage);
bool exceeds_window(const Price& price, const Usage& usage);

enum class Charge : std::uint8_t { input, cache_read, cache_write, cache_storage, output };
inline constexpr std::array<std::string_view, 5> kChargeNames{"input", "cache_read", "cache_write",
                                                              "cache_storage", "output"};

struct Bill {
  struct Line {
    double tokens = 0;  // an average, where only some requests find their prefix cached
    Money cost;

    [[nodiscard]] Money per_million() const { return cost.scaled(1e6 / tokens); }
  };
  std::array<Line, kChargeNames.size()> lines;

  Line& operator[](Charge charge) { return lines[static_cast<std::size_t>(charge)]; }
  const Line& operator[](Charge charge) const { return lines[static_cast<std::size_t>(charge)]; }
  // Adds `times` / `per` of another bill.
  void add(const Bill& other, Count times = 1, Count per = 1);
  [[nodiscard]] Money total() const;
};

// Refuses what the provider does not offer, since ignoring it would give a wrong bill.
Bill bill_for(const Price& price, const Usage& usage);

// The same call, with the discounts that this provider lacks taken out of it.
Usage as_offered(const Price& price, Usage usage);

}  // namespace attncost
