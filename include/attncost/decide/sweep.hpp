#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "attncost/core/provenance.hpp"
#include "attncost/core/question.hpp"

namespace attncost {

// A column of results. One that a point has no figure for is left empty.
enum class Result : std::uint8_t {
  memory,
  confidence,
  fits,
  max_tokens,
  max_batch,
  ttft,
  tpot,
  per_request,
  monthly,
  strategy,
  host,
  strategy_per_request,
  strategy_monthly,
  passes,
  note
};

using Datum = std::variant<std::monostate, InputValue, Amount>;

// A point that has been loaded, and needs nothing more from outside.
struct SweepPoint {
  std::vector<Datum> row;  // its settings, and then its results
  std::optional<Deployment> deployment;
  std::unique_ptr<Question> question;  // for the columns of a strategy
  std::string fault;                   // why it has no results
};

// Adds each point's results to its row, in the order of `columns`, whose last is the note.
void work_out(std::span<SweepPoint> points, const std::vector<Result>& columns);

}  // namespace attncost
