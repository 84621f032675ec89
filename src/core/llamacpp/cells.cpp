#include "attncost/core/llamacpp/cells.hpp"

namespace attncost::llamacpp {
namespace {

// Zero unless only some layers have one: a window on every layer is ignored.
Count window_of(const Model& model) {
  Count window = 0;
  bool has_full_layer = false;
  for (const LayerGroup& group : model.groups) {
    for (const Mixer& mixer : group.mixers) {
      const auto heads = heads_of(mixer);
      const Count needed = heads ? tokens_needed(heads->reach, Tokens(kMaxTokens)) : 0;
      has_full_layer |= needed == kMaxTokens;
      if (needed < kMaxTokens) window = std::max(window, needed);
    }
  }
  return has_full_layer ? window : 0;
}

}  // namespace

Tokens micro_batch_of(const Scenario& scenario, const LlamaCppRuntime& runtime) {
  return std::min(scenario.prefill_chunk.value_or(Tokens(runtime.micro_batch)),
                  Tokens(runtime.logical_batch));
}

Cells cells_of(const Scenario& scenario, const LlamaCppRuntime& runtime) {
  const auto padded = [&](Count cells) { return round_up(cells, runtime.cell_padding); };
  const Count context = scenario.length().value() * scenario.batch;
  const Count step = std::min(micro_batch_of(scenario, runtime).value(), context);
  Cells cells{scenario.serving.shared_cache ? 1 : scenario.batch, 0, 0,
              round_up(step, scenario.batch)};
  cells.full = padded(padded(context) / cells.streams);
  if (const Count window = window_of(*scenario.model); window > 0) {
    cells.windowed = padded(std::min(cells.full, window * (scenario.batch / cells.streams) + step));
  }
  return cells;
}

CacheUse cache_of(const Scenario& scenario, const Shard& shard, const Cells& cells) {
  CacheUse use;
  for (const LayerGroup& group : scenario.model->groups) {
    const auto in_every_layer = [&](Term term) {
      term.copies.value = shard.layers_of(group);
      term.confidence = scenario.model->confidence;
      use.terms.push_back(term);
    };
    for (Mixer mixer : group.mixers) {
      for (const CacheStream& stream : streams_of(mixer, shard)) {
        in_every_layer(
            stream.term(cells.streams, cells.of(stream.reach), scenario.precision.cache));
      }
      if (auto* recurrent = std::get_if<Recurrent>(&mixer))
        *recurrent = recurrent->as_served(kFp32);
      for (const Term& state : states_of(mixer, shard, scenario.batch, kFp32))
        in_every_layer(state);
    }
  }
  use.wasted = wasted_by(use.terms, scenario, shard);
  return use;
}

}  // namespace attncost::llamacpp
