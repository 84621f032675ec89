#include "attncost/core/latency.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "attncost/core/cache.hpp"
#include "attncost/core/compute.hpp"
#include "attncost/core/llamacpp/cells.hpp"
#include "attncost/core/llamacpp/memory.hpp"
#include "attncost/core/quantization.hpp"
#include "attncost/core/stages.hpp"
#include "attncost/core/vllm/memory.hpp"

namespace attncost {
namespace {

// Without tensor cores, an A100 or an H100 has about this share of its 16-bit rate.
constexpr double kFp32Share = 1.0 / 16;
constexpr double kPcieBytesPerSecond = 32e9;
// The range of a figure that rests on a constant which nothing measured.
constexpr double kAssumedSpread = 2;
// Standard attention writes or reads its scores to scale, mask, normalise and apply them.
constexpr double kPassesOverScores = 8;

class Tally {
 public:
  double& operator[](Work work) { return amounts_.at(static_cast<std::size_t>(work)); }
  void add(const Tally& other, double times) {
    for (std::size_t at = 0; at < amounts_.size(); ++at)
      amounts_.at(at) += other.amounts_.at(at) * times;
  }
  [[nodiscard]] Duration priced(const ByWork& constants, double spread) const {
    Duration duration{.spread = spread};
    std::ranges::transform(amounts_, constants, duration.seconds_by_work.begin(),
                           std::multiplies());
    return duration;
  }

 private:
  ByWork amounts_{};
};

// A token passes the stages of a pipeline one after another, so time is that of all the layers on
// one stage's GPUs.
class StepCosts {
 public:
  explicit StepCosts(const Scenario& scenario)
      : scenario_(scenario),
        model_(*scenario.model),
        gpu_(*scenario.gpu),
        bandwidth_(*gpu_.bytes_per_second),
        ways_(static_cast<double>(scenario.parallelism.tensor)),
        layers_(static_cast<double>(model_.layers())),
        shard_(whole_stack(scenario)) {
    for (const LayerGroup& group : model_.groups) {
      for (const Weight& weight : group.weights) {
        if (!is_usually_quantized(weight) || !scenario.weights->is_quantized(weight.role) ||
            runs_in_8_bits(weight.role))
          continue;
        (weight.role == Role::experts ? packed_expert_values_ : packed_values_) +=
            static_cast<double>(weight.elements() * group.count()) / ways_;
      }
      if (!group.experts) continue;
      expert_layers_ += static_cast<double>(group.count());
      expert_share_ =
          static_cast<double>(group.experts->per_token) / static_cast<double>(group.experts->count);
      for (const Weight& weight : group.weights) {
        if (weight.role == Role::experts)
          expert_flops_ += 2 * static_cast<double>(active_elements(weight, group) * group.count());
      }
    }
  }

  // What a step costs however few tokens it carries.
  [[nodiscard]] Tally step(double tokens, Work dequantizing) const {
    const WeightStore& weights = *scenario_.weights;
    Tally tally;
    for (const Role role : {Role::mixer, Role::feed_forward, Role::router, Role::norm,
                            model_.tied ? Role::embedding : Role::head}) {
      tally[Work::weight_reads] += weights.bytes(shard_, role).as_double() / bandwidth_;
    }
    const auto copies = static_cast<double>(shard_.expert_copies_shared);
    const double touched = 1 - std::pow(1 - expert_share_, tokens * copies);
    tally[Work::expert_reads] =
        weights.bytes(shard_, Role::experts).as_double() * touched / bandwidth_;
    tally[dequantizing] = (packed_values_ + packed_expert_values_ * touched / copies) / bandwidth_;
    tally[Work::layers] = layers_;
    tally[Work::expert_layers] = expert_layers_;
    // 8-bit products quantize their input first, and experts do so for every row that they are
    // sent.
    tally[Work::quantizing_layers] =
        runs_in_8_bits(Role::experts) && !weights.stores(Role::experts, "fp4") ? expert_layers_ : 0;
    tally[Work::unified_memory_layers] = gpu_.unified_memory ? layers_ : 0;
    tally[Work::all_reduces] = 2 * layers_ * std::log2(ways_);
    return tally;
  }

  [[nodiscard]] Tally arithmetic(double tokens, const Flops& flops) const {
    Tally tally;
    const double stream_bytes = tokens * layers_ * static_cast<double>(model_.hidden) *
                                scenario_.precision.products().bytes_per_element();
    tally[Work::activation_traffic] = stream_bytes / bandwidth_;
    tally[Work::token_layers] = tokens * layers_;
    tally[Work::link_traffic] = 2 * stream_bytes * 2 * (ways_ - 1) / ways_ /
                                gpu_.link_bytes_per_second.value_or(kPcieBytesPerSecond);
    if (!gpu_.flops_16_bit) return tally;
    const double plain_rate =
        *gpu_.flops_16_bit * ways_ * (scenario_.precision.products() == kFp32 ? kFp32Share : 1);
    const auto rate = [&](Role role) {
      return runs_in_8_bits(role) ? *gpu_.flops_8_bit * ways_ : plain_rate;
    };
    tally[Work::expert_flops] = expert_flops_ * tokens / rate(Role::experts);
    tally[Work::matrix_flops] =
        std::max(0.0, flops.weights - expert_flops_ * tokens) / rate(Role::mixer);
    tally[Work::attention_flops] = flops.attention / plain_rate;
    return tally;
  }

  [[nodiscard]] Tally prefill() const {
    Tally tally = arithmetic(scenario_.prompt.as_double(),
                             prefill_flops(model_, scenario_.prompt, scenario_.attention));
    if (scenario_.attention == AttentionKind::standard) {
      const double scores = attention_figures(scenario_).scores_all_layers.as_double() /
                            static_cast<double>(scenario_.batch);
      tally[Work::cache_reads] = scores * kPassesOverScores / ways_ / bandwidth_;
    }
    return tally;
  }

