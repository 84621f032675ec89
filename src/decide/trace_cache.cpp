#include "attncost/decide/trace_cache.hpp"

#include "attncost/core/cache.hpp"
#include "attncost/core/engine_rules.hpp"
#include "attncost/core/memory.hpp"
#include "attncost/core/stages.hpp"
#include "attncost/core/vllm/memory.hpp"

namespace attncost {
namespace {

std::optional<Bytes> room_for_cache(const Scenario& scenario) {
  if (!scenario.gpu) return std::nullopt;
  const MemoryUse memory = estimate_memory(scenario, Detail::totals);
  const Bytes cache = memory.largest[Kind::kv_cache] + memory.largest[Kind::recurrent_state];
  return std::max(Bytes(), memory.headroom() + cache);
}

LayoutUse layout_use(Scenario scenario, const LengthHistogram& lengths, std::optional<Bytes> room) {
  const auto* server = std::get_if<VllmRuntime>(&scenario.engine->runtime);
  const auto cache_on = [&](const Shard& stage) {
    const bool is_pooled = server != nullptr && scenario.cache.layout == CacheLayout::paged;
    return is_pooled ? vllm::cache_of(scenario, stage, *server) : tight_cache(scenario, stage);
  };
  const std::vector<Shard> stages = stages_of(scenario);
  const Shard shard = std::ranges::max(
      stages, {}, [&](const Shard& stage) { return total_of(cache_on(stage).terms); });
  scenario.batch = 1;
  scenario.output = Tokens();
  Bytes held;
  Bytes wasted;
  for (const auto& [length, count] : lengths.buckets()) {
    scenario.prompt = length;
    const CacheUse use = cache_on(shard);
    held += total_of(use.terms) * count;
    wasted += use.wasted * count;
  }
  LayoutUse use{scenario.cache.layout, Bytes(held.value() / lengths.count()), 1};
  if (use.per_request == Bytes()) return use;
  use.share_used = 1 - wasted.as_double() / held.as_double();
  if (room)
    use.users = static_cast<Count>(
        std::min<Wide>(room->value() / use.per_request.value(), most_sequences(scenario)));
  return use;
}

}  // namespace

TraceCache cache_for_traffic(const Scenario& scenario, Traffic traffic,
                             std::optional<Tokens> reserved, Notes& notes) {
  if (scenario.gpu && !scenario.engine->is<VllmRuntime>()) {
    notes.assume(
        "Users at once is for a server that has such a cache and reads one prompt at a time. For "
        "this engine's own batch see Limits, or use --engine vllm.");
  }
  const auto& context = scenario.model->context;
  TraceCache cache{.reserved = std::max(reserved.value_or(context ? context->tokens : Tokens()),
                                        traffic.totals.longest())};
  const std::optional<Bytes> room = room_for_cache(scenario);
  const Count block = scenario.cache.layout == CacheLayout::paged ? scenario.cache.block_size
                                                                  : scenario.engine->block_size;
  for (const CacheLayout layout : {CacheLayout::reserved, CacheLayout::paged}) {
    Scenario laid_out = scenario;
    laid_out.cache = {layout, block, cache.reserved};
    cache.layouts.push_back(layout_use(laid_out, traffic.totals, room));
  }
  if (traffic.hashed_input > Tokens())
    cache.prefix_hit_rate = traffic.repeated_input.as_double() / traffic.hashed_input.as_double();
  cache.traffic = std::move(traffic);
  return cache;
}

}  // namespace attncost
