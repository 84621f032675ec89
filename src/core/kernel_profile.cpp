#include "attncost/core/kernel_profile.hpp"

#include <numeric>

#include "attncost/core/cache.hpp"
#include "attncost/core/torch/ledger.hpp"

namespace attncost {
namespace {

// The tensors of a run, by name.
struct KernelTerms {
  const KernelRun& run;
  Factor batch{"batch", run.batch};
  Factor tokens{"tokens", run.tokens};
  Factor heads{"heads", run.attention.heads};
  Factor kv_heads{"KV heads", run.attention.kv_heads};
  Factor key_size{"head size", run.attention.key_dim};
  Factor value_size{"head size", run.attention.value_dim};
  Factor hidden{"hidden", run.hidden};
  Factor mlp_width{"MLP width", run.mlp.width};
  Factor vocabulary{"vocabulary", run.vocabulary};
  bool is_flash = run.kind == AttentionKind::flash;

  Term queries = activation("queries", {batch, heads, tokens, key_size});
  Term keys = activation("keys", {batch, kv_heads, tokens, key_size});
  Term values = activation("values", {batch, kv_heads, tokens, value_size});
  Term attended = activation("attention output", {batch, heads, tokens, value_size});
  Term row_dots = activation("output . its gradient", {batch, heads, tokens});
  Term kept = is_flash ? activation("log of each row's sum", {batch, heads, tokens})
                       : Term{"attention probabilities",
                              Kind::attention_scores,
                              {batch, heads, tokens, {"keys", run.tokens}},
                              kFp32};
  Term stream = activation("residual stream", {batch, tokens, hidden});
  Term normed = activation("norm output", {batch, tokens, hidden});
  Term norm_scales = activation("norm scales", {batch, tokens});
  Term mlp_inner = activation("MLP activation", {batch, tokens, mlp_width});
  Term logits{"logits", Kind::logits, {batch, tokens, vocabulary}, kFp32};

  Term gain = weight("norm gain", {hidden});
  Term query_weight = weight("query projection", {hidden, heads, key_size});
  Term key_weight = weight("key projection", {hidden, kv_heads, key_size});
  Term value_weight = weight("value projection", {hidden, kv_heads, value_size});
  Term output_weight = weight("output projection", {heads, value_size, hidden});
  Term mlp_weight = weight("MLP projection", {hidden, mlp_width});
  Term table = weight("embedding or head", {vocabulary, hidden});

  static Term activation(const char* name, const Shape& shape) {
    return {name, Kind::activations, shape, kFp32};
  }
  static Term weight(const char* name, const Shape& shape) {
    return {name, Kind::weights, shape, kFp32};
  }
  static Term gradient_of(Term term) {
    term.is_gradient = true;
    if (term.kind == Kind::weights) term.kind = Kind::gradients;
    return term;
  }

