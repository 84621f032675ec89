#pragma once

#include <optional>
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

// One point's results, in the order of `columns`. `question` is needed for those of a strategy.
void add_results(std::vector<Datum>& row, const std::vector<Result>& columns,
                 const Deployment& deployment, const std::optional<Question>& question);

}  // namespace attncost
