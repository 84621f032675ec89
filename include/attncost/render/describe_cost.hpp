#pragma once

#include "attncost/decide/cost.hpp"
#include "attncost/decide/trace_cost.hpp"
#include "attncost/render/table.hpp"

namespace attncost {

// A bill in a sentence, for any format.
Verdict verdict_of(const Cost& cost);
Verdict verdict_of(const TraceCost& cost);

}  // namespace attncost
