#include "attncost/render/describe_estimate.hpp"

#include <fmt/format.h>

#include "attncost/core/wording.hpp"
#include "attncost/render/phrases.hpp"

namespace attncost {
namespace {

void add_limits_facts(std::vector<Labelled>& facts, const Scenario& scenario, const Fit& fit) {
  std::string longest = fit.max_tokens == Tokens()
                            ? "no length fits"
                            : "longest " + counted(fit.max_tokens.value(), "token");
  if (fit.max_tokens < fit.max_tokens_in_memory) {
    longest +=
        fmt::format(" (the model's context; memory holds {})", readable(fit.max_tokens_in_memory));
  }
  const std::string batch = fit.max_batch > 0 ? "; largest batch " + grouped(fit.max_batch) : "";
  std::string gpus =
      fit.min_gpus ? "; fewest GPUs " + grouped(*fit.min_gpus) : "; more GPUs alone do not help";
  if (fit.fits && scenario.gpus() == 1) gpus.clear();
  facts.push_back({"Limits", longest + batch + gpus});
  if (fit.max_gpu_layers > 0) {
    facts.push_back({"Offload", fmt::format("--gpu-layers {} of {} fits, with {} in host memory",
                                            *fit.max_gpu_layers, scenario.model->layers() + 1,
                                            readable(fit.on_host_at_max_gpu_layers))});
  }
}

void add_setups_facts(std::vector<Labelled>& facts, const Estimate& estimate) {
  std::vector<std::string> setups;
  for (const Setup& setup : estimate.setups)
    setups.push_back(fmt::format("{}x{}", setup.count, setup.gpu->name));
  facts.push_back(
      {"Fits on", setups.empty()
                      ? "no common GPU as it stands; add --gpu h100 to see what would help"
                      : listed(setups, "or")});
}

void add_compute_facts(std::vector<Labelled>& facts, const Estimate& estimate) {
  const ComputeFigures& compute = estimate.compute;
  std::string text =
      compute.per_training_step
          ? readable_flops(*compute.per_training_step) + " a step"
          : fmt::format("prefill {}, then {} a token", readable_flops(compute.prefill.total()),
                        readable_flops(compute.per_output_token.total()));
  if (compute.attention_overtakes) {
    text += fmt::format("; attention overtakes the rest at {} tokens",
                        readable(*compute.attention_overtakes));
  }
  facts.push_back({"Compute", text});
}

void add_latency_facts(std::vector<Labelled>& facts, const Estimate& estimate,
                       const Latency& latency) {
  const auto timed = [](const Duration& duration, std::string_view what) {
    const std::string range =
        duration.spread > 1 ? fmt::format(" ({} to {})", readable_seconds(duration.shortest()),
                                          readable_seconds(duration.longest()))
                            : "";
    return fmt::format("{}{} {}, limited by {}", readable_seconds(duration.seconds()), range, what,
                       name_of(duration.bottleneck()));
  };
  if (latency.first_token)
    facts.push_back({"Latency", timed(*latency.first_token, "to the first token")});
  facts.push_back({"Latency", timed(latency.per_token, "a token")});
  const auto& price = estimate.per_million_output_tokens;
  facts.push_back(
      {"Latency",
       fmt::format("{:.{}f} tokens a second{}; {}", latency.tokens_per_second,
                   latency.tokens_per_second < 10 ? 1 : 0,
                   price ? fmt::format(", {} a million at {} a GPU-hour", readable(*price),
                                       readable(*estimate.scenario.gpu->hourly_price))
                         : "",
                   name_of(latency.confidence))});
}

void add_serving_facts(std::vector<Labelled>& facts, const Estimate& estimate) {
  if (const std::optional<Pool>& pool = estimate.memory.pool) {
    facts.push_back({"Share", fmt::format("vLLM takes {} of the card's {}, whatever the load",
                                          readable(*estimate.memory.capacity),
                                          readable(estimate.scenario.gpu->memory))});
    facts.push_back(
        {"Its log",
         fmt::format("model {:.2f} GiB; KV cache {:.2f} GiB, {} tokens; concurrency {:.2f}x",
                     estimate.memory.largest[Kind::weights].as_double() / kGiB.as_double(),
                     pool->bytes.as_double() / kGiB.as_double(), readable(pool->logged_tokens),
                     pool->concurrency)});
  }
  if (estimate.memory.on_host > Bytes())
    facts.push_back({"Host", readable(estimate.memory.on_host) + " more stays in host memory"});
}

}  // namespace

Verdict verdict_of(const Estimate& estimate) {
  const Scenario& scenario = estimate.scenario;
  const std::string need = fmt::format("{}{} needs {}{}",
                                       !scenario.training ? ""
                                       : estimate.fit     ? "training "
                                                          : "Training ",
                                       run_phrase(scenario), readable(estimate.memory.total()),
                                       scenario.gpus() > 1 ? " a GPU" : "");
  if (!estimate.fit) return {need + ".", Tone::strong};
  const Fit& fit = *estimate.fit;
  const std::string gpus = gpus_phrase(*scenario.gpu, scenario.gpus());
  if (!fit.fits) {
    return {fmt::format("Does not fit: {}, {} too much for {}.", need,
                        readable(Bytes() - fit.headroom), gpus),
            Tone::bad};
  }
  const bool in_doubt =
      scenario.is_hypothetical() || scenario.model->confidence == Confidence::assumed;
  return {fmt::format("{}: {}, leaving {} on {}.", in_doubt ? "Would fit" : "Fits", need,
                      readable(fit.headroom), gpus),
          in_doubt ? Tone::strong : Tone::good};
}

Table remedies_table(const std::vector<Remedy>& remedies) {
  std::vector<Row> rows{{"Total", remedies.front().fits
                                      ? "Changes that make it fit, least disruptive first"
                                      : "The nearest miss"}};
  for (const Remedy& remedy : remedies) rows.push_back({readable(remedy.total), remedy.flags});
  return {rows, "rl"};
}

std::vector<Labelled> facts_of(const Estimate& estimate) {
  const Scenario& scenario = estimate.scenario;
  std::vector<Labelled> facts;
  const Precision& precision = scenario.precision;
  facts.push_back(
      {"Run", fmt::format("{} in {}, {} parameters{}; peak in {}", scenario.engine->name,
                          precision.autocast ? "mixed precision" : precision.model.name,
                          readable_count(static_cast<double>(scenario.model->parameters())),
                          scenario.weights->is_quantized() ? ", quantized" : "",
                          estimate.memory.peak_phase)});
  if (estimate.memory.cache_wasted * 100 > estimate.memory.largest[Kind::kv_cache]) {
    facts.push_back({"Cache", readable(estimate.memory.cache_wasted) +
                                  " of it holds no token that is still needed"});
  }
  if (estimate.fit) add_limits_facts(facts, scenario, *estimate.fit);
  if (!scenario.gpu && scenario.device == Device::cuda) add_setups_facts(facts, estimate);
  add_compute_facts(facts, estimate);
  if (estimate.latency && estimate.fit->fits) add_latency_facts(facts, estimate, *estimate.latency);
  add_serving_facts(facts, estimate);
  return facts;
}

}  // namespace attncost
