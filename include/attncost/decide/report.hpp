#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "attncost/core/listing.hpp"
#include "attncost/decide/comparison.hpp"
#include "attncost/decide/cost.hpp"
#include "attncost/decide/estimate.hpp"
#include "attncost/decide/recommend.hpp"
#include "attncost/decide/review.hpp"
#include "attncost/decide/trace_cache.hpp"
#include "attncost/decide/trace_cost.hpp"
#include "attncost/decide/verify.hpp"

namespace attncost {

// The result of any command. Every format, and the exit status, comes from this alone.
struct Report {
  std::string file;      // the scenario file, if there is one
  std::string scenario;  // its name there
  std::vector<ResolvedInput> inputs;
  std::vector<ResolvedInput> model_inputs;
  Notes notes;
  bool explain = false;
  std::optional<Estimate> estimate;
  std::optional<TraceCache> trace_cache;
  std::optional<Cost> cost;
  std::optional<TraceCost> trace_cost;
  std::optional<Recommendation> recommendation;
  std::optional<Check> check;
  std::optional<Review> review;
  std::optional<Verification> verification;
  std::vector<Listing> listings;

  std::vector<Report> parts;  // one for each scenario, in place of all the above
  std::optional<Comparison> comparison;
  std::string command;  // that makes a review again

  // A review reports a failure without being one.
  [[nodiscard]] bool passed() const {
    if (verification) return verification->passed();
    return review || ((!recommendation || recommendation->is_feasible) &&
                      (!check || check->passes()) && std::ranges::all_of(parts, &Report::passed));
  }
};

}  // namespace attncost
