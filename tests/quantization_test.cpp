#include "support/checkpoints.hpp"

namespace attncost::test {
namespace {

// Of the tiny Llama: its linear layers' values, rows and columns, and the bytes of all else.
constexpr std::int64_t kLinearValues = 2 * (2 * 64 * 64 + 2 * 32 * 64 + 3 * 128 * 64);
constexpr std::int64_t kLinearRows = 2 * (64 + 32 + 32 + 64 + 128 + 128 + 64);
constexpr std::int64_t kLinearColumns = 2 * (6 * 64 + 128);
constexpr std::int64_t kOtherBytes = 2 * (kTinyValues - kLinearValues);

Value quantized_memory(const std::string& quantization, const std::string& flags = "") {
  const Sandbox sandbox;
  Value config = kTinyConfig;
  config["quantization_config"] = Value::parse(quantization);
  sandbox.write("config.json", config.dump());
  return sandbox.json("estimate --model . --tokens 10 --engine ideal " + flags)["memory"];
}

std::int64_t linear_bytes(const std::string& quantization, const std::string& flags = "") {
  return quantized_memory(quantization, flags)["weights_bytes"].get<std::int64_t>() - kOtherBytes;
}

}  // namespace

TEST_CASE("quantized sizes match checkpoints that the formats' own libraries wrote") {
  const Sandbox sandbox;
  for (const Value& row : measured("quantized.jsonl")) {
    sandbox.write("config.json", row["config"].dump());
    INFO(row["name"]);
    CHECK(relative_error(sandbox.json("estimate --model . --tokens 1")["memory"]["weights_bytes"],
                         row["weights_bytes"]) < 0.001);
  }
}

TEST_CASE("GGUF mixes match llama-quantize") {
  const Sandbox sandbox;
  for (const Value& row : measured("gguf-mixes.jsonl")) {
    sandbox.write("config.json", row["config"].dump());
    for (const auto& mix : row["mib"].items()) {
      const double bytes =
          sandbox.json("estimate --model . --tokens 1 --engine ideal --weight-dtype " +
                       mix.key())["memory"]["weights_bytes"];
      INFO(row["config"] << mix.key());
      CHECK(std::abs(bytes / (1 << 20) - mix.value().get<double>()) < 0.011);
    }
  }
}

TEST_CASE("AWQ, GPTQ and FP8 count their scales, zero points and indices") {
  CHECK(linear_bytes(R"({"quant_method": "awq", "bits": 4, "group_size": 32})") ==
        kLinearValues / 2 + kLinearValues / 32 * 5 / 2);
  CHECK(linear_bytes(R"({"quant_method": "gptq", "bits": 8, "group_size": -1})") ==
        kLinearValues + 3 * kLinearRows + 4 * kLinearColumns);
  CHECK(linear_bytes(R"({"quant_method": "fp8", "weight_block_size": [128, 128]})") ==
        kLinearValues + 14 * 4);
  CHECK(linear_bytes(R"({"quant_method": "fp8"})", "--weight-dtype bf16") == 2 * kLinearValues);
}

TEST_CASE("skip lists take names, globs and patterns") {
  const auto kept = [](const std::string& list) {
    const std::int64_t all = linear_bytes(R"({"quant_method": "fp8"})");
    return linear_bytes(R"({"quant_method": "fp8", "ignored_layers": )" + list + "}") - all;
  };
  constexpr std::int64_t kMlpMatrix = 128 * 64 - 4;
  CHECK(kept(R"(["down_proj"])") == 2 * kMlpMatrix);
  CHECK(kept(R"(["gate", "proj"])") == 0);
  CHECK(kept(R"(["model.language_model.layers.1.mlp*"])") == 3 * kMlpMatrix);
  CHECK(kept(R"(["model.layers.*.mlp"])") == 6 * kMlpMatrix);
  CHECK(kept(R"(["re:model\\.layers\\.0\\..*(up|gate)_proj$"])") == 2 * kMlpMatrix);
  CHECK(kept(R"(["re:(.*)*x"])") == 0);
  for (const char* list : {R"(["backbone.layers.0.mlp"])", R"(["model.layers.1.mlp."])",
                           R"(["re:backbone\\.layers\\.0\\.mlp"])", R"(["re:x|.*0\\.mlp"])",
                           R"(["re:.*0x?\\.m{1,2}l+p(y)*[.z]"])", R"(["re:.*\\x30\\Wmlp"])",
                           R"(["re:(?!.*attn).*[0]\\.(mlp|ffn)."])"}) {
    INFO(list);
    CHECK(kept(list) == 3 * kMlpMatrix);
  }
  CHECK(kept(R"([".mlp."])") == 6 * kMlpMatrix);
}

TEST_CASE("AWQ skips, and GPTQ lists, modules by any substring") {
  constexpr std::int64_t kMlpValues = 2 * 3 * 128 * 64;
  constexpr std::int64_t kPlainAttention = 2 * (kLinearValues - kMlpValues);
  constexpr std::int64_t kPackedMlp = kMlpValues / 2 + kMlpValues / 32 * 5 / 2;
  const std::string format = R"({"bits": 4, "group_size": 32, "quant_method": )";
  CHECK(linear_bytes(format + R"("awq", "modules_to_not_convert": ["attn"]})") ==
        kPlainAttention + kPackedMlp);
  CHECK(linear_bytes(
            format +
            R"("gptq", "modules_in_block_to_quantize": [["mlp.up_proj", "gate"], ["down"]]})") ==
        kPlainAttention + kPackedMlp + 4 * 2 * (64 + 64 + 128));

  const Sandbox sandbox;
  const auto mixtral = [&](const std::string& rest) {
    sandbox.write("m.json",
                  R"({"model_type": "mixtral", "quantization_config": )" + format + rest + "}}");
    return sandbox.json("estimate --model m.json --tokens 1")["memory"]["weights_bytes"];
  };
  CHECK(mixtral(R"("awq", "modules_to_not_convert": ["gate"])") == mixtral(R"("awq")"));
  CHECK(
      mixtral(
          R"("gptq", "modules_in_block_to_quantize": [["self_attn"], ["block_sparse_moe.experts.7.w1"]])") ==
      mixtral(R"("gptq")"));
}

TEST_CASE("the cache's dtype does not follow the weights") {
  CHECK(quantized_memory(
            R"({"quant_algo": "NVFP4", "kv_cache_quant_algo": "FP8"})")["kv_cache_bytes"] ==
        10 * 2 * 2 * 32 * 2);
}

TEST_CASE("hf_quant_config.json is read, and an unknown method is refused") {
  const Sandbox sandbox;
  sandbox.write("m/config.json", kTinyConfig.dump());
  sandbox.write("m/hf_quant_config.json",
                R"({"quantization": {"quant_algo": "FP8", "exclude_modules": ["lm_head"]}})");
  CHECK(sandbox.json("estimate --model m --tokens 1")["memory"]["weights_bytes"] ==
        kOtherBytes + kLinearValues + 14 * 4);
  sandbox.write("odd.json",
                R"({"model_type": "llama", "quantization_config": {"quant_method": "quip"}})");
  sandbox.refuses("estimate --model odd.json --tokens 1", {"quip", "--weight-dtype"});
  sandbox.write("mlx.json",
                R"({"model_type": "llama", "quantization": {"bits": 4, "group_size": 64}})");
  sandbox.refuses("estimate --model mlx.json --tokens 1", {"mlx.json", "MLX", "--weight-dtype"});
}

}  // namespace attncost::test
