#include "attncost/load/family/code_style.hpp"

#include <algorithm>
#include <array>

namespace attncost {
namespace {

constexpr std::array<Choice<Norm>, 3> kNorms{
    {{"layer", Norm::layer}, {"rms", Norm::rms}, {"rms_fp32", Norm::rms_fp32}}};

constexpr std::array<Choice<NormPlacement>, 3> kPlacements{
    {{"before", NormPlacement::before},
     {"after_block", NormPlacement::after_block},
     {"around_block", NormPlacement::around_block}}};

constexpr std::array<Choice<Positions>, 3> kPositions{
    {{"rotary", Positions::rotary}, {"learned", Positions::learned}, {"none", Positions::none}}};

constexpr std::array<Choice<Activation>, 10> kActivations{
    {{"silu", Activation::fused},
     {"swish", Activation::fused},
     {"gelu", Activation::fused},
     {"gelu_pytorch_tanh", Activation::fused},
     {"mish", Activation::fused},
     {"relu", Activation::relu},
     {"tanh", Activation::relu},
     {"relu2", Activation::relu_squared},
     {"gelu_new", Activation::gelu_written_out},
     {"gelu_fast", Activation::gelu_written_out}}};

}  // namespace

NormPlacement norm_placement_of(const Fields& fields) {
  return fields.flag("norm_before") ? fields.choice<NormPlacement>("norm_placement", kPlacements)
                                    : NormPlacement::after_sum;
}

Count parallel_norms_of(const Fields& fields) {
  return fields.optional_count("parallel_norms", 1, 2)
      .value_or(fields.flag("parallel_norms_apart") ? 2 : 1);
}

CodeStyle read_code_style(const Fields& fields) {
  CodeStyle style;
  style.norm = fields.choice<Norm>("norm", kNorms);
  style.norm_placement = norm_placement_of(fields);
  style.positions = fields.choice<Positions>("positions", kPositions);
  style.dropout = {fields.flag("attention_dropout"), fields.flag("residual_dropout"),
                   fields.flag("embedding_dropout")};
  style.rotary_share = std::clamp(fields.number_or("rotary_share", 1), 0.0, 1.0);
  style.rotates_windows_apart = fields.flag("rotates_windows_apart");
  style.rejoins_rotary = fields.flag("rejoins_rotary");
  style.final_norm =
      style.norm_placement != NormPlacement::after_sum && !fields.flag("no_final_norm");
  style.parallel_residual = fields.flag("parallel_residual");
  style.qk_norm = fields.flag("qk_norm");
  style.fused_qkv = fields.value("qkv_module").has_value();
  style.fused_gate_up = fields.value("gate_up_module").has_value();
  style.scales_query = fields.flag("scales_query");
  style.scales_embedding = fields.flag("scales_embedding");
  style.softmax_in_fp32 = fields.flag("softmax_in_fp32");
  style.caps_scores = fields.flag("caps_scores");
  style.caps_logits = fields.flag("caps_logits");
  style.routes_in_fp32 = fields.flag("routes_in_fp32");
  style.holds_attention_output = fields.flag("holds_attention_output");
  style.holds_mlp_input = fields.flag("holds_mlp_input");
  style.always_builds_full_mask = fields.flag("always_builds_full_mask");
  style.caches_expanded_heads = fields.flag("caches_expanded_heads");
  // No fused kernel takes one KV head that is only broadcast over the others.
  const bool broadcasts = fields.flag("broadcasts_multi_query") && fields.flag("multi_query") &&
                          !fields.flag("uses_kv_heads");
  style.has_no_flash = fields.flag("has_no_flash") || broadcasts;
  style.always_builds_window_mask = fields.flag("always_builds_window_mask");
  style.holds_context_mask = fields.flag("holds_context_mask");
  style.norms_inside_blocks = fields.flag("norms_inside_blocks");
  style.runs_every_expert = fields.flag("runs_every_expert");
  style.spare_grids = fields.optional_count("spare_grids", 0, kMaxLayers).value_or(0);
  style.shares_parallel_norm = style.parallel_residual && parallel_norms_of(fields) == 1;
  style.residual_streams = fields.optional_count("residual_streams", 1, kMaxLayers).value_or(1);
  style.layer_input_width = fields.optional_count("layer_input_width", 0).value_or(0);

  // Being traced is not inherited: a family that extends another has code of its own.
  const std::optional<Json> traced = fields.family().files.front().find("traced");
  style.traced = traced && traced->boolean() && !fields.flag("untraced_option");
  const auto activation = find_choice(kActivations, fields.text("activation"));
  if (!activation) {
    style.activation =
        Activation::gelu_written_out;  // the costliest, since doubt must not say "fits"
    style.traced = false;
  } else {
    style.activation = *activation;
  }
  return style;
}

}  // namespace attncost
