#include "attncost/core/parallelism.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "attncost/core/wording.hpp"

namespace attncost {
namespace {

constexpr Count kMostDataParallel = 1024;

bool heads_split(const Model& model, Count ways) {
  for (const LayerGroup& group : model.groups) {
    for (const Mixer& mixer : group.mixers) {
      if (const auto heads = heads_of(mixer); heads && heads->count % ways != 0) return false;
      const auto* attention = std::get_if<Attention>(&mixer);
      if (attention != nullptr && attention->kv_heads % ways != 0 &&
          ways % attention->kv_heads != 0)
        return false;
    }
  }
  return true;
}

std::string working_tensor_ways(const Model& model) {
  constexpr Count kMostListed = 128;
  std::vector<std::string> working;
  for (Count ways = 1; ways <= kMostListed; ++ways) {
    if (heads_split(model, ways)) working.push_back(grouped(ways));
  }
  return listed(working, "and");
}

// Only GPUs that would hold copies of one KV head can divide its tokens instead.
std::optional<EngineFault> decode_context_fault(const Scenario& scenario) {
  if (splits_by_layers(*scenario.engine)) {
    return EngineFault{
        "cp", scenario.engine->name + " does not split the context in inference; use --pp"};
  }
  Count kv_heads = 1;
  for (const LayerGroup& group : scenario.model->groups) {
    for (const Mixer& mixer : group.mixers) {
      if (const auto* attention = std::get_if<Attention>(&mixer))
        kv_heads = std::max(kv_heads, attention->kv_heads);
    }
  }
  const Count copies = std::max<Count>(scenario.parallelism.tensor / kv_heads, 1);
  if (copies % scenario.parallelism.context == 0) return std::nullopt;
  return EngineFault{
      "cp", fmt::format("must divide {}, which is how many GPUs hold each KV head at --tp {}",
                        copies, scenario.parallelism.tensor)};
}

}  // namespace

std::optional<EngineFault> split_fault(const Scenario& scenario) {
  const Model& model = *scenario.model;
  const Parallelism& split = scenario.parallelism;
  if (!heads_split(model, split.tensor)) {
    return EngineFault{"tp", fmt::format("the heads of {} cannot be split over {} GPUs; {} work",
                                         model.name, split.tensor, working_tensor_ways(model))};
  }
  if (split.pipeline > model.layers()) {
    return EngineFault{"pp", fmt::format("{} has only {} to share out", model.name,
                                         counted(model.layers(), "layer"))};
  }
  if (split.experts) {
    const Count ways = split.tensor * split.data;
    const auto has_enough = [&](const LayerGroup& group) {
      return group.experts && group.experts->count >= ways;
    };
    if (std::ranges::none_of(model.groups, has_enough)) {
      return EngineFault{"ep", fmt::format("{} does not have an expert for each of {}", model.name,
                                           counted(ways, "GPU"))};
    }
  }
  if (split.context > 1 && scenario.attention == AttentionKind::standard) {
    return EngineFault{"cp", "context parallelism needs --attention flash"};
  }
  if (split.context > 1 && !scenario.training) return decode_context_fault(scenario);
  return std::nullopt;
}

bool splits_by_layers(const Engine& engine) {
  return engine.is<TorchRuntime>() || engine.is<LlamaCppRuntime>();
}

std::vector<Count> usual_gpu_counts(const Scenario& scenario) {
  const Model& model = *scenario.model;
  std::vector<Count> counts;
  Count step = 1;
  Count steps = model.layers();
  if (scenario.training) {
    step = scenario.gpus() / scenario.parallelism.data;
    steps = scenario.training->zero == Zero::nothing ? 1 : kMostDataParallel;
  } else if (!splits_by_layers(*scenario.engine)) {
    for (Count ways = 1; ways <= kGpusInANode; ways *= 2) {
      if (heads_split(model, ways)) counts.push_back(ways);
    }
    step = counts.back();
    counts.pop_back();
  }
  for (Count times = 1; times <= steps; ++times) counts.push_back(step * times);
  return counts;
}

std::optional<Scenario> spread_over(Scenario scenario, Count gpus) {
  Parallelism& split = scenario.parallelism;
  const Count in_one_copy = scenario.gpus() / split.data;
  if (!scenario.training) split = {.experts = split.experts && gpus > 1};
  if (scenario.training) {
    if (gpus % in_one_copy != 0) return std::nullopt;
    split.data = gpus / in_one_copy;
  } else if (splits_by_layers(*scenario.engine)) {
    split.pipeline = gpus;
  } else {
    split.tensor = std::min(gpus, kGpusInANode);
    while (gpus % split.tensor != 0 || !heads_split(*scenario.model, split.tensor)) --split.tensor;
    split.pipeline = gpus / split.tensor;
  }
  return split.pipeline > scenario.model->layers() ? std::nullopt
                                                   : std::optional(std::move(scenario));
}

}  // namespace attncost
