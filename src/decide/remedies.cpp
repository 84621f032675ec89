#include "attncost/decide/remedies.hpp"

#include <utility>

#include <fmt/format.h>

#include "attncost/core/engine_rules.hpp"
#include "attncost/core/ggml.hpp"
#include "attncost/core/named_weights.hpp"
#include "attncost/core/overloaded.hpp"
#include "attncost/decide/limits.hpp"

namespace attncost {
namespace {

constexpr Count kUsualLoraRank = 16;
constexpr Count kUsualWindow = 4096;
constexpr Tokens kUsualPrefillChunk{4096};

// Edits the scenario and returns the flags that say so, or nothing if it does not apply.
using Edit = std::string (*)(Scenario&);

struct Change {
  Edit edit;
  bool keeps_results;  // costs time at most
};

std::string use_flash(Scenario& scenario) {
  return std::exchange(scenario.attention, AttentionKind::flash) == AttentionKind::flash
             ? ""
             : "--attention flash";
}

std::string use_checkpointing(Scenario& scenario) {
  return std::exchange(scenario.training->checkpointing, true) ? "" : "--checkpointing";
}

std::string use_fused_loss(Scenario& scenario) {
  if (scenario.training->loss != Loss::plain) return "";
  scenario.training->loss = Loss::fused;
  return "--fused-loss";
}

std::string use_lora(Scenario& scenario) {
  if (scenario.training->lora) return "";
  scenario.training->lora = Lora::all_linear(kUsualLoraRank);
  return fmt::format("--lora-rank {}", kUsualLoraRank);
}

// False if they were quantized already.
bool quantize(Scenario& scenario, std::string_view format) {
  WeightStore smaller =
      store_named(*scenario.model, scenario.precision.model, format, *scenario.engine);
  return !std::exchange(scenario.weights, std::make_shared<const WeightStore>(std::move(smaller)))
              ->is_quantized();
}

std::string use_qlora(Scenario& scenario) {
  use_lora(scenario);
  if (!quantize(scenario, "nf4")) return "";
  return scenario.address->weight_format.empty() ? "--qlora" : "--qlora --weight-dtype nf4";
}

std::string use_smaller_weights(Scenario& scenario) {
  if (scenario.engine->is<LlamaCppRuntime>()) {
    quantize(scenario, "q4_k_m");
    return "--weight-dtype q4_k_m";
  }
  return quantize(scenario, "fp8") ? "--weight-dtype fp8" : "";
}

std::string use_8_bit_cache(Scenario& scenario) {
  const DType small = scenario.engine->is<LlamaCppRuntime>() ? kQ8 : kFp8;
  return std::exchange(scenario.precision.cache, small).bytes_per_element() >= 2
             ? fmt::format("--kv-dtype {}", small.name)
             : "";
}

std::string chunk_prefill(Scenario& scenario) {
  if (!scenario.engine->is<TorchRuntime>() ||
      scenario.prefill_chunk.value_or(scenario.prompt) <= kUsualPrefillChunk)
    return "";
  scenario.prefill_chunk = kUsualPrefillChunk;
  return fmt::format("--prefill-chunk {}", kUsualPrefillChunk.value());
}

std::string shrink_batch(Scenario& scenario) {
  const Count batch = std::max<Count>(largest_batch(scenario), 1);
  return std::exchange(scenario.batch, batch) <= batch ? "" : fmt::format("--batch {}", batch);
}

// A model that was trained without one may lose accuracy, so this comes last.
std::string use_window(Scenario& scenario) {
  Model windowed = *scenario.model;
  bool has_own = false;
  for (LayerGroup& group : windowed.groups) {
    for (Mixer& mixer : group.mixers) {
      match(
          mixer, [](Recurrent&) {},
          [&](auto& attention) {
            has_own |= !std::holds_alternative<FullReach>(attention.reach);
            attention.reach = WindowReach{kUsualWindow};
          });
    }
  }
  scenario.model = std::make_shared<const Model>(std::move(windowed));
  return has_own ? "" : fmt::format("--window {}", kUsualWindow);
}

std::string add_gpus(Scenario& scenario) {
  Scenario sharded = scenario;
  // DeepSpeed's pipelines go no further than the stage that they have.
  auto& training = sharded.training;
  const bool keeps_stage =
      training && training->zero == Zero::optimizer && sharded.parallelism.pipeline > 1;
  if (training && !keeps_stage) {
    training->is_fsdp |= training->zero == Zero::nothing;
    training->zero = Zero::weights;
  }
  const std::optional<Scenario> fewest = on_fewest_gpus(sharded);
  if (!fewest || fewest->gpus() == 1 || (training && fewest->training_copies() == 1)) return "";
  std::string flags = fmt::format("--gpu {}x{}", fewest->gpus(), scenario.gpu->name);
  // Whatever split the user gave would otherwise stand.
  for (const auto& [name, ways] : {std::pair{"tp", &Parallelism::tensor},
                                   {"pp", &Parallelism::pipeline},
                                   {"cp", &Parallelism::context},
                                   {"dp", &Parallelism::data}}) {
    if ((scenario.split_is_given || scenario.gpus() > 1) &&
        std::max(scenario.parallelism.*ways, fewest->parallelism.*ways) > 1)
      flags += fmt::format(" --{} {}", name, fewest->parallelism.*ways);
  }
  scenario = *fewest;
  if (!training || keeps_stage) return flags;
  return flags + (scenario.training->is_fsdp ? " --fsdp" : " --zero 3");
}

std::vector<Change> changes_for(const Scenario& scenario) {
  if (scenario.training) {
    return {{use_flash, true}, {use_checkpointing, true}, {use_fused_loss, true},
            {use_lora, false}, {use_qlora, false},        {shrink_batch, false},
            {add_gpus, false}};
  }
  return {{use_flash, true},        {chunk_prefill, true},        {shrink_batch, false},
          {use_8_bit_cache, false}, {use_smaller_weights, false}, {add_gpus, false},
          {use_window, false}};
}

// Nothing if the edit does not apply, or does not help.
std::optional<Remedy> with(const Remedy& base, Edit edit) {
  Scenario edited = base.scenario;
  const std::string flags = edit(edited);
  if (flags.empty() || engine_fault(edited)) return std::nullopt;
  const MemoryUse memory = estimate_memory(edited, Detail::totals);
  if (memory.total() >= base.total) return std::nullopt;
  return Remedy{base.flags.empty() ? flags : base.flags + " " + flags, memory.tensor_peak,
                memory.total(), memory.fits(), std::move(edited)};
}

}  // namespace

// Each change is tried alone, then on top of those that keep the results, then on top of all before
// it. The first of these that fits is listed.
std::vector<Remedy> remedies_for(const Scenario& scenario, bool allows_flash) {
  const Remedy given{.total = estimate_memory(scenario, Detail::totals).total(),
                     .scenario = scenario};
  Remedy harmless = given;
  Remedy everything = given;
  std::vector<Remedy> remedies;
  for (const Change& change : changes_for(scenario)) {
    if (change.edit == use_flash && !allows_flash) continue;
    std::optional<Remedy> tried = with(given, change.edit);
    const auto stack_on = [&](Remedy& base, bool keep) {
      if (base.fits) return;
      const std::optional<Remedy> stacked = with(base, change.edit);
      if (!tried || !tried->fits) tried = stacked;
      if (stacked && keep) base = *stacked;
    };
    stack_on(harmless, change.keeps_results);
    stack_on(everything, true);
    if (tried && tried->fits) remedies.push_back(*tried);
  }
  if (remedies.empty() && !everything.flags.empty()) remedies.push_back(everything);
  return remedies;
}

}  // namespace attncost
