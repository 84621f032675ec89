#include "attncost/core/engine_rules.hpp"

#include <fmt/format.h>

#include "attncost/core/named_weights.hpp"
#include "attncost/core/overloaded.hpp"
#include "attncost/core/parallelism.hpp"
#include "attncost/core/torch/layer_cache.hpp"
#include "attncost/core/vllm/rules.hpp"

namespace attncost {
namespace {

constexpr Count kMostSlots = 256;

using Fault = std::optional<EngineFault>;

Fault server_fault(const Scenario& scenario) {
  const Engine& engine = *scenario.engine;
  if (scenario.precision.autocast)
    return EngineFault{"dtype", engine.name + " has no mixed precision; use bf16 or fp16"};
  if (scenario.cache.layout != engine.cache_layout)
    return EngineFault{"kv-layout", engine.name + " has its own layout; leave this out"};
  return std::nullopt;
}

Fault llamacpp_fault(const Scenario& scenario) {
  const DType cache = scenario.precision.cache;
  const bool is_quantized = cache.bytes_per_element() < 2;
  if (is_quantized && cache != kQ8 && cache != kQ4)
    return EngineFault{"kv-dtype", "llama.cpp's small caches are q8_0 and q4_0"};
  if (is_quantized && scenario.attention == AttentionKind::standard)
    return EngineFault{"kv-dtype", "llama.cpp quantizes its cache only with --attention flash"};
  if (scenario.batch > kMostSlots)
    return EngineFault{"batch", fmt::format("llama.cpp has at most {} slots", kMostSlots)};
  if (scenario.parallelism.tensor > 1)
    return EngineFault{"tp", "llama.cpp is modelled with its split by layers; use --pp"};
  const Fault fault = server_fault(scenario);
  return fault ? fault : split_fault(scenario);
}

}  // namespace

std::optional<EngineFault> engine_fault(const Scenario& scenario) {
  const Engine& engine = *scenario.engine;
  if (scenario.training && !engine.is<TorchRuntime>()) {
    return EngineFault{
        "train",
        fmt::format("the {} engine only runs inference; use --engine transformers", engine.name)};
  }
  if (Fault fault = split_fault(scenario); fault && !engine.is<LlamaCppRuntime>()) return fault;
  return match(
      engine.runtime,
      [&](const VllmRuntime& runtime) {
        const Fault fault = server_fault(scenario);
        return fault ? fault : vllm::fault(scenario, runtime);
      },
      [&](const LlamaCppRuntime&) { return llamacpp_fault(scenario); },
      [](const auto&) { return Fault(); });
}

std::optional<Scenario> under_engine(Scenario scenario, std::shared_ptr<const Engine> engine) {
  const DType dtype = scenario.precision.model;
  const Parallelism given = scenario.parallelism;
  const Count gpus = scenario.gpus();
  scenario.engine = std::move(engine);
  const DType own = scenario.precision.model =
      scenario.dtype_is_given ? dtype : default_dtype(scenario);
  if (const std::string& format = scenario.address->weight_format; !format.empty())
    scenario.weights = std::make_shared<const WeightStore>(
        store_named(*scenario.model, own, format, *scenario.engine));
  else if (own != dtype && scenario.address->gguf.empty())
    scenario.weights = std::make_shared<const WeightStore>(scenario.weights->cast(dtype, own));
  if (!scenario.cache_dtype_is_given) scenario.precision.cache = default_cache_dtype(scenario);
  scenario.cache = {scenario.engine->cache_layout, scenario.engine->block_size};
  scenario.prefill_chunk.reset();
  scenario.serving = {};
  // The floor is that of this run's own split.
  const bool keeps_split =
      scenario.split_is_given || given.context > 1 || scenario.engine->is<IdealRuntime>();
  if (keeps_split && !engine_fault(scenario)) return scenario;
  std::optional<Scenario> spread = spread_over(std::move(scenario), gpus / given.data);
  return spread && !engine_fault(*spread) ? spread : std::nullopt;
}

Count most_sequences(const Scenario& scenario) {
  if (scenario.engine->is<LlamaCppRuntime>()) return kMostSlots;
  if (!scenario.engine->is<VllmRuntime>()) return kMaxBatch;
  return std::min(scenario.serving.max_sequences.value_or(kMaxBatch),
                  scenario.prefill_chunk.value_or(Tokens(kMaxBatch)).value());
}

DType default_dtype(const Scenario& scenario) {
  const DType declared = scenario.model->dtype.value_or(kBf16);
  const auto* server = std::get_if<VllmRuntime>(&scenario.engine->runtime);
  return server != nullptr ? vllm::automatic_dtype(scenario, *server, declared) : declared;
}

DType default_cache_dtype(const Scenario& scenario) {
  return scenario.engine->is<LlamaCppRuntime>()
             ? kFp16
             : torch::native_cache_dtype(*scenario.model, scenario.precision);
}

}  // namespace attncost
