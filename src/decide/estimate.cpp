#include "attncost/decide/estimate.hpp"

#include <algorithm>

#include "attncost/core/parallelism.hpp"
#include "attncost/core/rental.hpp"
#include "attncost/decide/caveats.hpp"
#include "attncost/decide/launch.hpp"

namespace attncost {
namespace {

std::optional<OtherAttention> with_other_attention(Scenario scenario) {
  const bool is_flash = scenario.attention == AttentionKind::flash;
  scenario.attention = is_flash ? AttentionKind::standard : AttentionKind::flash;
  if (engine_fault(scenario)) return std::nullopt;
  OtherAttention other{scenario.attention, estimate_memory(scenario, Detail::terms)};
  if (scenario.gpu) other.fits = other.memory.fits();
  return other;
}

bool scores_decide(const Estimate& estimate, std::span<const Gpu> common_gpus) {
  if (!estimate.other_attention) return false;
  const bool is_flash = estimate.scenario.attention == AttentionKind::flash;
  const MemoryUse& flash = is_flash ? estimate.memory : estimate.other_attention->memory;
  const MemoryUse& standard = is_flash ? estimate.other_attention->memory : estimate.memory;
  const Bytes scores = standard.largest[Kind::attention_scores];
  if (standard.capacity) return !standard.fits() && (flash.fits() || scores > *standard.capacity);
  return !common_gpus.empty() && scores > std::ranges::max(common_gpus, {}, &Gpu::memory).memory;
}

std::vector<Setup> smallest_setups(Scenario scenario, std::span<const Gpu> common_gpus) {
  std::vector<Setup> setups;
  for (const Gpu& gpu : common_gpus) {
    scenario.gpu = std::make_shared<const Gpu>(gpu);
    // A split that the user gave is kept.
    const bool is_split = scenario.gpus() > 1;
    const std::optional<Scenario> placed =
        is_split ? std::optional(scenario) : on_fewest_gpus(scenario);
    if (!placed || engine_fault(*placed)) continue;
    const MemoryUse memory = estimate_memory(*placed, Detail::totals);
    if (!memory.fits()) continue;
    setups.push_back({scenario.gpu, placed->gpus(), memory.total()});
    if (placed->gpus() == scenario.gpus()) break;  // a larger card is no smaller set-up
  }
  // Dozens of small cards are no one's choice where one node of larger ones would do.
  const auto spans_nodes = [](const Setup& setup) { return setup.count > kGpusInANode; };
  if (!std::ranges::all_of(setups, spans_nodes)) std::erase_if(setups, spans_nodes);
  return setups;
}

std::vector<UnderEngine> under_engines(const Estimate& estimate, const Comparisons& comparisons) {
  const Scenario& scenario = estimate.scenario;
  std::vector<UnderEngine> rows;
  for (const auto& engine : comparisons.engines) {
    const bool is_own = engine->runtime.index() == scenario.engine->runtime.index();
    const std::optional<Scenario> run = is_own ? scenario : under_engine(scenario, engine);
    if (!run) continue;
    const MemoryUse memory = is_own ? estimate.memory : estimate_memory(*run, Detail::totals);
    rows.push_back(
        {run->engine->name, memory.largest[Kind::kv_cache], memory.total(), memory.on_host});
  }
  return rows;
}

}  // namespace

Estimate estimate(const Scenario& scenario, const Comparisons& comparisons, Notes& notes) {
  Estimate result{scenario, attention_figures(scenario), compute_figures(scenario),
                  estimate_memory(scenario, Detail::terms), with_other_attention(scenario)};
  result.scores_decide = scores_decide(result, comparisons.gpus);
  if (!scenario.training) result.engines = under_engines(result, comparisons);
  result.launch_command = launch_command(scenario, result.memory, notes);
  if (scenario.gpu) {
    result.fit = fit_of(scenario, result.memory);
    if (!result.fit->fits) result.remedies = remedies_for(scenario);
    result.latency = estimate_latency(scenario);
    if (result.latency)
      result.per_million_output_tokens =
          rent_for_seconds(scenario, 1e6 / result.latency->tokens_per_second);
  } else if (scenario.device == Device::cuda) {
    result.setups = smallest_setups(scenario, comparisons.gpus);
  }
  add_caveats(scenario, notes);
  return result;
}

}  // namespace attncost
