#pragma once

#include <functional>
#include <vector>

#include "attncost/cli/command.hpp"
#include "attncost/cli/steps.hpp"
#include "attncost/load/scenario_file.hpp"

// From a command line to the scenarios that it means: a file's, with the flags over them, or the
// flags alone.
namespace attncost {

inline constexpr const char* kDefaultScenarioFile = "attncost.json";

// Names the default file, unless a file was named or the flags are a whole scenario. A log can be
// one, since it names its models.
void default_to_scenario_file(Invocation& invocation, bool log_is_enough);

// Those for which the command has an answer.
std::vector<NamedSettings> scenarios_of(Invocation& invocation);

using Step = std::function<void(Report& report, Settings& settings, Sources& sources)>;
// A report with a part for each scenario.
Report run_each(Invocation& invocation, const Step& step);
// As run_each(), but a lone scenario's report stands by itself.
Report run_one_or_each(Invocation& invocation, const Step& step);

}  // namespace attncost
