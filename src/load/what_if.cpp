#include "attncost/load/what_if.hpp"

#include <algorithm>
#include <array>

#include "attncost/core/error.hpp"
#include "attncost/load/names.hpp"

namespace attncost {
namespace {

struct DimensionFlag {
  std::string_view setting;
  std::string_view field;
  Count most;
};

constexpr std::array<DimensionFlag, 7> kDimensionFlags{{{"layers", "layers", kMaxLayers},
                                                        {"hidden", "hidden", kMaxDimension},
                                                        {"heads", "heads", kMaxDimension},
                                                        {"kv-heads", "kv_heads", kMaxDimension},
                                                        {"head-size", "head_size", kMaxDimension},
                                                        {"mlp-width", "mlp_width", kMaxDimension},
                                                        {"vocab", "vocabulary", kMaxDimension}}};

}  // namespace

WhatIf::WhatIf(Settings& settings) {
  for (const auto& [setting, field, most] : kDimensionFlags) {
    if (const std::optional<Count> value = settings.count(setting, {1, most})) {
      dimensions_.push_back({std::string(field), *value, settings.label(setting)});
    }
  }
  no_window_ = lower_case(settings.text("window").value_or("")) == "none";
  if (!no_window_) {
    window_ = settings.count("window", {1, kMaxTokens});
    full_every_ = settings.count("full-every", {2, kMaxLayers});
    global_tokens_ = settings.count("global-tokens", {0, kMaxTokens});
    stride_ = settings.count("stride", {1, kMaxTokens});
    if (full_every_ || global_tokens_)
      pattern_label_ = settings.label(full_every_ ? "full-every" : "global-tokens");
  }
  constexpr double kLargestScale = 10'000;
  rope_scale_ = settings.ratio("rope-scale", 1, kLargestScale);
}

bool WhatIf::sets(std::string_view field) const {
  return std::ranges::find(dimensions_, field, &Dimension::field) != dimensions_.end();
}

void WhatIf::apply_to(Fields& fields) const {
  // A value that only repeats what would be derived follows the flags: a model with a KV head for
  // each head keeps one for each.
  const auto in_config = [&](const char* field) {
    const std::optional<Json> value = fields.value(field);
    return value && !value->is_list() ? value->count(1, kMaxDimension) : 0;
  };
  if (sets("heads") && in_config("kv_heads") == in_config("heads")) {
    fields.override("kv_heads", std::nullopt, "--kv-heads");
  }
  if ((sets("heads") || sets("hidden")) &&
      in_config("head_size") * in_config("heads") == in_config("hidden")) {
    fields.override("head_size", std::nullopt, "--head-size");
  }
  if (sets("hidden") && in_config("embedding_width") == in_config("hidden")) {
    fields.override("embedding_width", std::nullopt, "--hidden");
  }
  for (const auto& [field, value, label] : dimensions_) fields.override(field, value, label);
}

void WhatIf::warn_of_unused(const std::vector<ResolvedInput>& inputs, Notes& notes) const {
  for (const auto& [field, value, label] : dimensions_) {
    if (std::ranges::find(inputs, field, &ResolvedInput::name) == inputs.end())
      notes.warn(fmt::format("{} changes nothing, since no layer of this model has that dimension.",
                             label));
  }
}

std::optional<Reach> WhatIf::reach(Count position, const Reach& own, bool any_window) const {
  if (no_window_) return FullReach{};
  if (!window_ && !stride_ && pattern_label_.empty()) return std::nullopt;
  const auto* own_window = std::get_if<WindowReach>(&own);
  // A model's own pattern of full layers stays, unless another is given.
  const bool full =
      full_every_ ? (position + 1) % *full_every_ == 0 : any_window && own_window == nullptr;
  if (full) return FullReach{};
  std::optional<Count> tokens = window_;
  if (!tokens && own_window != nullptr) tokens = own_window->tokens;
  if (!tokens) tokens = stride_;
  if (!tokens)
    refuse("{}: needs a window, which this model lacks in some layers; add --window",
           pattern_label_);
  return WindowReach{*tokens, global_tokens_.value_or(0), stride_};
}

}  // namespace attncost
