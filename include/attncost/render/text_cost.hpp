#pragma once

#include "attncost/decide/report.hpp"
#include "attncost/render/page.hpp"

namespace attncost {

void write_cost(Page& page, const Cost& cost);
void write_cost(Page& page, const TraceCost& cost);
void write_trace_cache(Page& page, const TraceCache& cache);

}  // namespace attncost
