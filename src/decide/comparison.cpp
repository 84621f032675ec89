#include "attncost/decide/comparison.hpp"

#include <algorithm>
#include <set>

#include "attncost/core/error.hpp"
#include "attncost/decide/changes.hpp"

namespace attncost {
namespace {

// A lone scenario from flags has no name to match by.
const Snapshot* earlier_snapshot(const Baseline& baseline, const std::string& name) {
  const auto& scenarios = baseline.scenarios;
  const bool is_nameless = scenarios.size() == 1 && (name.empty() || scenarios.contains(""));
  const auto found = is_nameless ? scenarios.begin() : scenarios.find(name);
  return found == scenarios.end() ? nullptr : &found->second;
}

void warn_of_unbounded(const Figures& now, const Snapshot* before, const std::string& name,
                       Notes& notes) {
  if (before == nullptr)
    return notes.warn(fmt::format("Growth is not checked for {}, which the baseline lacks.", name));
  for (const FigureNames& names : kFigures) {
    if (now[names.figure].has_value() == before->figures[names.figure].has_value()) continue;
    notes.warn(fmt::format("Growth is not checked for {}{}{}, which {}.", name,
                           name.empty() ? "" : ": ", names.key,
                           now[names.figure] ? "the baseline lacks" : "only the baseline has"));
  }
}

void describe(Check& result, Snapshot described) {
  described.figures = result.now.figures;
  result.now = std::move(described);
}

}  // namespace

Check check_scenario(const Deployment& deployment, const std::string& name, Snapshot described,
                     const Yardstick& yardstick, Notes& notes) {
  const auto& [baseline, increase] = yardstick;
  const Snapshot* before = baseline != nullptr ? earlier_snapshot(*baseline, name) : nullptr;
  const bool bounds_growth = baseline != nullptr && increase;
  Check result = check(deployment, before != nullptr && increase
                                       ? std::optional(Growth{before->figures, *increase})
                                       : std::nullopt);
  const auto gates_of_kind = [&](Gate::Limit kind) {
    return std::ranges::count(result.gates, kind, &Gate::kind);
  };
  if (!bounds_growth && gates_of_kind(Gate::Limit::window) == std::ssize(result.gates)) {
    refuse(
        "there is no budget and no GPU to check against; add --gpu, --max-memory, "
        "--max-request-usd, --max-monthly-usd, --max-ttft, --max-tpot, or --baseline with "
        "--max-increase");
  }
  describe(result, std::move(described));
  if (bounds_growth) warn_of_unbounded(result.now.figures, before, name, notes);
  if (before == nullptr) return result;

  if (bounds_growth && gates_of_kind(Gate::Limit::growth) == 0) {
    refuse(
        "{} has none of this scenario's figures, so its growth cannot be checked; record it again "
        "with `attncost check --record`",
        baseline->file);
  }
  result.before = before->figures;
  result.causes = causes_of_change(*before, result.now, baseline->tool_version);
  return result;
}

Check record_scenario(const Deployment& deployment, Snapshot described) {
  Check result = ungated(measure(deployment));
  describe(result, std::move(described));
  return result;
}

Comparison compare_scenarios(const std::vector<std::string>& names, const Baseline& baseline,
                             bool has_all) {
  Comparison comparison{baseline.file};
  for (const std::string& name : names) {
    if (earlier_snapshot(baseline, name) == nullptr) comparison.added.push_back(name);
  }
  if (comparison.added.size() == names.size() ||
      (baseline.scenarios.contains("") && names.size() > 1)) {
    refuse(
        "{}: its scenarios are not these, so nothing can be compared; record it again with "
        "`attncost check --record`",
        baseline.file);
  }
  if (!has_all || baseline.scenarios.size() == 1) return comparison;
  const std::set<std::string_view> present(names.begin(), names.end());
  for (const auto& [name, snapshot] : baseline.scenarios) {
    if (!present.contains(name)) comparison.removed.push_back(name);
  }
  return comparison;
}

}  // namespace attncost
