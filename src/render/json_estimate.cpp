#include "attncost/render/json_parts.hpp"
#include "attncost/render/phrases.hpp"

namespace attncost {
namespace {

std::string bytes_key(Kind kind) { return std::string(key_of(kind)) + "_bytes"; }

JsonOut model_json(const Scenario& scenario) {
  const Model& model = *scenario.model;
  JsonOut out;
  out["name"] = model.name;
  out["type"] = model.type;
  out["parameters"] = model.parameters();
  out["active_parameters"] = model.active_parameters();
  out["layers"] = model.layers();
  out["max_context"] = model.context ? json_of(model.context->tokens) : JsonOut();
  out["hypothetical"] = scenario.is_hypothetical();
  out["confidence"] = name_of(model.confidence);
  return out;
}

JsonOut attention_json(const AttentionFigures& attention) {
  JsonOut out;
  out["scores_per_head_bytes"] = json_of(attention.scores_per_head);
  out["scores_per_layer_bytes"] = json_of(attention.scores_per_layer);
  out["scores_all_layers_bytes"] = json_of(attention.scores_all_layers);
  out["comparisons"] = json_of(attention.comparisons);
  out["reach_tokens"] = json_of(attention.reach);
  return out;
}

JsonOut compute_json(const ComputeFigures& compute) {
  JsonOut out;
  if (compute.per_training_step) {
    out["flops_per_step"] = *compute.per_training_step;
  } else {
    out["prefill_flops"] = compute.prefill.total();
    out["prefill_attention_flops"] = compute.prefill.attention;
    out["flops_per_output_token"] = compute.per_output_token.total();
  }
  out["attention_overtakes_tokens"] = json_of(compute.attention_overtakes);
  return out;
}

JsonOut memory_json(const MemoryUse& memory, bool explain) {
  JsonOut out;
  for (const Kind kind : kTensorKinds) out[bytes_key(kind)] = json_of(memory.largest[kind]);
  out["kv_cache_wasted_bytes"] = json_of(memory.cache_wasted);
  out["tensor_peak_bytes"] = json_of(memory.tensor_peak);
  out["overhead_bytes"] = json_of(memory.largest[Kind::overhead]);
  out["total_bytes"] = json_of(memory.total());
  out["host_bytes"] = json_of(memory.on_host);
  out["peak_phase"] = memory.peak_phase;
  JsonOut& confidence = out["confidence"];
  for (const Kind kind : kTensorKinds)
    confidence[bytes_key(kind)] = name_of(memory.confidence[kind]);
  confidence["tensor_peak_bytes"] = name_of(memory.peak_confidence());
  confidence["overhead_bytes"] = name_of(memory.confidence[Kind::overhead]);
  out["at_peak"] = terms_json(memory.at_peak, explain);
  out["overhead"] = terms_json(memory.at_largest[Kind::overhead], explain);
  if (explain) {
    for (const Kind kind : kTensorKinds)
      out["at_largest"][bytes_key(kind)] = terms_json(memory.at_largest[kind], true);
  }
  return out;
}

JsonOut other_attention_json(const OtherAttention& other) {
  JsonOut out;
  out["attention"] = key_of(other.kind);
  out["attention_scores_bytes"] = json_of(other.memory.largest[Kind::attention_scores]);
  out["tensor_peak_bytes"] = json_of(other.memory.tensor_peak);
  out["total_bytes"] = json_of(other.memory.total());
  out["fits"] = json_of(other.fits);
  return out;
}

JsonOut fit_json(const Estimate& estimate, const Fit& fit) {
  JsonOut out;
  out["gpu"] = estimate.scenario.gpu->name;
  out["gpus"] = estimate.scenario.gpus();
  out["gpu_bytes"] = json_of(estimate.scenario.gpu->memory);
  out["usable_bytes"] = json_of(estimate.memory.capacity);
  out["fits"] = fit.fits;
  out["headroom_bytes"] = json_of(fit.headroom);
  out["max_tokens"] = json_of(fit.max_tokens);
  out["max_tokens_in_memory"] = json_of(fit.max_tokens_in_memory);
  out["max_batch"] = fit.max_batch;
  out["min_gpus"] = json_of(fit.min_gpus);
  if (fit.max_gpu_layers) {
    out["max_gpu_layers"] = *fit.max_gpu_layers;
    out["host_bytes_at_max_gpu_layers"] = json_of(fit.on_host_at_max_gpu_layers);
  }
  out["remedies"] = list_of(estimate.remedies, remedy_json);
  return out;
}

JsonOut setups_json(const std::vector<Setup>& setups) {
  JsonOut list = JsonOut::array();
  for (const Setup& setup : setups) {
    JsonOut& item = list.emplace_back();
    item["gpu"] = setup.gpu->name;
    item["gpus"] = setup.count;
    item["total_bytes"] = json_of(setup.total);
  }
  return list;
}

JsonOut engines_json(const std::vector<UnderEngine>& engines) {
  JsonOut list = JsonOut::array();
  for (const UnderEngine& engine : engines) {
    JsonOut& item = list.emplace_back();
    item["engine"] = engine.engine;
    item["kv_cache_bytes"] = json_of(engine.cache);
    item["total_bytes"] = json_of(engine.total);
    item["host_bytes"] = json_of(engine.on_host);
  }
  return list;
}

JsonOut serving_json(const Estimate& estimate) {
  JsonOut out;
  if (const std::optional<Pool>& pool = estimate.memory.pool) {
    out["kv_pool_bytes"] = json_of(pool->bytes);
    out["kv_pool_tokens"] = json_of(pool->logged_tokens);
    out["blocks"] = pool->blocks;
    out["block_tokens"] = pool->block_tokens;
    out["max_concurrency"] = pool->concurrency;
  }
  out["command"] = estimate.launch_command ? JsonOut(*estimate.launch_command) : JsonOut();
  return out;
}

void add_duration(JsonOut& out, const std::string& name, const Duration& duration, bool explain) {
  out[name + "_seconds"] = duration.seconds();
  out[name + "_range_seconds"] = {duration.shortest(), duration.longest()};
  out[name + "_limit"] = name_of(duration.bottleneck());
  if (!explain) return;
  for (std::size_t at = 0; at < kWorkNames.size(); ++at) {
    out[name + "_terms_seconds"][std::string(kWorkNames.at(at))] = duration.seconds_by_work.at(at);
  }
}

JsonOut latency_json(const Estimate& estimate, const Latency& latency, bool explain) {
  JsonOut out;
  out["ttft_seconds"] = nullptr;
  if (latency.first_token) add_duration(out, "ttft", *latency.first_token, explain);
  add_duration(out, "tpot", latency.per_token, explain);
  out["tokens_per_second"] = latency.tokens_per_second;
  out["usd_per_million_output_tokens"] = json_of(estimate.per_million_output_tokens);
  out["confidence"] = name_of(latency.confidence);
  return out;
}

}  // namespace

JsonOut terms_json(const std::vector<Term>& terms, bool explain) {
  JsonOut list = JsonOut::array();
  for (const Term& term : terms) {
    JsonOut& item = list.emplace_back();
    item["name"] = name_of(term);
    item["kind"] = key_of(term.kind);
    item["bytes"] = json_of(term.bytes());
    item["confidence"] = name_of(term.confidence);
    if (explain) item["formula"] = formula_of(term);
  }
  return list;
}

JsonOut remedy_json(const Remedy& remedy) {
  JsonOut out;
  out["flags"] = remedy.flags;
  out["tensor_peak_bytes"] = json_of(remedy.tensor_peak);
  out["total_bytes"] = json_of(remedy.total);
  out["fits"] = remedy.fits;
  return out;
}

void add_estimate(JsonOut& out, const Estimate& estimate, bool explain) {
  out["model"] = model_json(estimate.scenario);
  out["attention"] = attention_json(estimate.attention);
  out["compute"] = compute_json(estimate.compute);
  out["memory"] = memory_json(estimate.memory, explain);
  if (estimate.other_attention)
    out["other_attention"] = other_attention_json(*estimate.other_attention);
  if (estimate.fit) {
    out["fit"] = fit_json(estimate, *estimate.fit);
  } else {
    out["setups"] = setups_json(estimate.setups);
  }
  out["engines"] = engines_json(estimate.engines);
  if (estimate.scenario.engine->is_server()) out["serving"] = serving_json(estimate);
  if (estimate.latency) out["latency"] = latency_json(estimate, *estimate.latency, explain);
}

}  // namespace attncost
