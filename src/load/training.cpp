#include "attncost/load/training.hpp"

#include <array>
#include <map>

#include <fmt/format.h>

#include "attncost/core/wording.hpp"
#include "attncost/load/names.hpp"

namespace attncost {
namespace {

constexpr Count kMaxRank = 65'536;
constexpr Count kQloraRank = 16;

constexpr std::array<Choice<Optimizer>, 7> kOptimizers{{{"adamw", Optimizer::adamw},
                                                        {"adamw-master", Optimizer::adamw_master},
                                                        {"adam-8bit", Optimizer::adam_8bit},
                                                        {"adamw-8bit", Optimizer::adam_8bit},
                                                        {"sgd", Optimizer::sgd},
                                                        {"sgd-momentum", Optimizer::sgd_momentum},
                                                        {"adafactor", Optimizer::adafactor}}};

std::vector<Projection> lora_targets(Settings& settings, const Model& model) {
  const std::vector<std::string> wanted = settings.list("lora-targets");
  if (wanted.empty() || names_match(wanted.front(), "all-linear")) {
    settings.resolve("lora-targets", std::string("all-linear"));
    return Lora::all_linear(1).targets;
  }
  // PEFT matches the last part of a module's path.
  std::multimap<std::string, Projection> modules;
  std::vector<std::string> names;
  for (const LayerGroup& group : model.groups) {
    for (const Weight& weight : group.weights) {
      if (!can_adapt(weight)) continue;
      const std::string name = weight.name.substr(weight.name.rfind('.') + 1);
      if (!modules.contains(name)) names.push_back(name);
      modules.emplace(name, weight.projection);
    }
  }
  std::vector<Projection> targets;
  for (const std::string& name : wanted) {
    const auto [first, end] = modules.equal_range(lower_case(name));
    if (first == end) {
      settings.fail("lora-targets", fmt::format("{} has no linear module \"{}\"; it has {}",
                                                model.name, name, listed(names, "and")));
    }
    for (auto module = first; module != end; ++module) targets.push_back(module->second);
  }
  return targets;
}

Zero read_zero(Settings& settings) {
  const std::optional<Count> stage = settings.count("zero", {0, 3});
  if (!settings.flag("fsdp")) return static_cast<Zero>(stage.value_or(0));
  if (stage.value_or(0) > 0)
    settings.fail("fsdp", "is PyTorch's sharding and --zero is DeepSpeed's; give only one of them");
  return Zero::weights;
}

}  // namespace

std::optional<Training> load_training(Settings& settings, const Model& model) {
  if (!settings.flag("train")) return std::nullopt;
  Training training;
  training.zero = read_zero(settings);
  training.is_fsdp = settings.flag("fsdp");
  // DeepSpeed runs the optimizer on an fp32 copy of its share of the weights.
  const bool is_deepspeed = training.zero != Zero::nothing && !training.is_fsdp;
  training.optimizer = settings.choice<Optimizer>(
      "optimizer", kOptimizers, is_deepspeed ? Optimizer::adamw_master : Optimizer::adamw);
  training.checkpointing = settings.flag("checkpointing");
  // A pipeline needs a micro-batch for each stage.
  const Count stages = settings.count("pp", {1, kMaxGpus}).value_or(1);
  training.accumulation_steps = settings.count("accumulation-steps", {stages, kMaxBatch}, stages);
  if (stages > 1 && is_deepspeed && training.zero > Zero::optimizer)
    settings.fail("zero", "DeepSpeed's pipelines take only stage 1; use --zero 1 or --fsdp");

  if (settings.flag("fused-loss")) training.loss = Loss::fused;
  if (const std::optional<Count> chunks = settings.count("loss-chunks", {2, kMaxBatch})) {
    if (training.loss == Loss::fused)
      settings.fail("loss-chunks", "--fused-loss chooses its own chunks; give only one of them");
    training.loss = Loss::chunked;
    training.loss_chunks = *chunks;
  }

  training.dropout = model.style.dropout;
  constexpr double kMostDropout = 0.99;
  if (const std::optional<double> rate = settings.ratio("dropout", 0, kMostDropout)) {
    training.dropout = {*rate > 0, *rate > 0, *rate > 0 && model.style.dropout.embedding};
  }

  if (settings.has("lora-rank") || settings.flag("qlora")) {
    const Count rank = settings.count("lora-rank", {1, kMaxRank}, kQloraRank);
    training.lora = Lora{rank, lora_targets(settings, model)};
  }
  return training;
}

}  // namespace attncost
