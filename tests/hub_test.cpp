#include "support/checkpoints.hpp"

namespace attncost::test {
namespace {

class HubSandbox : public Sandbox {
 public:
  HubSandbox() {
    for (const std::string name : {"tiny", "gated", "flaky", "down"})
      add_checkpoint("hub/org/" + name);
  }

  void add_checkpoint(const std::string& folder) const {
    write(folder + "/config.json", kTinyConfig.dump());
    std::vector<TensorSpec> tensors = tiny_tensors();
    tensors.push_back({"model.layers.0.only_in_the_header", {1}, "U8"});
    write_safetensors(*this, folder + "/model.safetensors", tensors);
  }

  // In `commands`, `size NAME` prints the model's weights in bytes.
  [[nodiscard]] Outcome beside_hub(const std::string& commands) const {
    write("commands",
          "size() { attncost estimate --tokens 1 --json --model \"$1\" >size.json || return; "
          "sed -n 's/.*\"weights_bytes\": \\([0-9][0-9]*\\).*/\\1/p' size.json; }\n" +
              commands);
    return shell(fmt::format("python3 '{}' hub 'sh commands'",
                             (kSourceDir / "tests/support/fake_hub.py").string()));
  }

  [[nodiscard]] int requests(const std::string& pattern) const {
    return std::stoi(shell("cat requests.log | grep -c '" + pattern + "'").out);
  }
};

const std::string kTinySize = fmt::format("{}\n", 2 * kTinyValues + 1);

}  // namespace

TEST_CASE("a Hub model is sized from its headers, and then from the cache") {
  const HubSandbox sandbox;
  const Outcome outcome =
      sandbox.beside_hub("size org/tiny@v1; size org/tiny@v1; HF_HUB_OFFLINE=1 size org/tiny@v1");
  CHECK(outcome.out == kTinySize + kTinySize + kTinySize);
  CHECK(sandbox.requests("^Hub") == 4);
  CHECK(sandbox.requests("^Cdn .* bytes=0-7 ") == 1);
}

TEST_CASE("the token goes to the Hub, and nowhere else") {
  const HubSandbox sandbox;
  const bool from_file = GENERATE(false, true);
  if (from_file) sandbox.write("home/token", "hf_secret\r\n");
  const Outcome outcome = sandbox.beside_hub(
      fmt::format("export {}; size org/gated", from_file ? "HF_HOME=home" : "HF_TOKEN=hf_secret"));
  CHECK(outcome.out == kTinySize);
  CHECK(sandbox.requests("^Cdn") == 2);
  CHECK(sandbox.requests("^Cdn.*hf_secret") == 0);
  CHECK(sandbox.shell("grep -r hf_secret .cache size.json").out.empty());
}

TEST_CASE("gated, missing, down and offline each have their own message") {
  const HubSandbox sandbox;
  const auto fails = [&](const std::string& command, int status, const std::string& part) {
    const Outcome outcome = sandbox.beside_hub(command);
    INFO(command << ": " << outcome.err);
    CHECK(outcome.status == status);
    CHECK(outcome.err.find(part) != std::string::npos);
  };
  fails("size org/gated", 2, "is gated");
  fails("size org/absent", 2, "check the name");
  fails("size org/tiny@v9", 2, "no revision \"v9\"");
  fails("HF_HUB_OFFLINE=1 size org/tiny", 3, "HF_HUB_OFFLINE");
  fails("size org/down", 3, "HTTP 503");
  CHECK(sandbox.requests("org/down") == 3);
  CHECK(sandbox.beside_hub("size org/flaky").out == kTinySize);
}

TEST_CASE("a wrong answer is not kept") {
  const HubSandbox sandbox;
  const std::string fault = GENERATE("page /api/", "page config.json", "page .safetensors",
                                     "short config.json", "short .safetensors");
  INFO(fault);
  sandbox.write("fault", fault);
  CHECK(sandbox.beside_hub("size org/tiny; echo $?; rm fault; size org/tiny").out ==
        "3\n" + kTinySize);
}

TEST_CASE("a damaged file in the cache is fetched again, and an old listing outlasts a proxy") {
  const HubSandbox sandbox;
  const Outcome outcome = sandbox.beside_hub(R"(size org/tiny
      for file in .cache/attncost/*/org/tiny/c0ffee/config*; do echo '<html>' >"$file"; done
      touch -t 202001010000 .cache/attncost/*/org/tiny/revisions/main
      echo page /api/ >fault; size org/tiny)");
  CHECK(outcome.out == kTinySize + kTinySize);
}

TEST_CASE("Hugging Face's older variables, its switches and a leading ~ are followed") {
  const HubSandbox sandbox;
  sandbox.add_checkpoint("own/hub/models--org--local/snapshots/main");
  for (const char* command :
       {"HF_HOME='~/own'; size org/local", "HF_HUB_CACHE='~/own/hub'; size org/local",
        "HUGGINGFACE_HUB_CACHE=own/hub; size org/local",
        "HUGGING_FACE_HUB_TOKEN=hf_secret; size org/gated"}) {
    INFO(command);
    CHECK(sandbox.beside_hub(fmt::format("export {}", command)).out == kTinySize);
  }
  CHECK(sandbox.beside_hub("export TRANSFORMERS_OFFLINE=1; size org/tiny").status == 3);
  CHECK(
      sandbox.beside_hub("export HF_TOKEN=hf_unsent HF_HUB_DISABLE_IMPLICIT_TOKEN=1; size org/tiny")
          .out == kTinySize);
  CHECK(sandbox.requests("hf_unsent") == 0);
}

TEST_CASE("the local Hugging Face cache is read before the Hub") {
  const HubSandbox sandbox;
  sandbox.add_checkpoint(".cache/huggingface/hub/models--org--local/snapshots/abc");
  sandbox.write(".cache/huggingface/hub/models--org--local/refs/main", "abc");
  CHECK(sandbox.beside_hub("size org/local").out == kTinySize);
  CHECK(sandbox.requests(".") == 0);
}

TEST_CASE("a GGUF file on the Hub is named by its quant or its file") {
  const HubSandbox sandbox;
  const Value metadata{{"general.architecture", "llama"},
                       {"llama.block_count", 1},
                       {"llama.embedding_length", 256},
                       {"llama.attention.head_count", 4}};
  for (const auto& [name, type] : {std::pair{"Q4_K", 12}, {"Q4_K_M", 14}}) {
    write_gguf(
        sandbox, fmt::format("hub/org/quants/m-{}.gguf", name), metadata,
        {{"token_embd.weight", {256, 1}, type}, {"blk.0.attn_output.weight", {256, 1}, type}});
  }
  CHECK(sandbox
            .beside_hub("size org/quants:q4_k; size org/quants:Q4_K_M; size org/quants/m-Q4_K.gguf")
            .out == "288\n420\n288\n");
  CHECK(sandbox.beside_hub("size org/quants").err.find("m-Q4_K_M.gguf") != std::string::npos);
}

}  // namespace attncost::test
