#include "attncost/load/engine.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "attncost/core/wording.hpp"

namespace attncost {
namespace {

// These are required, so a misspelt one is noticed.
class Constants {
 public:
  explicit Constants(const Json& file) : values_(file.at("constants")) {}

  Bytes mebibytes(std::string_view key) { return kMiB * count(key, 0); }
  Count count(std::string_view key, Count least = 1) {
    return values_.at(key).count(least, kMaxBatch);
  }
  bool flag(std::string_view key) { return values_.at(key).boolean(); }
  double number(std::string_view key, double most) {
    const Json value = values_.at(key);
    if (value.number() < 0 || value.number() > most)
      value.fail(fmt::format("must be from 0 to {}", most));
    return value.number();
  }

 private:
  Json values_;
};

VllmRuntime with_optional_rules(VllmRuntime runtime, const Json& file) {
  if (const auto least = file.at("constants").find("least_compute_capability"))
    runtime.least_compute_capability = least->positive();
  if (const auto follows = file.at("constants").find("state_follows_dtype"))
    runtime.state_follows_dtype = follows->boolean();
  const std::optional<Json> types = file.find("model_types");
  if (!types) return runtime;
  for (const auto& [type, entry] : types->members()) {
    entry.allow_only({"refuses_fp16", "state_in_fp32", "least_step_tokens", "last_release"});
    VllmTypeRules& rules = runtime.by_model_type[type];
    if (const auto flag = entry.find("refuses_fp16")) rules.refuses_fp16 = flag->boolean();
    if (const auto flag = entry.find("state_in_fp32")) rules.state_in_fp32 = flag->boolean();
    if (const auto step = entry.find("least_step_tokens"))
      rules.least_step_tokens = step->count(1, kMaxTokens);
    rules.last_release = entry.text_or("last_release", "");
  }
  return runtime;
}

Runtime read_runtime(const Json& file) {
  const Json runtime = file.at("runtime");
  if (runtime.text() == "ideal") return IdealRuntime{};
  Constants values(file);
  if (runtime.text() == "torch") {
    return TorchRuntime{values.mebibytes("cuda_context_mib"),
                        values.mebibytes("blas_workspace_mib"),
                        values.number("allocator_slack", 10), values.number("untraced_margin", 10)};
  }
  if (runtime.text() == "vllm") {
    const VllmRuntime required{
        values.number("utilization", 1),       values.flag("charges_graphs"),
        values.count("batches_in_flight"),     values.count("state_blocks"),
        values.count("huge_gpu_step_tokens"),  values.number("sampler_bytes_per_logit", 1000),
        values.mebibytes("small_buffers_mib"), values.mebibytes("cuda_context_mib"),
        values.mebibytes("libraries_mib"),     values.mebibytes("libraries_from_hopper_mib"),
        values.mebibytes("communication_mib"), values.mebibytes("communication_on_fast_links_mib"),
        values.mebibytes("graphs_mib"),        values.mebibytes("graphs_per_layer_mib")};
    return with_optional_rules(required, file);
  }
  if (runtime.text() != "llama.cpp") runtime.fail("must be ideal, torch, vllm or llama.cpp");
  return LlamaCppRuntime{values.count("cell_padding"), values.count("micro_batch"),
                         values.count("logical_batch"), values.count("pipeline_input_copies"),
                         values.mebibytes("cuda_context_mib")};
}

CacheLayout read_layout(const Json& layout) {
  if (layout.text() == "exact") return CacheLayout::exact;
  if (layout.text() == "paged") return CacheLayout::paged;
  if (layout.text() == "reserved") return CacheLayout::reserved;
  layout.fail("must be exact, paged or reserved");
}

LatencyModel read_latency(const Json& latency) {
  latency.allow_only({"tpot_spread", "ttft_spread", "experts_spread", "calibrated", "assumed"});
  LatencyModel model;
  for (const auto& [key, spread] : {std::pair{"tpot_spread", &model.tpot_spread},
                                    {"ttft_spread", &model.ttft_spread},
                                    {"experts_spread", &model.experts_spread}}) {
    if (const std::optional<Json> value = latency.find(key)) *spread = value->positive();
  }
  for (const bool is_measured : {false, true}) {
    for (const auto& [name, value] : latency.at(is_measured ? "calibrated" : "assumed").members()) {
      const auto at =
          static_cast<std::size_t>(std::ranges::find(kWorkNames, name) - kWorkNames.begin());
      if (at == kWorkNames.size())
        value.fail("is none of " +
                   listed(std::vector<std::string>(kWorkNames.begin(), kWorkNames.end()), "and"));
      model.constants.at(at) = value.positive();
      model.measured[at] = is_measured;
    }
  }
  if (model.constants.front() == 0)
    latency.fail(fmt::format("needs a constant for {}", kWorkNames.front()));
  return model;
}

}  // namespace

Engine read_engine(const Preset& preset) {
  const Json file = preset.read();
  file.allow_only({"format_version", "description", "aliases", "checked_against", "runtime",
                   "cache_layout", "block_size", "constants", "model_types", "latency", "sources"});
  return {preset.name,
          file.text_or("description", ""),
          file.text_or("checked_against", ""),
          read_layout(file.at("cache_layout")),
          file.at("block_size").count(1, kMaxBatch),
          read_runtime(file),
          read_latency(file.at("latency"))};
}

std::vector<std::shared_ptr<const Engine>> common_engines() {
  const Catalog catalog("engines");
  std::vector<std::shared_ptr<const Engine>> engines;
  for (const char* name : {"ideal", "transformers", "vllm", "llama.cpp"}) {
    engines.push_back(
        std::make_shared<const Engine>(read_engine(catalog.require(name, "--engine"))));
  }
  return engines;
}

}  // namespace attncost
