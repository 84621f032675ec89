#include "support/checkpoints.hpp"

namespace attncost::test {
namespace {

std::int64_t weights_in(const Sandbox& sandbox, const std::string& model) {
  return sandbox.json("estimate --tokens 1 --engine ideal --model " +
                      model)["memory"]["weights_bytes"];
}

Value gemma_metadata() {
  return {{"general.architecture", "gemma2"},
          {"gemma2.block_count", 4},
          {"gemma2.embedding_length", 256},
          {"gemma2.attention.head_count", 4},
          {"gemma2.attention.head_count_kv", {2, 2, 2, 2}},
          {"gemma2.attention.sliding_window", 8}};
}

const Value kGemmaTable = Value::parse(R"([["token_embd.weight", [256, 100], 12]])");
const Value kGemmaLayers =
    Value::parse(R"([["blk.{}.attn_output.weight", [256, 256], 8, [0, 1, 2, 3]],
                                            ["blk.{}.ffn_down.weight", [512, 256], 1, [0, 1, 2, 3]]])");
constexpr std::int64_t kGemmaBytes = 100 * 144 + 4 * (256 * 256 / 32 * 34 + 512 * 256 * 2);

Value gemma_tensors() {
  Value all = kGemmaLayers;
  all.push_back(kGemmaTable[0]);
  return all;
}

}  // namespace

TEST_CASE("safetensors headers decide the weights, less what no engine loads") {
  const Sandbox sandbox;
  sandbox.write("m/config.json", kTinyConfig.dump());
  std::vector<TensorSpec> first = tiny_tensors();
  first.push_back({"model.layers.0.mlp.router_bias", {8}, "F32"});
  const std::vector<TensorSpec> second{
      {"model.layers.2.mlp.up_proj.weight", {128, 64}},
      {"mtp.fc.weight", {64, 64}},
      {"model.layers.0.self_attn.rotary_emb.inv_freq", {8}, "F32"}};
  write_safetensors(sandbox, "m/a.safetensors", first);
  write_safetensors(sandbox, "m/b.safetensors", second);
  write_safetensors(sandbox, "m/consolidated.safetensors", tiny_tensors());
  sandbox.write(
      "m/model.safetensors.index.json",
      R"({"weight_map": {"x": "a.safetensors", "y": "a.safetensors", "z": "b.safetensors"}})");
  for (const char* model : {"m", "m/", "m/config.json", "m/a.safetensors"})
    CHECK(weights_in(sandbox, model) == 2 * kTinyValues + 32);
  CHECK(weights_in(sandbox, "m --dtype fp32") == 4 * kTinyValues + 32);

  std::filesystem::remove(sandbox.path() / "m/b.safetensors");
  CHECK(weights_in(sandbox, "m") == 2 * kTinyValues);
  CHECK(sandbox.run("estimate --model m --tokens 1").out.find("b.safetensors is missing") !=
        std::string::npos);
}

TEST_CASE("a part of a checkpoint is never sized as the whole") {
  const Sandbox sandbox;
  sandbox.write("config.json", kTinyConfig.dump());
  const auto sized_from_config = [&](const std::string& reason) {
    const Value out = sandbox.json("estimate --tokens 1 --model .");
    CHECK(out["memory"]["weights_bytes"] == 2 * kTinyValues);
    CHECK(out["warnings"].dump().find(reason) != std::string::npos);
  };
  write_safetensors(sandbox, "model-00001-of-00002.safetensors", tiny_tensors());
  sized_from_config("model-00002-of-00002.safetensors is missing");
  write_safetensors(sandbox, "model-00002-of-00002.safetensors", {{"model.extra", {1}, "U8"}});
  CHECK(weights_in(sandbox, ".") == 2 * kTinyValues + 1);
  write_safetensors(sandbox, "model-00001-of-00001.safetensors", tiny_tensors());
  sized_from_config("two checkpoints");
  CHECK(weights_in(sandbox, "model-00002-of-00002.safetensors") == 2 * kTinyValues + 1);

  for (const auto& [first, second] :
       {std::pair{"model-00000-of-00002.safetensors", "model-00001-of-00002.safetensors"},
        {"model-00001-of-000002.safetensors", "model-00002-of-000002.safetensors"}}) {
    const Sandbox other;
    other.write("config.json", kTinyConfig.dump());
    write_safetensors(other, first, tiny_tensors());
    write_safetensors(other, second, {{"model.extra", {1}, "U8"}});
    CHECK(weights_in(other, second) == 2 * kTinyValues + 1);
    std::filesystem::remove(other.path() / second);
    CHECK(other.json("estimate --model . --tokens 8")["warnings"].dump().find(
              std::string(second) + " is missing") != std::string::npos);
  }

  for (const char* left_out : {"layers.1.", "mlp"}) {
    std::vector<TensorSpec> tensors = tiny_tensors();
    std::erase_if(tensors, [&](const TensorSpec& one) {
      return one.name.find(left_out) != std::string::npos;
    });
    write_safetensors(sandbox, "model.safetensors", tensors);
    sized_from_config("only part");
  }
}

TEST_CASE("the safetensors file that is named is the one that is read") {
  const Sandbox sandbox;
  sandbox.write("config.json", kTinyConfig.dump());
  std::vector<TensorSpec> tensors = tiny_tensors();
  write_safetensors(sandbox, "model.safetensors", tensors);
  for (TensorSpec& tensor : tensors) tensor.dtype = "U8";
  write_safetensors(sandbox, "small.safetensors", tensors);
  CHECK(weights_in(sandbox, "small.safetensors") == kTinyValues);
}