  [[nodiscard]] std::vector<Term> block_weights() const {
    std::vector<Term> terms{gain, query_weight, key_weight, value_weight, output_weight, gain};
    terms.insert(terms.end(), run.mlp.gated ? 3 : 2, mlp_weight);
    return terms;
  }
  // What attention's backward pass needs only while it runs.
  [[nodiscard]] std::vector<Term> backward_workspace() const {
    return is_flash ? std::vector{row_dots} : std::vector{row_dots, gradient_of(kept)};
  }
};

MemoryUse attention_kernel_memory(const KernelTerms& terms) {
  std::vector<Term> held{terms.queries, terms.keys, terms.values, terms.attended, terms.kept};
  if (!terms.run.backward) return held_together(held, "the forward pass");
  for (const Term& term : {terms.queries, terms.keys, terms.values, terms.attended})
    held.push_back(KernelTerms::gradient_of(term));
  for (const Term& term : terms.backward_workspace()) held.push_back(term);
  return held_together(held, "the backward pass");
}

// The cache is the one that `estimate` gives a model of these layers.
MemoryUse decode_kernel_memory(const KernelTerms& terms) {
  const KernelRun& run = terms.run;
  LayerGroup layers{std::vector<Count>(run.layers), {run.attention}};
  std::iota(layers.positions.begin(), layers.positions.end(), 0);
  Model model;
  model.groups.push_back(std::move(layers));
  Scenario scenario{.prompt = Tokens(run.tokens), .batch = run.batch, .cache = run.cache};
  scenario.model = std::make_shared<const Model>(std::move(model));
  scenario.precision.cache = kFp32;
  std::vector<Term> held = tight_cache(scenario, {0, run.layers, true, true, 1, 0}).terms;

  const Factor needed{"cached tokens", tokens_needed(run.attention.reach, scenario.length())};
  const bool is_paged = run.cache.layout == CacheLayout::paged;
  const Factor blocks{"blocks", is_paged ? ceil_div(needed.value, run.cache.block_size) : 1};
  held.push_back({"block table", Kind::kv_cache, {terms.batch, blocks}, kInt32});
  held.push_back(
      {"scores of one step", Kind::attention_scores, {terms.batch, terms.heads, needed}, kFp32});
  for (Term term : {terms.queries, terms.attended}) {
    term.shape = {terms.batch, terms.heads, {"steps", run.decoded_tokens}, term.shape.last()};
    term.copies.value = run.layers;
    held.push_back(term);
  }
  return held_together(held, "the last token");
}

// A training step, tensor by tensor.
class KernelStepWalk {
 public:
  explicit KernelStepWalk(const KernelTerms& terms) : terms_(terms), run_(terms.run) {}

  MemoryUse walk() {
    ledger_.hold_forever(std::vector{terms_.table, terms_.table, terms_.gain});
    for (Count layer = 0; layer < run_.layers; ++layer)
      ledger_.hold_forever(terms_.block_weights());

    ledger_.enter_phase("the forward pass");
    Held stream = hold({terms_.stream});
    std::vector<Saved> blocks;
    for (Count layer = 0; layer < run_.layers; ++layer) {
      Saved& block = blocks.emplace_back(forward(std::move(stream)));
      stream = hold({terms_.stream});
      if (run_.checkpointing) block = {std::move(block.input)};
    }

    ledger_.enter_phase("the loss");
    const Held losses = hold({KernelTerms::activation("losses", {terms_.batch, terms_.tokens})});
    const Held d_stream = loss(std::move(stream));

    ledger_.enter_phase("the backward pass");
    for (; !blocks.empty(); blocks.pop_back()) {
      Saved& block = blocks.back();
      if (run_.checkpointing) block = forward(std::move(block.input));
      mlp_backward(block);
      attention_backward(block);
    }
    keep_gradient(terms_.table);
    return ledger_.result(Detail::terms);
  }

 private:
  using Held = std::vector<torch::Storage>;

  // Grouped by the step of the backward pass that frees them.
  struct Saved {
    Held input;
    Held first_norm;
    Held attention;
    Held merged_heads;
    Held second_norm;
    Held mlp_inputs;
    Held mlp_output;
  };

  Held hold(const std::vector<Term>& terms) {
    Held held;
    for (const Term& term : terms) held.push_back(ledger_.allocate(term));
    return held;
  }
  Held gradient(const Term& term) { return hold({KernelTerms::gradient_of(term)}); }
  void keep_gradient(const Term& weight) {
    ledger_.hold_forever(std::vector{KernelTerms::gradient_of(weight)});
  }
  [[nodiscard]] int mlp_inputs() const { return run_.mlp.gated ? 2 : 1; }

  Saved forward(Held input) {
    Saved block{std::move(input), hold({terms_.normed, terms_.norm_scales})};
    for (const Term& term : {terms_.queries, terms_.keys, terms_.values}) {
      const Held before_split_into_heads = hold({term});
      block.attention.push_back(ledger_.allocate(term));
    }
    for (const Term& term : {terms_.attended, terms_.kept})
      block.attention.push_back(ledger_.allocate(term));
    block.merged_heads = hold({terms_.attended});
    block.second_norm = hold({terms_.stream, terms_.normed, terms_.norm_scales});
    block.mlp_inputs = hold(std::vector(mlp_inputs(), terms_.mlp_inner));
    block.mlp_output = hold({terms_.mlp_inner});
    return block;
  }

