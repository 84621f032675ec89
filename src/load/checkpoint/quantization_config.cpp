#include "attncost/load/checkpoint/quantization_config.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "attncost/core/quantization.hpp"
#include "attncost/load/checkpoint/module_patterns.hpp"
#include "attncost/load/names.hpp"

namespace attncost {
namespace {

constexpr Count kLargestGroup = 1 << 24;
constexpr Count kUsualGroup = 128;

enum class Scope : std::uint8_t { linear_layers, linear_layers_and_head, experts, listed };

struct Rule {
  QuantFormat format;
  Scope scope = Scope::linear_layers;
  ModulePatterns targets;

  [[nodiscard]] bool covers(const Weight& weight, std::optional<Count> layer) const {
    const bool is_head = weight.role == Role::head && weight.projection != Projection::none;
    if (!is_usually_quantized(weight) && !is_head) return false;
    if (scope == Scope::listed) return targets.matches(weight, layer);
    if (scope == Scope::experts) return weight.role == Role::experts;
    return !is_head || scope == Scope::linear_layers_and_head;
  }
};

[[noreturn]] void refuse_format(const Json& value) {
  value.fail(
      fmt::format("\"{}\" is not a modelled quantization. Point --model at the folder with its "
                  "safetensors files, "
                  "or give --weight-dtype.",
                  value.written()));
}

bool is_set(const Json& object, std::string_view key) {
  const std::optional<Json> value = object.find(key);
  return value && value->is_bool() && value->boolean();
}

DType packed_integers(const Json& bits) {
  switch (bits.count(1, kLargestGroup)) {
    case 2:
      return {"int2", 1, 4};
    case 3:
      return {"int3", 3, 8};
    case 4:
      return kInt4;
    case 8:
      return kInt8;
    default:
      refuse_format(bits);
  }
}

// -1 is one group for a whole row.
Count group_size(const Json& object, Count fallback) {
  const std::optional<Json> size = object.find("group_size");
  const Count group = size ? size->count(-1, kLargestGroup) : fallback;
  return group < 1 ? kWhole : group;
}

SideTable blocks_of(const Json& sides, DType dtype) {
  const std::vector<Json> items = sides.items();
  if (items.size() != 2) sides.fail("must list a block's rows and columns");
  return {dtype, items[0].count(1, kLargestGroup), items[1].count(1, kLargestGroup)};
}

QuantFormat compressed_format(const Json& weights, DType dtype) {
  const Json bits = weights.at("num_bits");
  const bool is_float = weights.text_or("type", "int") == "float";
  if (is_float && bits.count(1, kLargestGroup) == 4)
    return group_size(weights, 16) == 32 ? mxfp4() : nvfp4();
  if (is_float && bits.count(1, kLargestGroup) != 8) refuse_format(bits);

  QuantFormat format{is_float ? kFp8 : packed_integers(bits), {{dtype, kWhole, kWhole}}};
  SideTable& scales = format.side_tables.front();
  const std::string strategy =
      weights.text_or("strategy", weights.find("group_size") ? "group" : "tensor");
  if (strategy == "block") {
    scales = blocks_of(weights.at("block_structure"), dtype);
  } else if (strategy == "channel" || strategy == "group") {
    scales = {dtype, 1, strategy == "group" ? group_size(weights, kUsualGroup) : kWhole};
  } else if (strategy != "tensor") {
    refuse_format(weights.at("strategy"));
  }
  if (weights.find("symmetric") && !is_set(weights, "symmetric")) {
    format.side_tables.push_back({format.values, scales.rows, scales.columns});
  }
  if (const auto order = weights.find("actorder");
      order && (order->written() == "group" || order->written() == "true")) {
    format.side_tables.push_back({kInt32, kWhole, 1});
  }
  return format;
}

std::vector<Rule> rules_of_groups(const Json& groups, DType dtype) {
  std::vector<Rule> rules;
  for (const auto& [name, group] : groups.members()) {
    const std::optional<Json> weights = group.find("weights");
    if (!weights) continue;
    Rule rule{compressed_format(*weights, dtype), Scope::listed};
    for (const Json& target : group.at("targets").items()) {
      if (target.text() == "Linear") rule.scope = Scope::linear_layers_and_head;
      rule.targets.add(target);
    }
    // A module's own name wins over its class.
    rules.insert(rule.scope == Scope::listed ? rules.begin() : rules.end(), std::move(rule));
  }
  return rules;
}

QuantFormat modelopt_format(const Json& object) {
  const Json algorithm = object.at("quant_algo");
  const std::string& name = algorithm.text();
  if (name == "FP8" || name == "W8A16_FP8") return fp8_blocks(kWhole, kWhole);
  if (name == "FP8_PER_CHANNEL_PER_TOKEN") return fp8_blocks(1, kWhole);
  if (name == "FP8_PB_WO") return fp8_blocks(kUsualGroup, kUsualGroup);
  if (name.ends_with("NVFP4")) return nvfp4();
  if (name.ends_with("_AWQ")) return {kInt4, {{kFp32, 1, group_size(object, kUsualGroup)}}};
  refuse_format(algorithm);
}

std::vector<Rule> modelopt_rules(const Json& quantization) {
  const std::optional<Json> layers = quantization.find("quantized_layers");
  if (!layers) return {{modelopt_format(quantization)}};
  std::map<std::string, Rule> by_algorithm;
  for (const auto& [module, layer] : layers->members()) {
    const Rule first{modelopt_format(layer), Scope::listed};
    by_algorithm.try_emplace(layer.written(), first).first->second.targets.add_text(module);
  }
  std::vector<Rule> rules;
  for (const auto& [algorithm, rule] : by_algorithm) rules.push_back(rule);
  return rules;
}

std::vector<Rule> fp8_rules(const Json& config, const Json& quantization) {
  Rule rule{fp8_blocks(kWhole, kWhole)};
  if (const auto block = quantization.find("weight_block_size"))
    rule.format.side_tables = {blocks_of(*block, kFp32)};
  if (config.text_or("expert_dtype", "") == "fp4") return {{mxfp4(), Scope::experts}, rule};
  return {rule};
}

// GPTQ may list the modules that it quantized, in groups.
void limit_to_listed(Rule& rule, const Json& modules) {
  rule.targets = ModulePatterns(ModulePatterns::Matching::substrings);
  if (rule.scope == Scope::linear_layers_and_head) rule.targets.add_text("lm_head");
  for (const Json& group : modules.items()) {
    for (const Json& module : group.one_or_many()) {
      // Experts are quantized together, whatever a checkpoint calls their matrices.
      const std::string& name = module.text();
      const std::size_t experts = name.find(".experts.");
      rule.targets.add_text(
          experts == std::string::npos ? name : name.substr(0, name.find('.', experts + 1)));
      rule.scope = Scope::listed;
    }
  }
}

std::vector<Rule> rules_of(const Json& config, const Json& quantization, DType dtype) {
  if (const auto groups = quantization.find("config_groups"))
    return rules_of_groups(*groups, dtype);
  if (quantization.find("quant_algo")) return modelopt_rules(quantization);
  if (is_set(quantization, "load_in_8bit")) return {{bitsandbytes_8bit()}};
  if (is_set(quantization, "load_in_4bit"))
    return {{bitsandbytes_4bit(is_set(quantization, "bnb_4bit_use_double_quant"))}};

  if (!quantization.find("quant_method") && quantization.find("bits")) {
    quantization.fail(
        "has no quant_method, as in MLX's format, which is not modelled. Point --model at the "
        "folder with its safetensors files, or give --weight-dtype.");
  }
  const Json method = quantization.at("quant_method");
  const std::string name = lower_case(method.text());
  if (name == "fp8") return fp8_rules(config, quantization);
  if (name == "fbgemm_fp8") return {{fp8_blocks(1, kWhole)}};
  if (name == "mxfp4") return {{mxfp4(), Scope::experts}};
  if (name != "awq" && name != "gptq") refuse_format(method);
  if (const auto overrides = quantization.find("dynamic");
      overrides && !overrides->members().empty())
    refuse_format(*overrides);
  Rule rule{(name == "awq" ? awq : gptq)(packed_integers(quantization.at("bits")),
                                         group_size(quantization, kUsualGroup)),
            is_set(quantization, "lm_head") ? Scope::linear_layers_and_head : Scope::linear_layers};
  if (const auto modules = quantization.find("modules_in_block_to_quantize"))
    limit_to_listed(rule, *modules);
  return {rule};
}

}  // namespace

std::optional<Json> find_quantization(const Json& config) {
  for (const char* key : {"quantization_config", "compression_config"}) {
    if (std::optional<Json> own = config.find(key)) return own;
  }
  if (auto mlx = config.find("quantization"); mlx && mlx->is_object() && mlx->find("bits"))
    return mlx;
  const std::optional<Json> text = config.find("text_config");
  return text ? find_quantization(*text) : std::nullopt;
}

WeightStore store_as_configured(const Model& model, DType dtype, const Json& config,
                                const Json& quantization, Notes& notes) {
  const std::vector<Rule> rules = rules_of(config, quantization, dtype);
  ModulePatterns skipped(lower_case(quantization.text_or("quant_method", "")) == "awq"
                             ? ModulePatterns::Matching::substrings
                             : ModulePatterns::Matching::whole_parts);
  for (const char* key : {"modules_to_not_convert", "ignore", "ignored_layers",
                          "llm_int8_skip_modules", "exclude_modules"}) {
    const std::optional<Json> list = quantization.find(key);
    for (const Json& pattern : list ? list->one_or_many() : std::vector<Json>())
      skipped.add(pattern);
  }
  if (quantization.find("kv_cache_scheme") || quantization.find("kv_cache_quant_algo")) {
    notes.assume(
        "The checkpoint has scales for an 8-bit cache, but the cache's dtype is --kv-dtype's "
        "alone.");
  }
  return store_weights(
      model, dtype, [&](const Weight& weight, std::optional<Count> layer) -> const QuantFormat* {
        const auto rule =
            std::ranges::find_if(rules, [&](const Rule& one) { return one.covers(weight, layer); });
        return rule == rules.end() || skipped.matches(weight, layer) ? nullptr : &rule->format;
      });
}

}  // namespace attncost
