#include "attncost/cli/setting_table.hpp"

#include <algorithm>
#include <array>

#include "attncost/core/error.hpp"

namespace attncost {
namespace {

constexpr std::string_view kTrain = "--train";
constexpr std::string_view kApi = "--api";
constexpr std::string_view kModel = "--model";
constexpr std::string_view kRequest = "--api without --trace";
constexpr std::string_view kVllm = "--engine vllm";
constexpr std::string_view kInference = "inference, not --train";

constexpr auto kSettings = std::to_array<SettingSpec>({
    {Group::file, "scenario", "NAME", "Only this scenario of FILE", "a scenario file"},
    {Group::gate, "init", "", "Write a starter FILE [attncost.json]"},
    {Group::gate, "record", "", "Write the figures as JSON, for a baseline; gate nothing"},
    {Group::gate, "baseline", "FILE", "An earlier JSON result to compare with",
     "a check without --record"},
    {Group::sweep, "limits", "", "Add the longest input and the largest batch", "--gpu"},

    {Group::model, "model", "NAME", "A preset, config.json, folder, GGUF file or Hub id"},
    {Group::model, "like", "FAMILY", "Read an unknown model type as this one"},

    {Group::what_if, "layers", "N", "Layers; with --hidden and --heads, a new model"},
    {Group::what_if, "hidden", "N", "Hidden size"},
    {Group::what_if, "heads", "N", "Attention heads"},
    {Group::what_if, "kv-heads", "N", "KV heads: 1 is MQA, fewer than --heads is GQA"},
    {Group::what_if, "head-size", "N", "Width of one head"},
    {Group::what_if, "mlp-width", "N", "Width of the dense feed-forward block"},
    {Group::what_if, "vocab", "N", "Vocabulary size"},
    {Group::what_if, "window", "N|none", "Sliding window, in tokens"},
    {Group::what_if, "full-every", "N", "Every Nth layer has no window", "a window"},
    {Group::what_if, "global-tokens", "N", "Tokens that all others see (Longformer)", "a window"},
    {Group::what_if, "stride", "N", "Also see every Nth token (Sparse Transformer)", "a window"},
    {Group::what_if, "rope-scale", "X", "Stretch the context limit X times"},

    {Group::size, "tokens", "N", "Input length: 128000, 128k or 128K (x 1024)", "",
     "max-model-len"},
    {Group::size, "output-tokens", "N", "Tokens generated for each input [0]",
     "inference or an API, not --train or --trace"},

    {Group::precision, "dtype", "TYPE", "fp32, fp16, bf16 or amp [the checkpoint's]"},
    {Group::precision, "weight-dtype", "TYPE",
     "fp8, int8, int4, awq, gptq, nf4, mxfp4, nvfp4, or a GGUF mix like q4_k_m [the checkpoint's]",
     "", "quantization"},
    {Group::precision, "kv-dtype", "TYPE", "As --dtype, or fp8, int8, int4, q8_0, q4_0", kInference,
     "kv-cache-dtype"},

    {Group::engine, "engine", "NAME", "See `list engines` [transformers]"},
    {Group::engine, "batch", "N", "Sequences at once [1]"},
    {Group::engine, "max-tokens", "N", "The longest input, where --tokens is the average",
     "--kv-layout reserved, or recommend or check"},
    {Group::engine, "attention", "KIND", "flash or standard [flash]"},
    {Group::engine, "kv-layout", "KIND", "exact, paged or reserved [the engine's]", kInference},
    {Group::engine, "block-size", "N", "Tokens in a page of cache [16]", "--kv-layout paged"},
    {Group::engine, "prefill-chunk", "N", "Prompt tokens run at once [the engine's]", kInference,
     "max-num-batched-tokens"},

    {Group::engine, "max-num-seqs", "N", "Most sequences in a step [1024 or 256]", kVllm},
    {Group::engine, "gpu-memory-utilization", "X", "Share of the GPU to use [0.92]", kVllm},
    {Group::engine, "gpu-layers", "N", "Layers on the GPU, as -ngl [all]",
     "--engine llama.cpp on a GPU"},
    {Group::engine, "kv-unified", "", "The slots share one cache", "--engine llama.cpp"},

    {Group::training, "train", "", "Size a training step, not inference"},
    {Group::training, "optimizer", "NAME",
     "adamw, adamw-master, adam-8bit, sgd, sgd-momentum or adafactor [adamw; adamw-master under "
     "--zero]",
     kTrain},
    {Group::training, "checkpointing", "", "Recompute each layer in backward", kTrain},
    {Group::training, "accumulation-steps", "N", "Micro-batches in one step [1, or --pp]", kTrain},
    {Group::training, "fused-loss", "", "Liger's fused head and cross-entropy", kTrain},
    {Group::training, "loss-chunks", "N", "Compute the loss in N slices", kTrain},
    {Group::training, "dropout", "RATE", "Dropout rate [the config's]", kTrain},
    {Group::training, "lora-rank", "N", "Train LoRA adapters of this rank only", kTrain},
    {Group::training, "lora-targets", "LIST", "Modules to adapt [all-linear]",
     "--train and --lora-rank"},
    {Group::training, "qlora", "", "LoRA on nf4 weights [rank 16]", kTrain},
    {Group::training, "zero", "0..3", "DeepSpeed's ZeRO stage; 0 is DDP [0]", kTrain},
    {Group::training, "fsdp", "", "PyTorch's fully sharded data parallel", kTrain},

    {Group::hardware, "gpu", "NAME", "h100, 4xh100 or 48GiB; see `list gpus`"},
    {Group::hardware, "device", "KIND", "Whose kernels to model: cuda or cpu [cuda]"},
    {Group::hardware, "tp", "N", "Tensor parallelism", "", "tensor-parallel-size"},
    {Group::hardware, "pp", "N", "Pipeline parallelism", "", "pipeline-parallel-size"},
    {Group::hardware, "cp", "N", "Context parallelism", "", "decode-context-parallel-size"},
    {Group::hardware, "dp", "N", "Data parallelism; --batch is for each copy", "",
     "data-parallel-size"},
    {Group::hardware, "ep", "", "Deal whole experts out over --tp x --dp GPUs", kVllm,
     "enable-expert-parallel"},
    {Group::hardware, "gpu-hour-usd", "USD", "The price of one GPU for an hour", "--gpu"},

    {Group::price, "api", "NAME,...", "API models; see `list prices`"},
    {Group::price, "prices", "FILE", "Prices of your own, or LiteLLM's file", kApi},
    {Group::price, "input-price", "USD", "Your rate for a million input tokens"},
    {Group::price, "output-price", "USD", "Your rate for a million output tokens"},
    {Group::price, "batch-api", "", "Use the batch discount", kApi},
    {Group::price, "cache", "", "Price whatever repeats at the cache's rates", kRequest},
    {Group::price, "cache-ttl", "TIME", "The cache's lifetime, like 5m or 1h",
     "--cache or --cache-write-tokens"},
    {Group::price, "cache-read-tokens", "N", "Of --tokens, those read from the cache",
     "--api without --cache"},
    {Group::price, "cache-write-tokens", "N", "Of --tokens, those written to the cache",
     "--api without --cache"},

    {Group::workload, "requests-per-month", "N", "Volume by the month", kApi},
    {Group::workload, "requests-per-day", "N", "Volume by the day", kApi},
    {Group::workload, "passes", "N", "Times that the same input is sent", kRequest},
    {Group::workload, "turns", "N", "Turns that each resend a growing history",
     "inference, without --trace"},
    {Group::workload, "prefix-tokens", "N", "Tokens before every input, always the same",
     "inference, without --trace"},
    {Group::workload, "reasoning-tokens", "N", "Hidden output of each call",
     "inference, without --trace"},
    {Group::workload, "utilization", "X", "How busy your GPUs are kept [60%]",
     "a bill for your own GPUs, in recommend or check"},
    {Group::workload, "trace", "FILE", "A CSV or JSON Lines log; - is standard input"},
    {Group::workload, "skip-bad-rows", "", "Count rows that cannot be used, and go on", "--trace"},

    {Group::advice, "task", "KIND", "whole, extract, lookup or mixed [whole]"},
    {Group::advice, "no-flash", "", "Flash attention cannot be used", kModel},

    {Group::advice, "chunk-tokens", "N",
     "Length of a chunk [8192, or for --task whole the most that works]"},
    {Group::advice, "chunk-overlap", "N", "Tokens that two chunks share [a tenth]"},
    {Group::advice, "chunk-output-tokens", "N", "Output for each chunk [--output-tokens, or 256]"},
    {Group::advice, "instruction-tokens", "N", "Instructions repeated with each chunk [200]"},
    {Group::advice, "relevant-tokens", "N", "Tokens that RAG retrieves for a question [8000]"},
    {Group::advice, "requests-per-document", "N", "Requests that share one document's index [1]"},
    {Group::advice, "embedding-api", "NAME", "[text-embedding-3-small]"},
    {Group::advice, "embedding-size", "N", "Values in one embedding [1536]"},
    {Group::advice, "route-share", "X", "Questions that RAG cannot answer [43%]"},
    {Group::advice, "min-saving", "X", "What dropping context must save [25%]"},
    {Group::advice, "accuracy", "FILE", "Your own accuracy by length, as CSV"},

    {Group::budget, "max-memory", "SIZE", "On one GPU, like 70GiB", kModel},
    {Group::budget, "max-request-usd", "USD", "Cost of one request"},
    {Group::budget, "max-monthly-usd", "USD", "Cost of a month"},
    {Group::budget, "max-ttft", "TIME", "Time to the first token, like 2s", kModel},
    {Group::budget, "max-tpot", "TIME", "Time for each output token, like 50ms", kModel},
    {Group::growth, "max-increase", "PERCENT", "Growth of any figure past --baseline, like 10%"},

    {Group::verify, "only", "KIND", "attention, decode or model [all three]"},
    {Group::verify, "attention", "KIND", "flash or standard [both; flash in the model]"},
    {Group::verify, "train", "", "Also run attention backward"},
    {Group::verify, "checkpointing", "", "Run the model only with it [both ways]"},
    {Group::verify, "kv-layout", "KIND", "reserved, rolling or paged [all three]"},
    {Group::verify, "block-size", "N", "Tokens in a page of cache [16]"},
    {Group::verify, "max-tokens", "N", "Tokens to reserve [the model's limit]"},
    {Group::verify, "batch", "N", "Sequences at once [1]"},
    {Group::verify, "dtype", "fp32", "The kernels have no other"},
    {Group::verify, "device", "KIND", "Where to run: cpu or cuda [cpu]"},
    {Group::verify, "threads", "N", "CPU threads [one for each core]", "--device cpu"},
    {Group::verify, "max-memory", "SIZE", "For one check [half of what is free]"},
    {Group::verify, "full-size", "", "Cut nothing down to save time"},
});

}  // namespace

std::string_view title_of(Group group) {
  static constexpr auto kTitles = std::to_array<std::string_view>(
      {"Scenario file", "Check", "Sweep", "Model", "What if", "Size", "Precision", "Engine",
       "Training", "Hardware", "Price", "Workload", "Advice", "Budget", "Budget", "Verify"});
  return kTitles.at(static_cast<std::size_t>(group));
}

std::span<const SettingSpec> setting_table() { return kSettings; }

const SettingSpec& spec_of(std::string_view name) {
  return *std::ranges::find(kSettings, name, &SettingSpec::name);
}

std::string reason_unused(std::string_view name) {
  const std::string_view needs = spec_of(name).needs;
  return needs.empty() ? "" : fmt::format(", since it needs {}", needs);
}

void refuse_unused(const Settings& settings) {
  for (const GivenSetting* setting : settings.unused())
    refuse("{}: has no effect here{}; leave it out", setting->label, reason_unused(setting->name));
}

}  // namespace attncost