  Held loss(Held stream) {
    const Held input = std::move(stream);
    const Held norm = hold({terms_.normed, terms_.norm_scales});
    Held logits = hold({terms_.logits});
    keep_gradient(terms_.table);
    const Held d_normed = gradient(terms_.normed);
    logits.clear();
    Held d_stream = gradient(terms_.stream);
    keep_gradient(terms_.gain);
    return d_stream;
  }

  void mlp_backward(Saved& block) {
    keep_gradient(terms_.mlp_weight);
    gradient(terms_.mlp_inner);
    block.mlp_output.clear();
    const Held d_normed = gradient(terms_.normed);
    for (int input = 0; input < mlp_inputs(); ++input) keep_gradient(terms_.mlp_weight);
    block.mlp_inputs.clear();
    keep_gradient(terms_.gain);
    block.second_norm.clear();
  }

  void attention_backward(Saved& block) {
    keep_gradient(terms_.output_weight);
    Held d_attended = gradient(terms_.attended);
    block.merged_heads.clear();
    d_attended = gradient(terms_.attended);
    Held workspace = hold(terms_.backward_workspace());
    const std::array d_inputs{gradient(terms_.queries), gradient(terms_.keys),
                              gradient(terms_.values)};
    workspace.clear();
    d_attended.clear();
    block.attention.clear();
    const Held d_normed = gradient(terms_.normed);
    for (const auto& [input, weight] : {std::pair{terms_.queries, terms_.query_weight},
                                        {terms_.keys, terms_.key_weight},
                                        {terms_.values, terms_.value_weight}}) {
      const Held with_heads_merged = gradient(input);
      keep_gradient(weight);
    }
    keep_gradient(terms_.gain);
  }

  const KernelTerms& terms_;
  const KernelRun& run_;
  torch::Ledger ledger_;
};

}  // namespace

MemoryUse kernel_memory(const KernelRun& run) {
  const KernelTerms terms{run};
  if (run.suite == Suite::attention) return attention_kernel_memory(terms);
  return run.suite == Suite::decode ? decode_kernel_memory(terms) : KernelStepWalk(terms).walk();
}

double kernel_flops(const KernelRun& run) {
  const auto tokens = static_cast<double>(run.tokens);
  const auto seen = static_cast<double>(tokens_needed(run.attention.reach, Tokens(run.tokens)));
  const bool is_flash = run.kind == AttentionKind::flash;
  double pairs = is_flash ? seen * (tokens - (seen - 1) / 2) : tokens * tokens;
  if (run.suite == Suite::decode) pairs = seen * static_cast<double>(run.decoded_tokens);
  const double sequences = static_cast<double>(run.batch) * static_cast<double>(run.layers);
  const auto head_sizes =
      static_cast<double>(run.attention.heads * (run.attention.key_dim + run.attention.value_dim));

  // Backward is twice the work of forward, and Flash computes its scores again.
  const double forward_passes = run.checkpointing ? 2 : 1;
  const double backward_passes = is_flash ? 2.5 : 2;
  const double attention =
      2 * sequences * pairs * head_sizes * (forward_passes + (run.backward ? backward_passes : 0));
  if (run.suite != Suite::model) return attention;
  const KernelTerms terms{run};
  const double in_block = total_of(terms.block_weights()).as_double() / kFp32.bytes_per_element();
  const auto in_head = static_cast<double>(terms.table.shape.elements());
  return attention + 2 * tokens * sequences * in_block * (forward_passes + 2) +
         6 * tokens * static_cast<double>(run.batch) * in_head;
}

}  // namespace attncost
