#include "support/support.hpp"

namespace attncost::test {

TEST_CASE("the pool matches vLLM's start-up logs") {
  const Sandbox sandbox;
  std::map<std::string, std::vector<double>> errors;
  for (const Value& row : measured("vllm.jsonl")) {
    const Value out = sandbox.json("estimate " + row["flags"].get<std::string>());
    for (const auto& [section, key] : {std::pair{"memory", "weights_bytes"},
                                       {"serving", "kv_pool_bytes"},
                                       {"serving", "max_concurrency"}}) {
      if (!row.contains(key)) continue;
      errors[key].push_back(relative_error(out[section][key], row[key]));
      INFO(row["flags"] << key);
      CHECK(errors[key].back() < 0.02);
    }
  }
  for (const auto& [key, all] : errors) CHECK(mean(all) < 0.005);
}

TEST_CASE("latency matches published benchmarks, within its stated range") {
  const Sandbox sandbox;
  std::map<std::string, std::vector<double>> errors;
  std::vector<double> inside;
  for (const Value& row : measured("latency.jsonl")) {
    const Value latency = sandbox.json("estimate " + row["flags"].get<std::string>())["latency"];
    for (const std::string metric : {"tpot", "ttft"}) {
      if (!row.contains(metric + "_seconds")) continue;
      const Value& seconds = row[metric + "_seconds"];
      errors[metric].push_back(relative_error(latency[metric + "_seconds"], seconds));
      const Value& range = latency[metric + "_range_seconds"];
      inside.push_back(range[0] <= seconds && seconds <= range[1] ? 1 : 0);
    }
  }
  CHECK(mean(errors["tpot"]) < 0.075);
  CHECK(mean(errors["ttft"]) < 0.12);
  CHECK(mean(inside) > 0.9);
}

TEST_CASE(
    "a long prompt is bound by compute and grows quadratically, and decoding is bound by "
    "bandwidth") {
  const auto latency = [](const std::string& tokens) {
    return Sandbox().json(
        "estimate --model llama3.1-8b --engine vllm --gpu h100 --gpu-hour-usd 3.6 --tokens " +
        tokens)["latency"];
  };
  const Value one = latency("1m");
  CHECK(one["ttft_limit"] == "compute");
  CHECK(one["tpot_limit"] == "bandwidth");
  CHECK(latency("2m")["ttft_seconds"].get<double>() / one["ttft_seconds"].get<double>() > 3.8);
  CHECK(relative_error(one["usd_per_million_output_tokens"],
                       1000 / one["tokens_per_second"].get<double>()) < 1e-9);
}

namespace {

Value served(const std::string& flags) {
  return Sandbox().json("estimate --engine vllm --tokens 8K --model " + flags);
}

bool starts_with_flag(const Value& estimate, const std::string& flag) {
  return (estimate["serving"]["command"].get<std::string>() + ' ').find(flag + ' ') !=
         std::string::npos;
}

}  // namespace

TEST_CASE("a latent cache lies whole on every GPU, unless they divide the context") {
  const auto concurrency = [](const std::string& flags) {
    return Sandbox()
        .json(
            "estimate --model deepseek-ai/DeepSeek-V3 --engine vllm --gpu 8xh200 --tokens 32768 " +
            flags)["serving"]["max_concurrency"]
        .get<double>();
  };
  const double plain = concurrency("");
  CHECK((plain > 15 && plain < 23));
  CHECK(relative_error(concurrency("--cp 8"), 8 * plain) < 1e-9);
}

TEST_CASE("KV heads are copied when there are more GPUs than heads") {
  const auto cache = [](int ways) {
    return Sandbox()
        .json(fmt::format("estimate --model llama3.1-70b --engine vllm --tokens 1024 --tp {}",
                          ways))["memory"]["kv_cache_bytes"]
        .get<std::int64_t>();
  };
  CHECK(cache(4) == 2 * cache(8));
  CHECK(cache(16) == cache(8));
}

TEST_CASE("the engine decides what a window keeps") {
  const auto gibibytes = [](const std::string& engine) {
    const Value out =
        Sandbox().json("estimate --model openai/gpt-oss-120b --tokens 131072 --engine " + engine);
    return std::round(out["memory"]["kv_cache_bytes"].get<double>() / (1 << 30) * 100) / 100;
  };
  CHECK(gibibytes("ideal") == 4.50);
  CHECK(gibibytes("vllm-0.19") == 4.79);
  CHECK(gibibytes("transformers") == 9.00);
}

TEST_CASE("a recurrent state sets the size of a block") {
  const Value out = Sandbox().json(
      "estimate --model Qwen/Qwen3-Next-80B-A3B-Instruct --engine vllm-0.19 --gpu 4xh100 --tokens "
      "32768");
  // A quarter of the bf16 state, 274,432 bytes, over 1,024 bytes of K and V a token, in steps
  // of 16.
  CHECK(out["serving"]["block_tokens"] == 272);
  CHECK(out["memory"]["recurrent_state_bytes"] == 36 * 272 * 1024);
  // Qwen3.5 keeps its state in fp32: 3,207,168 bytes, over 4,096 a token.
  CHECK(served("qwen3.5-27b --gpu h100")["serving"]["block_tokens"] == 784);
}

TEST_CASE("data-parallel copies share one set of experts, dealt out or sliced") {
  const auto weights = [](const std::string& flags) {
    return served("qwen3-30b-a3b " + flags)["memory"]["weights_bytes"].get<std::int64_t>();
  };
  constexpr std::int64_t kExpertBytes = 2LL * 48 * 128 * 3 * 2048 * 768;
  CHECK(weights("") - weights("--dp 4") == kExpertBytes / 4 * 3);
  CHECK(weights("--dp 4 --ep") == weights("--dp 4"));
}

TEST_CASE("vLLM's share of the card limits the fit, and is no part of the need") {
  const Value most = served("llama3.1-8b --gpu h100 --gpu-memory-utilization 0.99");
  const Value little = served("llama3.1-8b --gpu h100 --gpu-memory-utilization 0.2");
  CHECK(most["memory"]["total_bytes"] == little["memory"]["total_bytes"]);
  CHECK(most["fit"]["fits"] == true);
  CHECK(little["fit"]["fits"] == false);
  CHECK(little["fit"]["headroom_bytes"] == little["fit"]["usable_bytes"].get<std::int64_t>() -
                                               little["memory"]["total_bytes"].get<std::int64_t>());
}

TEST_CASE("a log of equal requests has as many users as the largest batch") {
  const Sandbox sandbox;
  sandbox.write("log.csv", "input_tokens,output_tokens\n2000,0\n");
  for (const std::string model : {"gemma3-27b", "qwen3.5-27b", "llama3.2-1b --max-num-seqs 16"}) {
    const Value out =
        sandbox.json("estimate --engine vllm --gpu h100 --trace log.csv --model " + model);
    CHECK(out["traffic"]["paged"]["users"] == out["fit"]["max_batch"]);
  }
}

TEST_CASE("each engine's column is what that engine would be asked") {
  for (const std::string flags : {"gemma3-1b --gpu t4 --engine vllm", "gpt2 --gpu h100"}) {
    const std::string base =
        "estimate --tokens 1k --model " + flags.substr(0, flags.find(" --engine"));
    const Value columns = Sandbox().json("estimate --tokens 1k --model " + flags)["engines"];
    for (const Value& column : columns)
      CHECK(column["total_bytes"] ==
            Sandbox().json(base + " --engine " + column["engine"].dump())["memory"]["total_bytes"]);
  }
}

TEST_CASE("a preset without the optional rules keeps recurrent state in fp32") {
  const Sandbox sandbox;
  Value own = Value::parse(contents_of(kSourceDir / "configs/engines/vllm.json"));
  own.erase("model_types");
  for (const char* key : {"state_follows_dtype", "least_compute_capability"})
    own["constants"].erase(key);
  sandbox.write(".config/attncost/engines/own.json", own.dump());
  CHECK(sandbox.json(
            "estimate --model qwen3.5-27b --tokens 8K --gpu h100 --engine own")["serving"]
                                                                               ["block_tokens"] ==
        784);
}

TEST_CASE("only transformers leaves experts out of nf4") {
  CHECK(served("mixtral-8x7b --weight-dtype nf4")["memory"]["weights_bytes"] < 24LL << 30);
}

TEST_CASE("a card without bf16 gets fp16, or fp32 where fp16 is refused") {
  CHECK(served("qwen3-0.6b --gpu t4")["inputs"]["dtype"] == "fp16");
  CHECK(served("gemma3-1b --gpu t4")["inputs"]["dtype"] == "fp32");
  for (const Value& remedy :
       served("qwen3-8b --gpu t4")["fit"]["remedies"].get<std::vector<Value>>())
    CHECK(remedy["flags"].get<std::string>().find("--kv-dtype") == std::string::npos);
}

TEST_CASE("the command asks for nothing that stops vLLM at start-up") {
  const Value hybrid = served("qwen3.5-27b --gpu h100");
  CHECK(starts_with_flag(
      hybrid, fmt::format("--max-num-seqs {}", hybrid["serving"]["blocks"].get<int>() * 9 / 10)));
  CHECK(starts_with_flag(served("qwen3-8b --gpu h100 --prefill-chunk 512"), "--max-num-seqs 512"));
  CHECK(
      starts_with_flag(served("gemma4-26b-a4b --gpu a100-80gb"), "--max-num-batched-tokens 2496"));
  CHECK(served("gpt2 --gpu h100")["serving"]["command"].is_null());
  for (const std::string change : {"--window 1024", "--rope-scale 2", "--kv-heads 4"})
    CHECK(starts_with_flag(served("llama3.1-8b " + change), "serve MODEL"));
  CHECK(served("llama3.2-11b-vision")["warnings"].dump().find("0.10.2") != std::string::npos);
}

TEST_CASE("following a remedy gives its total, whatever split was given") {
  const Value remedies = served("qwen3-235b-a22b --gpu 2xh100 --tp 2")["fit"]["remedies"];
  CHECK(remedies.back()["flags"] == "--gpu 8xh100 --tp 8");
  CHECK(served("qwen3-235b-a22b --gpu 8xh100 --tp 8")["memory"]["total_bytes"] ==
        remedies.back()["total_bytes"]);
}

TEST_CASE("the command starts what was sized") {
  const Value out = Sandbox().json(
      "estimate --model meta-llama/Llama-3.1-70B --engine vllm --gpu 16xa100-80gb --max-model-len "
      "32K --kv-cache-dtype fp8");
  CHECK(out["serving"]["command"] ==
        "vllm serve meta-llama/Llama-3.1-70B --max-model-len 32768 --gpu-memory-utilization 0.92 "
        "--max-num-batched-tokens 2048 "
        "--max-num-seqs 256 --kv-cache-dtype fp8 --tensor-parallel-size 8 --pipeline-parallel-size "
        "2 --distributed-executor-backend ray");
}

TEST_CASE("what an engine would refuse is refused") {
  const Sandbox sandbox;
  const std::string base = "estimate --model llama3.1-8b --tokens 1024 --engine ";
  sandbox.refuses(base + "vllm --tp 3", {"--tp", "1, 2, 4, 8, 16 and 32"});
  sandbox.refuses(base + "vllm --tp 4 --cp 2", {"--cp"});
  sandbox.refuses(base + "vllm --tp 2 --ep", {"--ep"});
  sandbox.refuses(base + "vllm --gpu 8xh100 --tp 3", {"--gpu"});
  sandbox.refuses(base + "vllm --attention standard", {"--attention"});
  sandbox.refuses(base + "vllm --block-size 7", {"--block-size", "16"});
  sandbox.refuses(base + "vllm --kv-dtype fp32", {"--kv-dtype"});
  sandbox.refuses(base + "vllm --gpu v100", {"--gpu", "vllm-0.19"});
  sandbox.refuses(base + "vllm-0.19 --gpu v100 --dtype bf16", {"--dtype", "8.0"});
  sandbox.refuses(base + "vllm --gpu t4 --kv-dtype fp8", {"--kv-dtype", "8.0"});
  sandbox.refuses(base + "vllm --batch 300 --max-num-seqs 64", {"--max-num-seqs", "--batch"});
  sandbox.refuses(base + "vllm --prefill-chunk 64 --max-num-seqs 128", {"--prefill-chunk"});
  const std::string other = "estimate --tokens 1024 --engine vllm --model ";
  sandbox.refuses(other + "gemma3-4b --dtype fp16", {"--dtype", "bf16"});
  sandbox.refuses(other + "gpt-oss-20b --gpu 2xt4", {"MXFP4"});
  sandbox.refuses(other + "deepseek-v3.2 --gpu 16xa100-80gb", {"sparse", "9.0"});
  sandbox.refuses(other + "qwen3.5-27b --gpu h100 --max-num-seqs 1024",
                  {"--max-num-seqs", "block"});
  sandbox.refuses(base + "vllm --train", {"only runs inference"});
  sandbox.refuses(base + "llama.cpp --attention standard --kv-dtype q8_0", {"--attention flash"});
  sandbox.refuses(base + "transformers --gpu-memory-utilization 0.9", {"--engine vllm"});
}

TEST_CASE("each engine's column is what that engine's own run gives") {
  const Sandbox sandbox;
  for (const std::string weights :
       {"qwen3-30b-a3b --weight-dtype nf4 --gpu h100", "gpt2 --weight-dtype int8 --gpu h100",
        "gpt2 --gpu h100", "gpt2 --dtype fp32 --gpu h100", "qwen3-32b --gpu 4xl40s",
        "qwen3-32b --gpu 4xl40s --pp 4"}) {
    const std::string run = "estimate --tokens 1000 --model " + weights + " --engine ";
    for (const auto& [own, other] : {std::pair{"vllm", "transformers"}, {"transformers", "vllm"}}) {
      INFO(weights << " under " << own);
      const Value columns = sandbox.json(run + own)["engines"];
      const auto column = std::ranges::find(columns, Value(other),
                                            [](const Value& entry) { return entry.at("engine"); });
      REQUIRE(column != columns.end());
      CHECK(column->at("total_bytes") == sandbox.json(run + other)["memory"]["total_bytes"]);
    }
  }
}

}  // namespace attncost::test
