#pragma once

#include <cstdint>

#include "attncost/core/units.hpp"

namespace attncost {

enum class Norm : std::uint8_t {
  layer,     // one fused kernel
  rms,       // written out in fp32; the weight is applied after the cast back
  rms_fp32,  // the weight is applied in fp32 too
};

enum class NormPlacement : std::uint8_t {
  before,        // block(norm(x)) + x
  after_sum,     // norm(block(x) + x)
  after_block,   // norm(block(x)) + x
  around_block,  // norm(block(norm(x))) + x
};

enum class Activation : std::uint8_t {
  fused,  // one kernel that keeps its input: SiLU, GELU
  relu,   // keeps its output
  relu_squared,
  gelu_written_out,  // the tanh formula, one tensor operation at a time
};

enum class Positions : std::uint8_t { rotary, learned, none };

struct Dropout {
  bool attention = false;
  bool residual = false;
  bool embedding = false;
};

// The same for llama.cpp's code, where it moves tensors about in the compute buffer.
struct GgmlStyle {
  bool rotates_positions = true;
  bool stream_first_after_mixer = false;  // x + block(x), and not block(x) + x
  bool stream_first_after_mlp = false;
  bool picks_after_stack = false;  // the rows whose logits are wanted; else in the last layer
};

// How a family's code in transformers is written. None of it changes the mathematics, and all of
// it changes which tensors are alive.
struct CodeStyle {
  Norm norm = Norm::rms;
  NormPlacement norm_placement = NormPlacement::before;
  Activation activation = Activation::fused;
  Positions positions = Positions::rotary;
  Dropout dropout;
  GgmlStyle ggml;
  double rotary_share = 1;
  bool rotates_windows_apart = false;  // with a table of their own
  bool rejoins_rotary = false;  // concatenates the rotated part with the rest, even an empty rest
  bool final_norm = true;
  bool parallel_residual = false;
  bool qk_norm = false;
  bool fused_qkv = false;
  bool fused_gate_up = false;
  bool scales_query = false;
  bool scales_embedding = false;
  bool softmax_in_fp32 = true;
  bool caps_scores = false;
  bool caps_logits = false;
  bool routes_in_fp32 = false;
  bool holds_attention_output = false;  // in a local variable, until the layer returns
  bool holds_mlp_input = true;
  bool always_builds_full_mask = false;
  bool caches_expanded_heads = false;  // K and V for every query head, where less would do
  bool has_no_flash = false;           // its attention is only written out, whatever is asked for
  bool shares_parallel_norm = false;   // one norm feeds attention and the MLP beside it
  bool runs_every_expert = false;      // on every token, most of them with a weight of zero
  Count spare_grids = 0;  // earlier forms of the scores that are still alive during the softmax
  bool always_builds_window_mask = false;
  bool holds_context_mask = false;   // a buffer, as long and as wide as the whole context
  bool norms_inside_blocks = false;  // before each block's last projection
  Count residual_streams = 1;
  Count layer_input_width = 0;  // of a second embedding, which has a slice for each layer
  // Whether these settings were compared with a trace of the family's real code.
  bool traced = false;
};

}  // namespace attncost
