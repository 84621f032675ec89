#include "attncost/core/torch/inference.hpp"

#include <algorithm>

#include "attncost/core/torch/decoder.hpp"

namespace attncost::torch {
namespace {

// A step that can hold the peak, and the one before it, which left the cache as it finds it.
struct Candidate {
  const char* phase;
  std::optional<Step> before;
  Step step;
};

std::vector<Candidate> candidate_steps(const Scenario& scenario) {
  const Count prompt = scenario.prompt.value();
  const Count chunk =
      std::min(scenario.prompt, scenario.prefill_chunk.value_or(scenario.prompt)).value();
  Step step{(prompt / chunk - 1) * chunk, chunk};
  std::vector<Candidate> candidates{{"prefill", std::nullopt, step}};
  if (step.past > 0) candidates.back().before = Step{step.past - chunk, chunk};
  if (const Count rest = prompt % chunk; rest > 0) {
    candidates.push_back({"prefill", step, {prompt - rest, rest}});
    step = candidates.back().step;
  }
  if (scenario.output > Tokens()) {
    const Count last = scenario.length().value() - 1;
    candidates.push_back({"decoding", last == prompt ? step : Step{last - 1, 1}, {last, 1}});
  }
  return candidates;
}

// What a window's cache holds beyond the window when prefill ends.
Bytes kept_past_windows(const Scenario& scenario, const Shard& shard, Step step) {
  Bytes wasted;
  for (const LayerGroup& group : scenario.model->groups) {
    for (const Mixer& mixer : group.mixers) {
      for (const CacheStream& stream : streams_of(mixer, shard)) {
        const Count spare =
            keys_after(step, stream.reach) - tokens_needed(stream.reach, scenario.length());
        if (spare <= 0) continue;
        wasted += stream.term(scenario.batch, spare, scenario.precision.cache).bytes() *
                  shard.layers_of(group);
      }
    }
  }
  return wasted;
}

}  // namespace

Bytes walk_inference(Ops& ops, const Scenario& scenario, const Shard& shard) {
  const Model& model = *scenario.model;
  const std::vector<PlannedLayer> plan = plan_layers(model, shard);
  const std::vector<Candidate> candidates = candidate_steps(scenario);
  const bool dynamic = has_dynamic_cache(scenario);
  CacheUse fixed_cache = dynamic ? CacheUse() : tight_cache(scenario, shard);
  ops.ledger.hold_forever(fixed_cache.terms);

  std::vector<LayerCache> caches(plan.size());
  const Factor vocabulary{"vocabulary", model.vocabulary};
  const Tensor table{{}, {vocabulary, {"hidden", model.embedding_width}}, scenario.precision.model};
  Tensor scores;
  for (const auto& [phase, before, step] : candidates) {
    ops.ledger.enter_phase(phase);
    Pass pass(ops, scenario, shard, step);
    if (dynamic && before) {
      // All of them first: a cache of one step beside a cache of another never exists.
      std::ranges::fill(caches, LayerCache());
      for (std::size_t at = 0; at < plan.size(); ++at) {
        caches[at].fill(pass, *plan[at].group, *before, plan[at].count);
      }
    }
    const Tensor inputs =
        ops.constant("token ids, positions and padding mask",
                     {pass.batch, {"values", 2 * step.tokens + step.past + step.tokens}}, kInt64);

    Embedded embedded = embed(pass, table);
    for (std::size_t at = 0; at < plan.size(); ++at) {
      // A run of layers leaves only its cache behind, unless autocast keeps copies of its weights.
      if (plan[at].stands_in && !scenario.precision.autocast) {
        ops.ledger.mute();
        if (dynamic) caches[at].fill(pass, *plan[at].group, step, plan[at].count);
        ops.ledger.unmute();
        continue;
      }
      walk_planned(ops.ledger, plan[at], [&] {
        embedded.hidden =
            run_layer(pass, *plan[at].group, embedded.hidden, dynamic ? &caches[at] : nullptr);
        return embedded.hidden.storage;
      });
    }
    Tensor hidden = finish_stack(pass, std::move(embedded));
    if (shard.has_head) {
      const Shape last_position{pass.batch, vocabulary};
      hidden.shape = {pass.batch, hidden.shape.last()};
      const Tensor logits = project_to_logits(pass, hidden, table, last_position);
      hidden = {};
      scores = ops.constant({"fp32 logits for sampling", Kind::logits}, last_position, kFp32);
    }
    ops.casts_are_cached = true;
  }
  return dynamic ? kept_past_windows(scenario, shard, candidates.front().step) : fixed_cache.wasted;
}

}  // namespace attncost::torch
