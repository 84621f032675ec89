#include "attncost/decide/launch.hpp"

#include <cctype>
#include <filesystem>

#include <fmt/format.h>

#include "attncost/core/llamacpp/cells.hpp"
#include "attncost/core/vllm/memory.hpp"
#include "attncost/core/wording.hpp"

namespace attncost {
namespace {

class CommandLine {
 public:
  explicit CommandLine(std::string start) : text_(std::move(start)) {}

  template <class Value>
  void add(bool is_needed, std::string_view flag, const Value& value) {
    if (is_needed) text_ += fmt::format(" {} {}", flag, value);
  }
  void add(bool is_needed, std::string_view flag) {
    if (is_needed) text_ += fmt::format(" {}", flag);
  }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

std::string stand_in(std::string name, Notes& notes) {
  notes.assume(name + " is a checkpoint with the shape, context and weight format given here.");
  return name;
}

// With recurrent layers, it stops at start-up unless it has a block for each sequence.
Count sequences_that_start(const Scenario& scenario, Count usual, const std::optional<Pool>& pool) {
  constexpr double kMargin = 0.9;
  if (scenario.serving.max_sequences || !pool || !scenario.model->has_recurrent_layers())
    return usual;
  return std::clamp(static_cast<Count>(static_cast<double>(pool->blocks) * kMargin), scenario.batch,
                    usual);
}

std::string vllm_command(const Scenario& scenario, const VllmRuntime& runtime,
                         const MemoryUse& memory, Notes& notes) {
  const vllm::ServerSettings settings = vllm::server_settings(scenario, runtime);
  const Parallelism& split = scenario.parallelism;
  const ModelAddress& address = *scenario.address;
  // vLLM quantizes at start-up to fp8 only. Any other format needs a checkpoint that has it.
  const bool is_same_checkpoint = !address.location.empty() && address.gguf.empty() &&
                                  (address.weight_format.empty() || address.weight_format == "fp8");
  CommandLine line("vllm serve " +
                   (is_same_checkpoint ? shell_word(address.location) : stand_in("MODEL", notes)));
  line.add(is_same_checkpoint && !address.revision.empty(), "--revision",
           shell_word(address.revision));
  line.add(address.weight_format == "fp8", "--quantization", "fp8");
  const DType dtype = scenario.precision.model;
  const char* dtype_name = dtype == kFp16 ? "float16" : "bfloat16";
  line.add(dtype == kFp32 || dtype != scenario.model->dtype, "--dtype",
           dtype == kFp32 ? "float32" : dtype_name);
  line.add(true, "--max-model-len", scenario.length().value());
  line.add(true, "--gpu-memory-utilization", settings.utilization);
  line.add(true, "--max-num-batched-tokens", settings.step.value());
  const Count sequences = sequences_that_start(scenario, settings.max_sequences, memory.pool);
  line.add(true, "--max-num-seqs", sequences);
  if (sequences < settings.max_sequences) {
    notes.assume(
        fmt::format("The pool is sized for vLLM's usual {} sequences. It has blocks for fewer, so "
                    "the command asks for {}, and the pool will be a little larger.",
                    grouped(settings.max_sequences), grouped(sequences)));
  }
  line.add(scenario.precision.cache == kFp8, "--kv-cache-dtype", "fp8");
  line.add(scenario.cache.block_size != scenario.engine->block_size, "--block-size",
           scenario.cache.block_size);
  line.add(split.tensor > 1, "--tensor-parallel-size", split.tensor);
  line.add(split.pipeline > 1, "--pipeline-parallel-size", split.pipeline);
  line.add(split.context > 1, "--decode-context-parallel-size", split.context);
  line.add(split.data > 1, "--data-parallel-size", split.data);
  line.add(split.experts, "--enable-expert-parallel");
  line.add(split.tensor * split.pipeline > kGpusInANode, "--distributed-executor-backend", "ray");
  line.add(split.data > 1 && scenario.gpus() > kGpusInANode, "--data-parallel-backend", "ray");
  return line.text();
}

// Its -hf takes no revision, and would also load a vision projector, which was not counted.
std::string llamacpp_model(const ModelAddress& address, Notes& notes) {
  if (address.location.empty() || address.gguf.empty() || !address.weight_format.empty() ||
      !address.revision.empty())
    return "-m " + stand_in("MODEL.gguf", notes);
  if (address.is_on_hub)
    return fmt::format("-hf {} -hff {} --no-mmproj", shell_word(address.location),
                       shell_word(address.gguf));
  const std::filesystem::path location = address.location;
  return "-m " +
         shell_word(location.filename() == address.gguf ? location : location / address.gguf);
}

std::string llamacpp_command(const Scenario& scenario, const LlamaCppRuntime& runtime,
                             Notes& notes) {
  CommandLine line("llama-server " + llamacpp_model(*scenario.address, notes));
  line.add(true, "-c", (scenario.length() * scenario.batch).value());
  line.add(true, "-np", scenario.batch);
  line.add(scenario.serving.shared_cache, "-kvu");
  line.add(true, "-ngl",
           scenario.device == Device::cpu
               ? 0
               : scenario.serving.gpu_layers.value_or(scenario.model->layers() + 1));
  line.add(true, "-fa", scenario.attention == AttentionKind::flash ? "on" : "off");
  line.add(scenario.prefill_chunk.has_value(), "-ub",
           llamacpp::micro_batch_of(scenario, runtime).value());
  const DType cache = scenario.precision.cache;
  for (const char* flag : {"-ctk", "-ctv"})
    line.add(cache != kFp16, flag, cache == kFp32 ? "f32" : cache.name);
  return line.text();
}

}  // namespace

std::optional<std::string> launch_command(const Scenario& scenario, const MemoryUse& memory,
                                          Notes& notes) {
  if (scenario.is_hypothetical()) return std::nullopt;
  if (const auto* runtime = std::get_if<VllmRuntime>(&scenario.engine->runtime))
    return vllm_command(scenario, *runtime, memory, notes);
  if (const auto* runtime = std::get_if<LlamaCppRuntime>(&scenario.engine->runtime))
    return llamacpp_command(scenario, *runtime, notes);
  return std::nullopt;
}

}  // namespace attncost
