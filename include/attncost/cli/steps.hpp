#pragma once

#include <map>
#include <optional>

#include "attncost/cli/sources.hpp"
#include "attncost/decide/report.hpp"

// Each step loads what its settings name, hands it to decide, and puts the result in the report.
namespace attncost {

// Reads --trace, if it is given, and has its longest request stand in for a missing --tokens.
std::shared_ptr<const Traffic> read_traffic(Report& report, Settings& settings, Sources& sources);
// The scenario, with its notes and its model's inputs in the report.
Scenario add_scenario(Report& report, Settings& settings, Sources& sources);
// As read_traffic(), but the mean lengths stand in for a missing --tokens and --output-tokens. If
// `use` bills the log, its bill goes in the report, unless it only describes the load on the user's
// own model.
std::shared_ptr<const Traffic> read_mean_traffic(Report& report, Settings& settings,
                                                 Sources& sources, LogUse use);
// An H100 stands in for a missing --gpu. `traffic` must have been read with a use that advises.
Question read_question(Report& report, Settings& settings, Sources& sources,
                       const Traffic* traffic);
Deployment read_deployment(Report& report, Settings& settings, Sources& sources,
                           const Traffic* traffic);
// With the comparisons that `estimate` shows.
void add_estimate(Report& report, const Scenario& scenario);
// For --trace if it is given, and else for the workload.
void add_cost(Report& report, Settings& settings, Sources& sources);

}  // namespace attncost
