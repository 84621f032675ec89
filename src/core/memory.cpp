#include "attncost/core/memory.hpp"

#include <algorithm>

#include "attncost/core/ideal.hpp"
#include "attncost/core/llamacpp/memory.hpp"
#include "attncost/core/overloaded.hpp"
#include "attncost/core/stages.hpp"
#include "attncost/core/torch/memory.hpp"
#include "attncost/core/vllm/memory.hpp"

namespace attncost {
namespace {

MemoryUse memory_of_shard(const Scenario& scenario, const Shard& shard, Detail detail) {
  return match(
      scenario.engine->runtime, [&](const IdealRuntime&) { return ideal_memory(scenario, shard); },
      [&](const TorchRuntime& torch) { return torch::memory(scenario, shard, torch, detail); },
      [&](const VllmRuntime& server) { return vllm::memory(scenario, shard, server); },
      [&](const LlamaCppRuntime& server) {
        return llamacpp::memory(scenario, shard, server, detail);
      });
}

}  // namespace

Bytes MemoryUse::kind_at_peak(Kind kind) const {
  Bytes sum;
  for (const Term& term : at_peak) {
    if (term.kind == kind) sum += term.bytes();
  }
  return sum;
}

Confidence MemoryUse::peak_confidence() const {
  Confidence worst = Confidence::exact;
  for (const Kind kind : kTensorKinds) worst = std::max(worst, confidence[kind]);
  return worst;
}

void MemoryUse::add_overhead(const Term& term) {
  if (term.bytes() == Bytes()) return;
  largest[Kind::overhead] += term.bytes();
  at_largest[Kind::overhead].push_back(term);
  confidence[Kind::overhead] = std::max(confidence[Kind::overhead], term.confidence);
}

MemoryUse estimate_memory(const Scenario& scenario, Detail detail) {
  MemoryUse fullest;
  std::optional<Pool> tightest;
  for (const Shard& shard : stages_of(scenario)) {
    MemoryUse use = memory_of_shard(scenario, shard, detail);
    if (scenario.gpu && !use.capacity) use.capacity = scenario.gpu->memory;
    // Every stage of a pipeline gets as many blocks as the one with the fewest.
    if (use.pool && (!tightest || use.pool->concurrency < tightest->concurrency))
      tightest = use.pool;
    const bool is_fuller =
        fullest.capacity ? use.headroom() < fullest.headroom() : use.total() > fullest.total();
    if (is_fuller) fullest = std::move(use);
  }
  fullest.pool = tightest;
  return fullest;
}

MemoryUse held_together(std::vector<Term> terms, const char* phase) {
  std::erase_if(terms, [](const Term& term) { return term.bytes() == Bytes(); });
  std::ranges::stable_sort(terms, std::greater(), &Term::bytes);
  MemoryUse use{.peak_phase = phase};
  for (const Term& term : terms) {
    use.tensor_peak += term.bytes();
    use.largest[term.kind] += term.bytes();
    use.at_largest[term.kind].push_back(term);
    use.confidence[term.kind] = std::max(use.confidence[term.kind], term.confidence);
  }
  use.at_peak = std::move(terms);
  return use;
}

}  // namespace attncost
