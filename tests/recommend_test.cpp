#include <random>

#include "support/support.hpp"

namespace attncost::test {
namespace {

const std::string kContracts =
    "--tokens 47k --max-tokens 100k --output-tokens 500 --passes 3 --requests-per-month 100k ";

Value advice(const std::string& flags, int status = 0) {
  return Sandbox().json("recommend " + flags, status)["recommendation"];
}

Value option_of(const Value& recommendation, const std::string& strategy) {
  for (const Value& option : recommendation["options"]) {
    if (option["strategy"] == strategy) return option;
  }
  FAIL("no option " << strategy);
  return {};
}

}  // namespace

TEST_CASE("the contracts keep their whole context, cached, and chunking would cost more") {
  const Value result = advice(kContracts + "--api claude-sonnet-4-6");
  CHECK(result["strategy"] == "full");
  // 47,000 x ($3.75 + 2 x $0.30) + 1,500 x $15, by the million
  CHECK(result["monthly_usd"] == 22695.0);
  CHECK(option_of(result, "chunking")["monthly_usd"] > result["monthly_usd"]);
  CHECK(option_of(result, "rag")["why_not"] == "the task needs all of the input");
  CHECK(advice(kContracts + "--api claude-sonnet-4-6 --batch-api")["monthly_usd"] == 22695.0 / 2);
}

TEST_CASE("the task decides what may be dropped, and only for a material saving") {
  CHECK(advice(kContracts + "--api claude-sonnet-4-6 --task lookup")["strategy"] == "rag");
  CHECK(advice(kContracts + "--api claude-sonnet-4-6 --task lookup --min-saving 90%")["strategy"] ==
        "full");
  CHECK(advice("--api gpt-4o --tokens 47k --task lookup --requests-per-month 10")["strategy"] ==
        "full");
}

TEST_CASE("Self-Route's routed passes share the cache, and caching can be ruled out") {
  const auto monthly = [](const std::string& flags, const std::string& strategy) {
    return option_of(advice("--api claude-sonnet-4-6 " + kContracts + flags),
                     strategy)["monthly_usd"]
        .get<double>();
  };
  const double rag = monthly("", "rag");
  CHECK(relative_error(monthly("--route-share 100%", "self-route"), rag + 22'695) < 1e-12);
  CHECK(monthly("--route-share 0", "self-route") == rag);
  CHECK(monthly("--cache=false", "full") == 44'550);
  CHECK(relative_error(monthly("--cache=false", "self-route"), rag + 0.43 * 44'550) < 1e-12);
}

TEST_CASE("the whole context is cached as the log had it, or for as long as was asked") {
  const Sandbox sandbox;
  sandbox.write("log.csv", "input_tokens,cached_tokens,output_tokens\n100000,75000,100\n");
  for (const std::string flags :
       {"--api gpt-4o --trace log.csv",
        "--api claude-sonnet-4-6 --tokens 47k --passes 9 --cache --cache-ttl 1h"})
    CHECK(sandbox.json("recommend " + flags)["recommendation"]["per_request_usd"] ==
          sandbox.json("cost " + flags)["cost"]["per_request_usd"]);
}

TEST_CASE("a log's caching is priced on the terms of the API that would do it") {
  const Sandbox sandbox;
  const auto expect = [&](const std::string& row, const std::string& api, double dollars) {
    sandbox.write("log.jsonl", row);
    const std::string flags = "--trace log.jsonl --api " + api;
    CHECK(sandbox.json("recommend " + flags)["recommendation"]["per_request_usd"] == dollars);
    CHECK(sandbox.json("cost " + flags)["cost"]["per_request_usd"] == dollars);
  };
  // Reads at $0.30 and an hour's writes at $6.
  expect(
      R"({"model": "claude-sonnet-4-6", "usage": {"input_tokens": 0, "output_tokens": 0, "cache_read_input_tokens": 100000, "cache_creation_input_tokens": 50001, "cache_creation": {"ephemeral_1h_input_tokens": 50001}}})",
      "claude-sonnet-4-6", 0.330006);
  // Haiku caches nothing under 4,096 tokens.
  expect(
      R"({"model": "gpt-4o", "usage": {"prompt_tokens": 5000, "completion_tokens": 0, "prompt_tokens_details": {"cached_tokens": 1920}}})",
      "claude-haiku-4-5", 0.005);
}

TEST_CASE("a log of unlike calls costs the same in recommend as in cost") {
  const Sandbox sandbox;
  const std::string header = "model,input_tokens,cached_tokens,output_tokens\n";
  for (const auto& [usual, rare] :
       {std::pair{"claude-sonnet-4-6,2500,2000,200\n", "claude-sonnet-4-6,20500,20000,200\n"},
        {"claude-sonnet-4-6,100500,100000,200\n", "claude-sonnet-4-6,190000,0,200\n"},
        {"gpt-4.1,100500,100000,200\n", "gpt-4.1,300000,0,9000\n"},
        {"gemini-2.5-pro,2000,1000,0\n", "gpt-4o,2000,1024,0\n"}}) {
    std::string log = header + rare;
    for (int row = 0; row < 9; ++row) log += usual;
    sandbox.write("log.csv", log);
    for (const std::string api : {"claude-haiku-4-5", "gemini-2.5-pro"}) {
      INFO(usual << rare << api);
      const std::string flags = "--trace log.csv --api " + api;
      // The lengths are kept to 0.1%.
      CHECK(relative_error(option_of(sandbox.json("recommend " + flags)["recommendation"],
                                     "full")["per_request_usd"],
                           sandbox.json("cost " + flags)["cost"]["per_request_usd"]) < 0.002);
    }
  }
}

TEST_CASE("each call of a log is priced in its own tier, with its own output") {
  const Sandbox sandbox;
  const std::string flags = "--trace log.csv --api gemini-2.5-pro --requests-per-month 100k";
  const auto monthly = [&](int first, int step, int longest) {
    std::string log = fmt::format("input_tokens,output_tokens\n{},60000\n", longest);
    for (int row = 0; row < 999; ++row) log += fmt::format("{},20\n", first + row * step);
    sandbox.write("log.csv", log);
    return sandbox.json("cost " + flags)["cost"]["monthly_usd"].get<double>();
  };
  for (const auto& [first, step] : {std::pair{100, 1}, {200'000, 0}}) {
    const double billed = monthly(first, step, 900'000);
    CHECK(relative_error(sandbox.json("recommend " + flags)["recommendation"]["monthly_usd"],
                         billed) < 0.002);
  }
  const double halved = monthly(500, 1, 150'000);
  monthly(1000, 2, 300'000);
  const std::string review = sandbox.run("report " + flags).out;
  const std::size_t dollars = review.find('$', review.find("Inputs half as long"));
  REQUIRE(dollars != std::string::npos);
  CHECK(relative_error(std::stod(review.substr(dollars + 1)), halved) < 0.002);
}

TEST_CASE("a shorter context keeps the log's mean output") {
  const Sandbox sandbox;
  sandbox.write("log.csv", "input_tokens,output_tokens\n10000,100\n300000,20000\n");
  sandbox.write("accuracy.csv", "tokens,accuracy\n8k,81\n300k,89\n");
  CHECK(sandbox
            .run("recommend --trace log.csv --api gemini-2.5-pro --requests-per-month 100k "
                 "--accuracy accuracy.csv")
            .out.find("$132,600.00") != std::string::npos);
}

TEST_CASE("a piped log serves each scenario that needs no other prices") {
  const Sandbox sandbox;
  sandbox.write("a.json", R"({"defaults": {"trace": "-"}, "scenarios": {"a": {"api": "gpt-4o"},
      "b": {"api": "gpt-4o", "batch-api": true}, "c": {"model": "llama3.1-8b"}}})");
  const Outcome outcome = sandbox.shell(
      "printf 'input_tokens,output_tokens\\n1000,0\\n' | attncost recommend a.json --json");
  REQUIRE(outcome.status == 0);
  CHECK(Value::parse(outcome.out)["scenarios"]["b"]["recommendation"]["per_request_usd"] ==
        0.00125);
}

TEST_CASE("a way out meets the budgets too") {
  const std::string run =
      "--model qwen3-32b --engine vllm --tokens 32k --output-tokens 500 --gpu l4";
  const auto offers_four_gpus = [&](const std::string& budget) {
    return Sandbox().run("recommend " + run + budget).out.find("--gpu 4xl4") != std::string::npos;
  };
  CHECK(offers_four_gpus(""));
  CHECK(offers_four_gpus(" --max-memory 21GiB"));
  CHECK_FALSE(offers_four_gpus(" --max-memory 20GiB"));
  CHECK_FALSE(offers_four_gpus(" --max-ttft 1s"));
}

TEST_CASE("an API that lacks the cache's lifetime is compared at its usual one") {
  const std::string flags = "recommend --api gpt-4o --tokens 47k --passes 3 --cache";
  const Value result = Sandbox().json(flags + " --cache-ttl 1h");
  CHECK(result["recommendation"] == Sandbox().json(flags)["recommendation"]);
  CHECK(result["warnings"].dump().find("keeps its usual one") != std::string::npos);
}

TEST_CASE("the first token of a chunked answer waits for every chunk") {
  const std::string run =
      "--model llama3.1-8b --gpu h100 --engine vllm --tokens 47k --output-tokens 500 --max-ttft ";
  const Value chunked = option_of(advice(run + "1s", 1), "chunking");
  CHECK(chunked["feasible"] == false);
  CHECK(chunked["chunk_tokens"] == 8192);
  CHECK(advice(run + "1s --task lookup")["strategy"] == "rag");
}

TEST_CASE("it is the longest input that must fit the window") {
  CHECK(advice("--api gpt-4o --tokens 47k")["strategy"] == "full");
  CHECK(advice("--api gpt-4o --tokens 47k --max-tokens 200k")["strategy"] == "chunking");
}

TEST_CASE("standard attention is enough up to the crossover, and no further") {
  const std::string model = "--model llama3.1-8b --gpu h100 --tokens ";
  const int crossover = advice(model + "100")["standard_up_to_tokens"];
  CHECK(advice(model + std::to_string(crossover))["strategy"] == "standard");
  CHECK(advice(model + std::to_string(crossover + 1))["strategy"] == "flash");
}

TEST_CASE("with nothing feasible, the nearest is named and the status is 1") {
  const Value result = advice("--model opt13b --gpu rtx4090 --tokens 100k", 1);
  CHECK(result["strategy"].is_null());
  CHECK(result["verdict"].get<std::string>().starts_with("Nothing is feasible. The nearest is"));
  CHECK(advice(kContracts + "--api claude-sonnet-4-6 --max-monthly-usd 22694.99", 1)["feasible"] ==
        false);
  CHECK(advice(kContracts + "--api claude-sonnet-4-6 --max-monthly-usd 22695")["feasible"] == true);
}

TEST_CASE("the hosts change places at the break-even volume") {
  const std::string both =
      "--api claude-sonnet-4-6 --model llama3.1-8b --engine vllm --gpu h100 --tokens 20k "
      "--output-tokens 200 --requests-per-month ";
  const int volume = advice(both + "1000")["break_even_requests_per_month"];
  CHECK(advice(both + std::to_string(volume - 1))["hosting"] == "api");
  CHECK(advice(both + std::to_string(volume + 1))["hosting"] == "self-hosted");
}

TEST_CASE("the user's accuracy is priced by the point") {
  const Sandbox sandbox;
  const std::string flags =
      "recommend --input-price 1 --output-price 5 --tokens 20k --requests-per-month 1000 "
      "--accuracy a.csv";
  for (const char* text :
       {"tokens,accuracy\n10000,80\n20000,84\n",
        "\xEF\xBB\xBFMy test\r\n\r\nTokens;Accuracy\r\n20k;84%\r\n10k;80%\r\n"}) {
    sandbox.write("a.csv", text);
    // 10,000 more tokens x 12,000 requests at $1 a million, for 4 points
    CHECK(sandbox.json(flags)["recommendation"]["accuracy"][1]["yearly_usd_per_extra_point"] ==
          30.0);
  }
  sandbox.write("a.csv", "tokens,accuracy\n10000,high\n");
  sandbox.refuses(flags, {"a.csv", "line 2"});
}

TEST_CASE("whatever is chosen is feasible, and has the figures of estimate and cost") {
  std::mt19937 random(7);
  const auto any_of = [&](const std::vector<std::string>& values) {
    return values[random() % values.size()];
  };
  const Sandbox sandbox;
  for (int round = 0; round < 25; ++round) {
    const std::string own = "--model " + any_of({"llama3.1-8b", "opt13b", "gpt2"}) + " --gpu " +
                            any_of({"h100", "rtx4090", "l40s"});
    const std::string api = "--api " + any_of({"gpt-4o", "claude-sonnet-4-6", "gemini-2.5-pro"});
    const std::string request =
        fmt::format("--tokens {} --output-tokens 100 --passes {} --requests-per-month {}",
                    100 << (random() % 14), 1 + random() % 3, 10 << (random() % 16));
    const std::string flags = fmt::format("{} {} {} --task {}", own, api, request,
                                          any_of({"whole", "extract", "lookup", "mixed"}));
    CAPTURE(flags);
    const Value result = advice(flags);
    CHECK(result["options"][0]["feasible"] == true);
    for (const Value& option : result["options"]) {
      const std::string call =
          fmt::format("--tokens {} --output-tokens {}", option["longest_input_tokens"].dump(),
                      option["longest_output_tokens"].dump());
      if (option["hosting"] == "self-hosted") {
        const Value run =
            sandbox.json(fmt::format("estimate {} {} --attention {}", own, call,
                                     option["strategy"] == "standard" ? "standard" : "flash"));
        CHECK(option["memory_bytes"] == run["memory"]["total_bytes"]);
        CHECK(option["feasible"] ==
              (run["fit"]["fits"] == true && run["model"]["hypothetical"] == false));
      } else if (option["strategy"] == "full") {
        const Value bill = sandbox.json(fmt::format(
            "cost {} {} {}", api, request, option["cache"] == true ? "--cache" : ""))["cost"];
        CHECK(option["monthly_usd"] == bill["monthly_usd"]);
      }
    }
  }
}

}  // namespace attncost::test
