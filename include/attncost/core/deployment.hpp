#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attncost/core/figures.hpp"
#include "attncost/core/scenario.hpp"
#include "attncost/core/workload.hpp"

namespace attncost {

struct Window {
  std::string host;
  CallLimit call;
};

// What a log's calls came to, each priced and measured on its own.
struct LoggedBill {
  struct Api {
    Price price;
    std::optional<CallLimit> tightest;  // of all the calls
  };
  Money per_request;
  std::vector<Api> apis;
};

// A scenario as it is written, with no strategy chosen for it: what budgets and sweeps measure.
struct Deployment {
  std::optional<Scenario> self_hosted;
  std::vector<Price> apis;
  Workload request;  // at the average length
  Tokens longest;
  Tokens longest_output;  // of the request with the longest input
  Tokens most_output;     // of any request
  // `longest` is the greater of these, or else the average.
  Tokens longest_stated;
  Tokens longest_logged;
  std::optional<LoggedBill> logged;  // stands in for the request's bill
  bool keeps_batch = false;          // else as many sequences run as fit
  double utilization = 1;
  Budgets budgets;

  [[nodiscard]] bool pays_an_api() const { return !apis.empty() || logged; }
};

}  // namespace attncost