  // One token for every sequence, when they are half written.
  [[nodiscard]] Tally decode() const {
    Scenario midway = scenario_;
    midway.output = Tokens(scenario_.output.value() / 2);
    midway.cache = {};
    const auto batch = static_cast<double>(scenario_.batch);
    Tally tally = step(batch, Work::unpacking);
    tally.add(arithmetic(1, {decode_flops(model_, midway.length()).weights, 0}), batch);
    tally[Work::cache_reads] = total_of(tight_cache(midway, shard_).terms).as_double() / bandwidth_;
    tally[Work::sequences] = batch;
    return tally;
  }

 private:
  [[nodiscard]] bool runs_in_8_bits(Role role) const {
    const WeightStore& weights = *scenario_.weights;
    return gpu_.flops_8_bit && (weights.stores(role, "fp4") ? gpu_.compute_capability >= kBlackwell
                                                            : weights.stores(role, kFp8.name));
  }

  const Scenario& scenario_;
  const Model& model_;
  const Gpu& gpu_;
  double bandwidth_;
  double ways_;
  double layers_;
  Shard shard_;
  double packed_values_ = 0;
  double packed_expert_values_ = 0;
  double expert_layers_ = 0;
  double expert_share_ = 0;
  double expert_flops_ = 0;  // for one token
};

Tokens tokens_in_a_step(const Scenario& scenario) {
  const Runtime& runtime = scenario.engine->runtime;
  if (const auto* server = std::get_if<VllmRuntime>(&runtime))
    return vllm::server_settings(scenario, *server).step;
  const auto* llama = std::get_if<LlamaCppRuntime>(&runtime);
  return llama != nullptr ? llamacpp::micro_batch_of(scenario, *llama)
                          : scenario.prefill_chunk.value_or(scenario.prompt);
}

}  // namespace

double Duration::seconds() const {
  return std::accumulate(seconds_by_work.begin(), seconds_by_work.end(), 0.0);
}

Bottleneck Duration::bottleneck() const {
  const auto between = [&](Work first, Work end) {
    return std::accumulate(seconds_by_work.begin() + static_cast<int>(first),
                           seconds_by_work.begin() + static_cast<int>(end), 0.0);
  };
  const double moving =
      between(Work::weight_reads, Work::matrix_flops) + between(Work::link_traffic, Work::layers);
  const double computing = between(Work::matrix_flops, Work::link_traffic);
  if (seconds() - moving - computing > std::max(moving, computing)) return Bottleneck::fixed_costs;
  return moving >= computing ? Bottleneck::bandwidth : Bottleneck::compute;
}

bool runs_wholly_on_gpus(const Scenario& scenario) {
  return scenario.device == Device::cuda && llamacpp::host_part(scenario).end_layer == 0;
}

std::optional<Latency> estimate_latency(const Scenario& scenario) {
  if (scenario.training || !scenario.gpu || !scenario.gpu->bytes_per_second ||
      !runs_wholly_on_gpus(scenario))
    return std::nullopt;
  const LatencyModel& model = scenario.engine->latency;
  const StepCosts costs(scenario);
  const auto batch = static_cast<double>(scenario.batch);
  const double output = scenario.output.as_double();

  // transformers runs the whole batch's prompts together. A server takes them as they come, and
  // each then holds up the requests that are being written.
  const bool all_at_once = scenario.engine->is<TorchRuntime>();
  const Tally prefill = costs.prefill();
  const Tokens step = std::min(scenario.prompt, tokens_in_a_step(scenario));
  Tally first;
  first.add(costs.step(step.as_double(), Work::expanding),
            static_cast<double>(ceil_div(scenario.prompt.value(), step.value())));
  first.add(prefill, all_at_once ? batch : 1);
  Tally next = costs.decode();
  if (!all_at_once && output > 0) next.add(prefill, (batch - 1) / output);

  Latency latency{first.priced(model.constants, model.ttft_spread),
                  next.priced(model.constants, model.tpot_spread), scenario.model->confidence};
  for (std::size_t at = 0; at < kWorkNames.size(); ++at) {
    if (latency.per_token.seconds_by_work.at(at) == 0) continue;
    latency.confidence = std::max(
        latency.confidence, model.measured[at] ? Confidence::calibrated : Confidence::assumed);
  }
  if (next[Work::expert_layers] > 0) {
    latency.first_token->spread = latency.per_token.spread = model.experts_spread;
    // The traffic between copies that share experts is left out.
    if (whole_stack(scenario).expert_copies_shared > 1) latency.confidence = Confidence::assumed;
  }
  if (latency.confidence == Confidence::assumed && !scenario.engine->is<IdealRuntime>()) {
    latency.first_token->spread = latency.per_token.spread = kAssumedSpread;
  }
  latency.request_seconds = latency.first_token->seconds() + output * latency.per_token.seconds();
  // With no output to hold up, the other prompts are waited for instead.
  if (!all_at_once && output == 0) latency.request_seconds *= batch;
  const double running = batch * static_cast<double>(scenario.parallelism.data);
  latency.requests_per_second = running / latency.request_seconds;
  latency.tokens_per_second =
      output > 0 ? latency.requests_per_second * output : running / latency.per_token.seconds();
  if (!scenario.gpu->flops_16_bit) {
    latency.first_token.reset();
    if (scenario.batch > 1) return std::nullopt;
    latency.tokens_per_second = running / latency.per_token.seconds();
  }
  return latency;
}

}  // namespace attncost
