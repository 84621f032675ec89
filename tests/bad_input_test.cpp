#include "support/support.hpp"

namespace attncost::test {

TEST_CASE("a bad flag is named, with the fix") {
  const Sandbox sandbox;
  const std::string base = "estimate --model opt13b ";
  for (const char* tokens :
       {"-1", "0", "12.5", "lots", "99999999999999999999999", "1000000001", "''"}) {
    sandbox.refuses(base + "--tokens " + tokens, {"--tokens"});
  }
  sandbox.refuses(base, {"--tokens is missing"});
  sandbox.refuses("estimate --tokens 1", {"--model"});
  sandbox.refuses("estimate --model opt13c --tokens 1", {"opt13b"});
  sandbox.refuses("estimate --model opt-1.3c --tokens 1", {"--model"});
  sandbox.refuses("estimat", {"estimate"});
  sandbox.refuses(base + "--tokns 1", {"--tokens"});
  sandbox.refuses(base + "--tokens 1 --tokens 2", {"one value"});
  sandbox.refuses(base + "--tokens 1 --kv-heads 7", {"--kv-heads", "divisor of 40"});
  sandbox.refuses(base + "--tokens 1 --heads 7", {"--heads", "5120"});
  sandbox.refuses(base + "--tokens 1 --gpu h101", {"--gpu", "h100"});
  sandbox.refuses(base + "--tokens 1 --gpu 0xh100", {"--gpu"});
  sandbox.refuses(base + "--tokens 1 --dtype fp12", {"--dtype", "bf16"});
  sandbox.refuses(base + "--tokens 1 --global-tokens 4", {"--window"});
  sandbox.refuses(base + "--tokens 1 --tp 3", {"--tp", "1, 2, 4, 5, 8"});
}

TEST_CASE("a dimension that the model lacks is not changed in silence") {
  const auto warnings = [](const std::string& flags) {
    return Sandbox().json("estimate --tokens 9 --model " + flags)["warnings"].size();
  };
  CHECK(warnings("deepseek-v3 --kv-heads 1") == 1);
  CHECK(warnings("qwen3-30b-a3b --mlp-width 1000") == 1);
  CHECK(warnings("qwen3-8b --layers 2 --hidden 64 --heads 2 --kv-heads 1 --head-size 8 --mlp-width "
                 "9 --vocab 9") == 0);
}

TEST_CASE("a name that starts several is answered with those") {
  Sandbox().refuses("estimate --model gpt2 --tokens 1 --gpu a100",
                    {"a100-40gb, a100-80gb or a100-80gb-pcie"});
}

TEST_CASE("a flag that would change nothing is refused") {
  const Sandbox sandbox;
  sandbox.refuses("estimate --model gpt2 --tokens 1 --lora-rank 8", {"--lora-rank", "--train"});
  sandbox.refuses("estimate --model gpt2 --tokens 1 --block-size 8", {"--block-size", "paged"});
  sandbox.refuses("estimate --model gpt2 --tokens 1 --train --output-tokens 8",
                  {"--output-tokens"});
}

TEST_CASE("a bad config is named, with its key") {
  const Sandbox sandbox;
  const auto refuses = [&](const std::string& text, const std::string& part) {
    sandbox.write("bad.json", text);
    sandbox.refuses("estimate --model bad.json --tokens 1", {"bad.json", part});
  };
  for (const char* layers :
       {"-4", "0", "4.5", "true", "\"4\"", "5000000000", "null", "Infinity", "[4]"}) {
    refuses(fmt::format(R"({{"model_type": "llama", "num_hidden_layers": {}}})", layers),
            "num_hidden_layers");
  }
  refuses(R"({"model_type": "quokka"})", "--like");
  refuses(R"({"model_type": "base"})", "not a known model type");
  refuses(R"({"hidden_size": 8})", "model_type");
  refuses(R"({"model_type": "gpt2", "add_cross_attention": true})", "add_cross_attention");
  refuses(R"({"model_type": "qwen3", "num_hidden_layers": 1, "layer_types": ["odd"]})", "odd");
  refuses(R"({"model_type": "qwen3", "num_hidden_layers": 2, "layer_types": ["full_attention"]})",
          "layer_types");
  refuses(R"({"model_type": "llama", )", "not valid JSON");
  refuses("[]", "an object");
  refuses("version https://git-lfs.github.com/spec/v1\n", "git lfs pull");
  refuses(std::string(100'000, '['), "nested deeper");
  refuses(std::string(9 << 20, ' '), "8.00 MiB");
}

TEST_CASE("a config reads the same with a BOM, CRLF, nulls and Infinity") {
  const Sandbox sandbox;
  const auto memory = [&](const std::string& text) {
    sandbox.write("config.json", text);
    return sandbox.json("estimate --model config.json --tokens 9")["memory"];
  };
  const Value clean = memory(R"({"model_type": "llama", "hidden_size": 512})");
  CHECK(memory("\xEF\xBB\xBF{\r\n\"model_type\": \"llama\",\r\n\"hidden_size\": 512.0\r\n}\r\n") ==
        clean);
  CHECK(
      memory(
          R"({"model_type": "llama", "hidden_size": 512, "head_dim": null, "a": [-Infinity, NaN], "b": "\"NaN"})") ==
      clean);
}

TEST_CASE("an error under --json is one JSON object") {
  const Value out = Sandbox().json("estimate --model nothing --bogus", 2);
  CHECK(out["error"]["exit_status"] == 2);
}

TEST_CASE("a name cannot drive the terminal") {
  const Sandbox sandbox;
  sandbox.write("a\x1b[2J.json", R"({"model_type": "gpt2"})");
  for (const char* flags :
       {"--tokens 1", "--tokens 1 --json", "--tokens 1 --explain", "--tokens 1 --rope-scale 2"}) {
    const Outcome outcome = sandbox.run(std::string("estimate --model a*.json ") + flags);
    CHECK((outcome.out + outcome.err).find("[2J") != std::string::npos);
    CHECK((outcome.out + outcome.err).find('\x1b') == std::string::npos);
  }
}

TEST_CASE("an output file is replaced whole or not at all") {
  const Sandbox sandbox;
  sandbox.write("out.txt", "old");
  sandbox.refuses("estimate --model nothing --tokens 1 --output out.txt", {"nothing"});
  const Outcome no_room = sandbox.shell(
      "trap '' XFSZ; ulimit -f 1; attncost estimate --model gpt2 --tokens 1 --json --output "
      "out.txt");
  CHECK(no_room.status == 3);
  CHECK(contents_of(sandbox.path() / "out.txt") == "old");
  CHECK(sandbox.shell("ls -A | grep tmp").out.empty());
  CHECK(sandbox.run("estimate --model gpt2 --tokens 1 --output out.txt").status == 0);
  CHECK(contents_of(sandbox.path() / "out.txt") ==
        sandbox.run("estimate --model gpt2 --tokens 1").out);
}

}  // namespace attncost::test
