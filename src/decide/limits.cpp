#include "attncost/decide/limits.hpp"

#include "attncost/core/parallelism.hpp"
#include "attncost/core/search.hpp"

namespace attncost {
namespace {

Bytes headroom(const Scenario& scenario) {
  return estimate_memory(scenario, Detail::totals).headroom();
}

}  // namespace

bool fits(const Scenario& scenario) { return headroom(scenario) >= Bytes(); }

Tokens longest_prompt(const Scenario& scenario) {
  Scenario varied = scenario;
  return Tokens(largest_with_room(kMaxTokens, scenario.prompt.value(), [&](Count tokens) {
    varied.prompt = Tokens(tokens);
    return headroom(varied).as_double();
  }));
}

Count largest_batch(const Scenario& scenario, Count most) {
  Scenario varied = scenario;
  return largest_with_room(std::min(most, most_sequences(scenario)),
                           most < kMaxBatch ? most : scenario.batch, [&](Count batch) {
                             varied.batch = batch;
                             return headroom(varied).as_double();
                           });
}

std::optional<Scenario> on_fewest_gpus(const Scenario& scenario) {
  const std::vector<Count> counts = usual_gpu_counts(scenario);
  const Count too_few = largest_where(std::ssize(counts), [&](Count nth) {
    const std::optional<Scenario> spread = spread_over(scenario, counts[nth - 1]);
    return !spread || !fits(*spread);
  });
  return too_few == std::ssize(counts) ? std::nullopt : spread_over(scenario, counts[too_few]);
}

Fit fit_of(const Scenario& scenario, const MemoryUse& memory) {
  const Tokens in_memory = longest_prompt(scenario);
  Fit fit{memory.fits(), memory.headroom(), in_memory, in_memory, largest_batch(scenario)};
  if (const auto& context = scenario.model->context) {
    fit.max_tokens = std::max(Tokens(), std::min(in_memory, context->tokens - scenario.output));
  }
  if (const std::optional<Scenario> fewest = on_fewest_gpus(scenario))
    fit.min_gpus = fewest->gpus();
  if (!fit.fits && scenario.engine->is<LlamaCppRuntime>() && !scenario.gpu->unified_memory) {
    Scenario part = scenario;
    const auto with_layers = [&](Count layers) -> const Scenario& {
      part.serving.gpu_layers = layers;
      return part;
    };
    fit.max_gpu_layers = largest_where(scenario.model->layers() + 1,
                                       [&](Count layers) { return fits(with_layers(layers)); });
    fit.on_host_at_max_gpu_layers =
        estimate_memory(with_layers(*fit.max_gpu_layers), Detail::totals).on_host;
  }
  // The user's own split may do better than the usual one.
  if (fit.fits) fit.min_gpus = std::min(scenario.gpus(), fit.min_gpus.value_or(kMaxGpus));
  return fit;
}

}  // namespace attncost
