#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "attncost/core/price.hpp"

namespace attncost {

// A row of a log. Its views last only as long as the call that it is handed to.
struct LoggedCall {
  Usage usage;
  std::string_view model;  // may be empty
  std::span<const std::uint64_t> block_hashes;
  Count requests = 1;  // that `usage` sums up
};

// How lengths are spread, in constant memory: exactly below 2,048, and within 0.1% above.
class LengthHistogram {
 public:
  struct Bucket {
    Tokens length;  // the longest that it can hold
    Count count;
  };

  // Several lengths that are known only by their sum count as equal.
  void add(Tokens sum, Count lengths = 1);
  [[nodiscard]] Count count() const { return count_; }
  [[nodiscard]] Tokens sum() const { return sum_; }
  [[nodiscard]] Tokens longest() const { return longest_; }
  [[nodiscard]] Tokens mean() const { return Tokens((sum_.value() + count_ / 2) / count_); }
  [[nodiscard]] Tokens percentile(Count percent) const;
  [[nodiscard]] std::vector<Bucket> buckets() const;

 private:
  std::vector<Count> counts_;
  Count count_ = 0;
  Tokens sum_;
  Tokens longest_;
};

// The calls of a log that fall in one tier of an API.
struct LoggedTier {
  std::vector<LengthHistogram::Bucket> lengths;
  Usage sum;                // with what that API would cache
  double output_scale = 1;  // of their mean output, against the whole log's
};
using LoggedTiers = std::vector<LoggedTier>;

// The lengths in a log, and how much of its input an unbounded prefix cache would have held.
struct Traffic {
  LengthHistogram inputs;
  LengthHistogram outputs;
  LengthHistogram totals;
  std::vector<LoggedTiers> tiers;  // for each API, if they were counted
  Tokens hashed_input;
  Tokens repeated_input;
  Count skipped_rows = 0;
  bool has_sums = false;  // in place of the lengths of some requests
};

class TrafficCounter {
 public:
  void add(const LoggedCall& call);

  Traffic traffic;

 private:
  std::vector<bool> seen_blocks_;
};

}  // namespace attncost
