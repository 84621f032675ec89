#include "attncost/core/llamacpp/arena.hpp"
#include "support/checkpoints.hpp"

namespace attncost::test {
namespace {

Value llamacpp(const std::string& flags) {
  return Sandbox().json("estimate --engine llama.cpp " + flags);
}

}  // namespace

TEST_CASE("buffers match llama.cpp's own log") {
  constexpr double kLogRounding = 10486;  // of two caches, each to 0.01 MiB
  const Sandbox sandbox;
  std::vector<double> errors;
  for (const Value& model : measured("llamacpp.jsonl")) {
    write_gguf(sandbox, "m.gguf", model["metadata"], model["tensors"]);
    for (const Value& run : model["runs"]) {
      const Value memory = sandbox.json("estimate --model m.gguf --device cpu " +
                                        run["flags"].get<std::string>())["memory"];
      const auto bytes = [&](const std::string& kind) {
        return memory[kind + "_bytes"].get<double>();
      };
      INFO(model["metadata"]["general.architecture"] << run);
      CHECK(std::abs(bytes("kv_cache") - run["cache"].get<double>()) <= kLogRounding);
      CHECK(std::abs(bytes("recurrent_state") - run["state"].get<double>()) <= kLogRounding);
      errors.push_back(relative_error(
          bytes("tensor_peak") - bytes("weights") - bytes("kv_cache") - bytes("recurrent_state"),
          run["buffers"]));
      CHECK(errors.back() < 0.02);
    }
  }
  CHECK(median(errors) < 0.001);
}

TEST_CASE("a tensor takes the smallest gap that holds it") {
  llamacpp::Arena arena(true);
  const auto large = arena.take("a", 320);
  arena.take("b", 32);
  const auto small = arena.take("c", 64);
  arena.take("d", 32);
  arena.release(large);
  arena.release(small);
  CHECK(arena.take("e", 50).offset == small.offset);
  arena.take("f", 640);
  const std::vector<Term> terms = arena.terms(Confidence::exact);
  CHECK(total_of(terms) == Bytes(448 + 640));
  CHECK(terms.back().bytes() == Bytes(320));
}

TEST_CASE("slots that share a cache share its window cells") {
  const Sandbox sandbox;
  sandbox.write("config.json",
                R"({"model_type": "gemma3_text", "num_hidden_layers": 62, "num_attention_heads": 32,
                                   "num_key_value_heads": 16, "head_dim": 128, "sliding_window": 1024})");
  const auto mebibytes = [&](const std::string& flags) {
    return sandbox
               .json("estimate --model . --engine llama.cpp " + flags)["memory"]["kv_cache_bytes"]
               .get<std::int64_t>() >>
           20;
  };
  // As llama-server logs them for Gemma 3 27B at -c 32768.
  CHECK(mebibytes("--tokens 32768") == 3184);
  CHECK(mebibytes("--tokens 8192 --batch 4 --kv-unified") == 4432);
  CHECK(mebibytes("--tokens 8192 --batch 4") == 5056);
}

TEST_CASE("on a GPU the embedding stays on the host, and on Apple's it does not") {
  const std::string run = "--model llama3.1-8b --weight-dtype q4_k_m --tokens 512 --gpu ";
  const Value card = llamacpp(run + "rtx4090");
  // A published log of Llama 3 8B in Q4_K_M: 4403.49 MiB on the GPU, and 281.81 on the host.
  CHECK(relative_error(card["memory"]["weights_bytes"], 4403.49 * (1 << 20)) < 1e-5);
  CHECK(relative_error(card["memory"]["host_bytes"], (281.81 + 0.49) * (1 << 20)) < 1e-4);
  CHECK(relative_error(llamacpp(run + "m3-max-64gb")["memory"]["weights_bytes"],
                       4685.30 * (1 << 20)) < 1e-5);
  CHECK(card["serving"]["command"] == "llama-server -m MODEL.gguf -c 512 -np 1 -ngl 33 -fa on");
}

TEST_CASE("several GPUs share what is offloaded, with the head as one layer") {
  const auto cached_layers = [](const std::string& flags) {
    constexpr std::int64_t kLayerBytes = 8192LL * 2 * 8 * 128 * 2;
    return llamacpp("--model llama3.1-70b --tokens 8192 " + flags)["memory"]["kv_cache_bytes"]
               .get<std::int64_t>() /
           kLayerBytes;
  };
  CHECK(cached_layers("--gpu 4xh100") == 21);
  CHECK(cached_layers("--gpu 2xh100 --gpu-layers 20") == 9);
  CHECK(cached_layers("--gpu 2xh100 --gpu-layers 0") == 0);
}

TEST_CASE("the command has the micro-batch that llama.cpp would use") {
  const Value out = llamacpp("--model llama3.1-8b --tokens 32K --prefill-chunk 8192");
  CHECK(out["serving"]["command"].get<std::string>().ends_with("-ub 2048"));
  CHECK(out["warnings"].size() == 1);
}

TEST_CASE("as many layers as fit go to the GPU, and one more does not") {
  const std::string run = "--model llama3.1-70b --weight-dtype q4_k_m --tokens 8192 --gpu rtx4090";
  const int layers = llamacpp(run)["fit"]["max_gpu_layers"];
  const Value part = llamacpp(fmt::format("{} --gpu-layers {}", run, layers));
  CHECK(part["fit"]["fits"] == true);
  CHECK(part["memory"]["host_bytes"] > 15LL << 30);
  CHECK(llamacpp(fmt::format("{} --gpu-layers {}", run, layers + 1))["fit"]["fits"] == false);
}

}  // namespace attncost::test