TEST_CASE("a GGUF file beside a PyTorch checkpoint is read only if it is named") {
  const Sandbox sandbox;
  sandbox.write("config.json", kTinyConfig.dump());
  write_gguf(sandbox, "m.gguf", gemma_metadata(), gemma_tensors());
  CHECK(weights_in(sandbox, ".") == kGemmaBytes);
  sandbox.write("pytorch_model.bin", "");
  CHECK(weights_in(sandbox, ".") == 2 * kTinyValues);
  CHECK(weights_in(sandbox, "m.gguf") == kGemmaBytes);
}

TEST_CASE("a tied head that is stored twice counts once") {
  const Sandbox sandbox;
  Value config = kTinyConfig;
  config["tie_word_embeddings"] = true;
  sandbox.write("config.json", config.dump());
  write_safetensors(sandbox, "model.safetensors", tiny_tensors());
  CHECK(weights_in(sandbox, ".") == 2 * (kTinyValues - 100 * 64));
}

TEST_CASE("a damaged safetensors header is refused") {
  const Sandbox sandbox;
  sandbox.write("config.json", kTinyConfig.dump());
  const auto refuses = [&](const std::string& header, const std::string& part,
                           std::uint64_t claimed = 0) {
    claimed = claimed == 0 ? header.size() : claimed;
    sandbox.write("model.safetensors", std::string(reinterpret_cast<const char*>(&claimed), 8) +
                                           header + std::string(8, '\0'));
    sandbox.refuses("estimate --model . --tokens 1", {"model.safetensors", part});
  };
  refuses("{}", "claims a header", UINT64_MAX);
  refuses("{}", "claims a header", 1000);
  refuses(R"({"a": )", "not valid JSON");
  refuses(R"({"a": {"dtype": "BF16", "shape": [1e12, 1e12], "data_offsets": [0, 8]}})", "absurd");
  refuses(R"({"a": {"dtype": "BF16", "shape": [5], "data_offsets": [0, 8]}})", "disagree");
  refuses(R"({"a": {"dtype": "BF16", "shape": [5], "data_offsets": [0, 10]}})", "cut short");
  refuses(R"({"a": {"dtype": "X9", "shape": [4], "data_offsets": [0, 8]}})", "X9");
}

TEST_CASE("a GGUF file gives its type, its windows and its weights, past a large tokenizer") {
  const Sandbox sandbox;
  Value metadata = gemma_metadata();
  metadata["tokenizer.ggml.tokens"] = std::vector<std::string>(50'000, "token");
  metadata["tokenizer.ggml.token_type"] = std::vector<int>(50'000, 1);
  write_gguf(sandbox, "m/model.gguf", metadata, gemma_tensors());
  write_gguf(sandbox, "m/mmproj.gguf", {{"general.architecture", "clip"}}, kGemmaTable);
  const Value out = sandbox.json("estimate --model m --engine ideal --tokens 100");
  CHECK(out["model"]["type"] == "gemma2");
  CHECK(out["memory"]["weights_bytes"] == kGemmaBytes);
  CHECK(out["memory"]["kv_cache_bytes"] == (2 * 8 + 2 * 100) * 2 * 2 * 64 * 2);
}

TEST_CASE("a split GGUF file is read from any of its parts") {
  const Sandbox sandbox;
  write_gguf(sandbox, "m-00001-of-00002.gguf", gemma_metadata(), kGemmaTable);
  write_gguf(sandbox, "m-00002-of-00002.gguf", {{"split.no", 1}}, kGemmaLayers);
  for (const char* model : {"m-00001-of-00002.gguf", "m-00002-of-00002.gguf", "."})
    CHECK(weights_in(sandbox, model) == kGemmaBytes);
  std::filesystem::remove(sandbox.path() / "m-00002-of-00002.gguf");
  sandbox.refuses("estimate --model m-00001-of-00002.gguf --tokens 1",
                  {"m-00002-of-00002.gguf", "missing"});
}

TEST_CASE("an unknown GGUF architecture is refused, unless it is like a known one") {
  const Sandbox sandbox;
  write_gguf(sandbox, "m.gguf",
             {{"general.architecture", "quokka"},
              {"quokka.block_count", 4},
              {"quokka.embedding_length", 256},
              {"quokka.attention.head_count", 4}},
             gemma_tensors());
  sandbox.refuses("estimate --model m.gguf --tokens 1", {"quokka", "--like"});
  CHECK(sandbox.json("estimate --model m.gguf --tokens 1 --like llama")["memory"]["confidence"]
                                                                       ["kv_cache_bytes"] ==
        "assumed");
}

TEST_CASE(
    "a GGUF header that is cut or overwritten anywhere is refused or read, and never crashes") {
  const Sandbox sandbox;
  write_gguf(sandbox, "whole.gguf", gemma_metadata(), gemma_tensors());
  const std::string whole = contents_of(sandbox.path() / "whole.gguf");
  for (std::size_t at = 0; at < 800; at += 11) {
    sandbox.write("m.gguf", whole.substr(0, at));
    sandbox.refuses("estimate --model m.gguf --tokens 1", {"m.gguf"});
    sandbox.write("m.gguf", std::string(whole).replace(at, 4, "\xff\xff\xff\x7f"));
    const int status = sandbox.run("estimate --model m.gguf --tokens 1").status;
    CHECK((status == 0 || status == 2));
  }
}

}  // namespace attncost::test
