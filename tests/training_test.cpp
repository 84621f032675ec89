#include "support/support.hpp"

namespace attncost::test {
namespace {

constexpr std::int64_t kLlamaParameters = 8'030'261'248;

Value trained(const std::string& flags) {
  return Sandbox().json("estimate --model llama3.1-8b --train " + flags);
}

std::int64_t trained_bytes(const std::string& flags, const std::string& kind) {
  return trained(flags)["memory"][kind + "_bytes"];
}

bool has_term(const Value& memory, const std::string& part) {
  return std::ranges::any_of(memory["at_peak"], [&](const Value& term) {
    return term["name"].get<std::string>().find(part) != std::string::npos;
  });
}

}  // namespace

TEST_CASE(
    "with many tokens the peak is the start of backward, with 12 bytes a logit and no gradients") {
  const Value memory = trained("--tokens 8192")["memory"];
  CHECK(memory["peak_phase"] == "the start of backward");
  CHECK(memory["logits_bytes"] == 12LL * 8192 * 128256);
  CHECK(memory["gradients_bytes"] == 2 * kLlamaParameters);
  CHECK_FALSE(has_term(memory, "gradient of MLP up weights"));
  CHECK(trained("--tokens 16")["memory"]["peak_phase"] == "the end of backward");
}

TEST_CASE("each optimizer holds its own state") {
  const auto state = [](const std::string& name) {
    return trained_bytes("--tokens 16 --optimizer " + name, "optimizer");
  };
  CHECK(state("adamw") == 4 * kLlamaParameters);
  CHECK(state("adamw-master") == 12 * kLlamaParameters);
  constexpr std::int64_t kEmbedding = 128256LL * 4096;
  CHECK(state("adam-8bit") ==
        8 * kEmbedding + (kLlamaParameters - kEmbedding) * (2 * 256 + 8) / 256);
  CHECK(state("sgd") == 0);
}

TEST_CASE("each ZeRO stage divides one more thing") {
  const auto bytes = [](int stage, const char* kind) {
    return trained_bytes(fmt::format("--tokens 16 --dp 8 --zero {}", stage), kind);
  };
  CHECK(bytes(0, "gradients") == 4 * kLlamaParameters);  // DDP's buckets are a second copy
  CHECK(bytes(0, "optimizer") == 4 * kLlamaParameters);
  CHECK(bytes(1, "optimizer") == 12 * kLlamaParameters / 8);  // DeepSpeed's, in fp32
  CHECK(trained_bytes("--tokens 16 --dp 2 --cp 4 --fsdp", "optimizer") == 4 * kLlamaParameters / 8);
  CHECK(bytes(2, "gradients") < bytes(1, "gradients") / 2);
  CHECK(bytes(2, "weights") == 2 * kLlamaParameters);
  CHECK(bytes(3, "weights") == 2 * kLlamaParameters / 8);
  const Value fsdp = trained("--tokens 16 --gpu 8xh100 --fsdp")["memory"];
  CHECK(has_term(fsdp, "gathered layer"));
  CHECK(fsdp["confidence"]["tensor_peak_bytes"] == "assumed");
}

TEST_CASE("tensor, pipeline and context parallelism divide what they should") {
  const std::string base = "--tokens 8192 --fused-loss ";
  const double whole = trained_bytes(base, "activations");
  CHECK(relative_error(trained_bytes(base + "--cp 4", "activations"), whole / 4) < 0.02);
  // The first stage has a quarter of the layers, and four micro-batches in flight.
  CHECK(relative_error(trained_bytes(base + "--pp 4", "activations"), whole) < 0.05);
  CHECK(relative_error(trained_bytes(base + "--tp 4", "weights"), 2.0 * kLlamaParameters / 4) <
        0.001);
}

TEST_CASE("fused and chunked losses hold the logits of one chunk") {
  CHECK(trained_bytes("--tokens 16384 --fused-loss", "logits") == 2LL * 512 * 128256);
  CHECK(trained_bytes("--tokens 16384 --loss-chunks 8", "logits") == 12LL * 2048 * 128256);
}

TEST_CASE("CUDA's differences from the CPU are named terms") {
  const std::string eager = "--tokens 16384 --attention standard --checkpointing";
  CHECK(has_term(trained(eager)["memory"], "softmax backward's product (CUDA)"));
  CHECK_FALSE(has_term(trained(eager + " --device cpu")["memory"], "CUDA"));
  CHECK(has_term(trained("--tokens 4096 --dtype fp32")["memory"], "no fused kernel"));
  const Sandbox sandbox;
  CHECK(has_term(sandbox.json("estimate --model gpt2 --tokens 1024 --train --dtype amp")["memory"],
                 "CUDA autocast"));
  sandbox.write("config.json", R"({"model_type": "mixtral"})");
  CHECK(
      has_term(sandbox.json("estimate --model . --tokens 8 --output-tokens 8 --batch 8")["memory"],
               "copied for decoding"));
}

TEST_CASE("each listed remedy, when it is applied, fits with the total that was promised") {
  const std::string run =
      GENERATE("--train --tokens 16384",
               "--train --tokens 4096 --batch 8 --lora-rank 8 --attention standard",
               "--tokens 100k", "--tokens 8k --batch 32");
  const Sandbox sandbox;
  const Value remedies =
      sandbox.json("estimate --model llama3.1-8b --gpu rtx4090 " + run)["fit"]["remedies"];
  REQUIRE_FALSE(remedies.empty());
  for (const Value& remedy : remedies) {
    // A remedy's flag replaces the user's flag of that name.
    const std::string flags = remedy["flags"];
    std::string kept = run + " --gpu rtx4090 ";
    for (const std::string flag : {"--gpu ", "--batch ", "--attention "}) {
      const std::size_t at = kept.find(flag);
      if (at != std::string::npos && flags.find(flag) != std::string::npos)
        kept.erase(at, kept.find(' ', at + flag.size()) - at);
    }
    const Value out = sandbox.json(fmt::format("estimate --model llama3.1-8b {} {}", kept, flags));
    INFO(flags);
    CHECK(out["fit"]["fits"] == true);
    CHECK(out["memory"]["total_bytes"] == remedy["total_bytes"]);
  }
}

TEST_CASE("a remedy can be followed beside the settings that were given") {
  const Sandbox sandbox;
  for (const std::string run :
       {R"("model": "llama3.1-70b", "gpu": "8xh100", "pp": 2, "zero": 1)",
        R"("model": "llama3.1-8b", "gpu": "l4", "zero": 0, "tp": 1, "weight-dtype": "bf16")",
        R"("model": "gemma4-31b", "gpu": "2xrtx4090", "tp": 2, "batch": 32)"}) {
    sandbox.write("run.json",
                  R"({"scenarios": {"a": {"train": true, "tokens": 4000, )" + run + "}}}");
    const Value remedies = sandbox.json("estimate run.json")["fit"]["remedies"];
    REQUIRE_FALSE(remedies.empty());
    for (const Value& remedy : remedies)
      CHECK(sandbox.json("estimate run.json " +
                         remedy["flags"].get<std::string>())["memory"]["total_bytes"] ==
            remedy["total_bytes"]);
  }
}

TEST_CASE("QLoRA leaves experts as they are") {
  const Value out = Sandbox().json(
      "estimate --model qwen3-30b-a3b --train --qlora --checkpointing --tokens 4k --gpu rtx5090");
  CHECK(out["memory"]["weights_bytes"] > 2LL * 48 * 128 * 3 * 2048 * 768);
  CHECK(out["fit"]["fits"] == false);
}

TEST_CASE("FSDP in mixed precision has fp32 shards, and computes in 16 bits") {
  const auto bytes = [](const char* dtype, const char* kind) {
    return trained_bytes(fmt::format("--tokens 4096 --dp 4 --fsdp --dtype {}", dtype), kind);
  };
  CHECK(bytes("amp", "weights") == kLlamaParameters);
  CHECK(bytes("amp", "optimizer") == 2 * kLlamaParameters);
  CHECK(bytes("amp", "activations") == bytes("bf16", "activations"));
}

TEST_CASE("training that makes no sense is refused, with the reason") {
  const Sandbox sandbox;
  const std::string base = "estimate --model llama3.1-8b --tokens 16 --train ";
  sandbox.refuses(base + "--engine ideal", {"only runs inference"});
  sandbox.refuses(base + "--zero 3", {"--dp"});
  sandbox.refuses(base + "--dp 8 --zero 3 --fsdp", {"only one"});
  sandbox.refuses(base + "--qlora --weight-dtype bf16", {"--qlora", "--lora-rank"});
  sandbox.refuses(base + "--pp 4 --accumulation-steps 2", {"--accumulation-steps", "from 4"});
  sandbox.refuses(base + "--pp 2 --dp 2 --zero 2", {"--zero 1"});
  sandbox.refuses(base + "--weight-dtype int4", {"--lora-rank"});
  sandbox.refuses(base + "--lora-rank 8 --lora-targets c_attn", {"q_proj"});
  sandbox.refuses(base + "--cp 2 --attention standard", {"--attention flash"});
  sandbox.refuses(base + "--fused-loss --loss-chunks 4", {"only one"});
}

}  // namespace attncost::test
