#include "attncost/core/money.hpp"
#include "attncost/load/quantity.hpp"
#include "support/support.hpp"

namespace attncost::test {
namespace {

Value bill(const std::string& flags) { return Sandbox().json("cost " + flags)["cost"]; }
double per_request(const std::string& flags) { return bill(flags)["per_request_usd"]; }

}  // namespace

TEST_CASE("money is exact, and is written to the cent or to four digits") {
  CHECK(*parse_money("0.1") + *parse_money("$0.2") == *parse_money("3e-1"));
  CHECK(exact_dollars(*parse_money("44,550.01")) == "44550.01");
  CHECK(readable(*parse_money("44550")) == "$44,550.00");
  CHECK(readable(*parse_money("0.005615")) == "$0.005615");
  CHECK(readable(*parse_money("0.99999")) == "$1.00");
  CHECK(readable(Money()) == "$0.00");
  CHECK_FALSE(parse_money("-1").has_value());
}

// Each of these was billed wrongly by a public calculator.
TEST_CASE("cached tokens are billed once, at their own rate") {
  CHECK(per_request("--api gpt-4o --tokens 2006 --cache-read-tokens 1920 --output-tokens 300") ==
        0.005615);
  CHECK(per_request("--api claude-sonnet-4-6 --tokens 12307 --cache-write-tokens 12304 "
                    "--output-tokens 550") == 0.054399);
  CHECK(
      per_request(
          "--api gemini-2.5-pro --tokens 262960 --cache-read-tokens 257955 --output-tokens 1744") ==
      0.10316125);
  CHECK(per_request("--api gpt-5.6-terra --tokens 10000 --cache-write-tokens 10000") == 0.025);
  CHECK(per_request(
            "--api claude-opus-4-6 --tokens 100000 --cache-write-tokens 100000 --cache-ttl 1h") ==
        1.0);
}

TEST_CASE("a tier reprices the whole request, its cache and its batch") {
  CHECK(per_request("--api gemini-2.5-pro --tokens 250000 --output-tokens 1000") == 0.64);
  CHECK(per_request("--api gemini-2.5-pro --tokens 200000") == 0.25);
  CHECK(per_request("--api grok-4.3 --tokens 200000") == 0.5);
  CHECK(per_request("--api claude-sonnet-4-5 --tokens 250000 --cache-read-tokens 240000") == 0.204);
  CHECK(per_request("--api gpt-5.6-luna --tokens 300000 --batch-api") == 0.06);
}

TEST_CASE("batch and cache stack as each provider has it") {
  const std::string call = " --tokens 100000 --cache-read-tokens 80000 --batch-api";
  CHECK(per_request("--api gpt-5.4-mini" + call) == 0.0105);
  CHECK(per_request("--api gemini-2.5-flash" + call) == 0.0054);
  CHECK(per_request("--api groq/gpt-oss-120b" + call) == 0.0075);
  Sandbox().refuses("cost --api gpt-4o" + call, {"in a batch"});
}

TEST_CASE("results are in dollars, by the request, the month and the year") {
  CHECK(per_request("--input-price 1.50 --tokens 2") == 0.000003);
  const Value daily = bill("--input-price 0.5 --tokens 47000 --requests-per-day 10000");
  CHECK(daily["yearly_usd"] == 85775);
  CHECK(relative_error(daily["monthly_usd"], 85775.0 / 12) < 1e-12);
  CHECK(
      per_request("--api claude-sonnet-4-6 --input-price 1.5 --tokens 1m --cache-read-tokens 1m") ==
      0.15);
}

TEST_CASE("passes and turns resend their input, and caching prices what repeats") {
  const std::string contracts =
      "--api claude-sonnet-4-6 --tokens 47k --output-tokens 500 --passes 3 --requests-per-month "
      "100k";
  const Value plain = bill(contracts);
  CHECK(plain["monthly_usd"] == 44550);
  CHECK(plain["savings"][0]["monthly_usd"] == 22695);
  CHECK(plain["savings"][1]["monthly_usd"] == 22275);
  CHECK(bill(contracts + " --cache")["monthly_usd"] == 22695);
  CHECK(per_request("--api claude-haiku-4-5 --tokens 2000 --passes 2 --cache") ==
        0.004);  // under its minimum

  const std::string chat =
      "--api gpt-4o --turns 3 --prefix-tokens 1000 --tokens 200 --output-tokens 300 "
      "--reasoning-tokens 100";
  const Value parts = bill(chat + " --cache")["components"];
  CHECK(bill(chat)["components"]["input"]["tokens"] == 1200 + 1700 + 2200);
  CHECK(parts["cache_read"]["tokens"] == 1200 + 1700);
  CHECK(parts["output"]["tokens"] == 3 * 400);
}

TEST_CASE("a prefix is missed when requests are too rare for the cache's lifetime") {
  const std::string run =
      "--api claude-sonnet-4-6 --prefix-tokens 10000 --tokens 100 --cache --requests-per-day ";
  CHECK(bill(run + "100000")["per_request_usd"] == 0.0033);
  CHECK(bill(run + "288")["prefix_hit_rate"] == 0.632);  // one in each five minutes: 1 - 1/e
  CHECK(bill(run + "24 --cache-ttl 1h")["prefix_hit_rate"] == 0.632);
  CHECK(per_request(run + "10") > per_request("--api claude-sonnet-4-6 --tokens 10100"));
}

TEST_CASE("an explicit cache pays for its storage") {
  CHECK(bill("--api gemini-2.5-pro --tokens 100000 --passes 2 --cache --cache-ttl 30m")
            ["components"]["cache_storage"]["usd"] == 0.225);
}

TEST_CASE("names resolve with or without a provider or a date") {
  const auto named = [](const std::string& name) {
    return bill("--tokens 1 --api " + name)["api"];
  };
  CHECK(named("openai/GPT-4o-2024-08-06") == "gpt-4o");
  CHECK(named("gpt-4o-2024-05-13") == "gpt-4o-2024-05-13");  // which has another price
  CHECK(named("anthropic/claude-sonnet-4.5-20250929") == "claude-sonnet-4-5");
  CHECK(named("claude-opus-4") == "claude-opus-4-20250514");
  CHECK(named("vertex_ai/claude-sonnet-4-5@20250929") == "vertex_ai/claude-sonnet-4-5");
  const Sandbox sandbox;
  sandbox.refuses("cost --tokens 1 --api gpt-oss-120b", {"cerebras/gpt-oss-120b"});
  sandbox.refuses("cost --tokens 1 --api azure/gpt-4o", {"no price"});
  sandbox.refuses("cost --tokens 1 --api gpt-4p", {"--api", "gpt-4o"});
}

TEST_CASE("several APIs are ranked, and one whose window is too small comes last") {
  const Value out = Sandbox().json("cost --api gpt-4o-mini,gpt-5.5,gpt-4.1 --tokens 250k");
  CHECK(out["cost"]["api"] == "gpt-4.1");
  CHECK(out["cost"]["ranking"][2]["per_request_usd"] == 0.0375);
  CHECK(out["warnings"][0].get<std::string>().find("128,000") != std::string::npos);
}

TEST_CASE("a missing price or discount is refused, and is never $0") {
  const Sandbox sandbox;
  sandbox.refuses("cost --tokens 1", {"--api"});
  sandbox.refuses("cost --input-price 1 --tokens 1 --output-tokens 1", {"--output-price"});
  sandbox.refuses("cost --api deepseek-v4-pro --tokens 1 --batch-api", {"no batch price"});
  sandbox.refuses("cost --api cerebras/gpt-oss-120b --tokens 9k --passes 2 --cache",
                  {"no price for cached"});
  sandbox.refuses("cost --api gpt-4o --tokens 9k --passes 2 --cache --cache-ttl 1h",
                  {"--cache-ttl"});
  sandbox.refuses("cost --api gpt-4o --tokens 10 --cache-read-tokens 11", {"--cache-read-tokens"});
}

TEST_CASE("price files are read in our format and in LiteLLM's") {
  const Sandbox sandbox;
  sandbox.write(
      "own.json",
      R"({"date": "2027-01-01", "models": {"ours": {"input": 1, "output": 2, "tiers": [{"from": 1000, "input": 3}]}}})");
  const Value own = sandbox.json("cost --prices own.json --api ours --tokens 1000")["cost"];
  CHECK(own["per_request_usd"] == 0.003);
  CHECK(own["price_date"] == "2027-01-01");
  sandbox.write("typo.json", R"({"models": {"ours": {"input": 1, "ouput": 2}}})");
  sandbox.refuses("cost --prices typo.json --api ours --tokens 1", {"ouput", "output"});

  sandbox.write("lite.json", R"({"sample_spec": {"litellm_provider": "x"},
    "claude-haiku-4-5": {"litellm_provider": "anthropic", "input_cost_per_token": 2e-6, "cache_read_input_token_cost": 2e-7,
                         "input_cost_per_token_above_200k_tokens": 4e-6, "max_input_tokens": 1000000.0},
    "a/steps": {"litellm_provider": "a", "tiered_pricing": [{"range": [0, 10], "input_cost_per_token": 1e-6}, {"range": [10.0, 99], "input_cost_per_token": 2e-6}]},
    "a/free": {"litellm_provider": "a", "input_cost_per_token": 0}, "a/units": {"litellm_provider": "a", "input_cost_per_token": 0.135}})");
  const auto lite = [&](const std::string& flags) {
    return sandbox.json("cost --prices lite.json --api " + flags)["cost"]["per_request_usd"];
  };
  CHECK(lite("claude-haiku-4-5 --tokens 1000 --batch-api") == 0.001);
  CHECK(lite("claude-haiku-4-5 --tokens 1m --cache-read-tokens 1m") == 0.4);
  CHECK(lite("steps --tokens 10") == 0.00001);
  CHECK(lite("steps --tokens 11") == 0.000022);
  sandbox.refuses("cost --prices lite.json --tokens 1 --api a/free", {"$0"});
  sandbox.refuses("cost --prices lite.json --tokens 1 --api a/units", {"mistake in units"});
}

TEST_CASE("every spelling of a model reaches the user's price") {
  const Sandbox sandbox;
  sandbox.write("p.json",
                R"({"models": {"claude-sonnet-4-5-20250929": {"input": 7}, "gpt-4o": {"input": 7},
      "gemini/gemini-2.5-pro": {"input": 7}, "vertex_ai/claude-sonnet-4-5": {"input": 9}}})");
  const auto cost = [](const Sandbox& in, const std::string& name) {
    return in.json("cost --prices p.json --tokens 1000 --api " + name)["cost"]["per_request_usd"];
  };
  for (const char* name : {"claude-sonnet-4-5", "anthropic/claude-sonnet-4-5",
                           "openai/gpt-4o-2024-08-06", "gemini-2.5-pro", "google/gemini-2.5-pro"}) {
    INFO(name);
    CHECK(cost(sandbox, name) == 0.007);
  }
  CHECK(cost(sandbox, "vertex/claude-sonnet-4-5") == 0.009);
  CHECK(cost(sandbox, "vertex/gemini-2.5-pro") == 0.00125);  // another seller
  CHECK(cost(sandbox, "gpt-4o-2024-05-13") == 0.005);        // another model
  CHECK(cost(sandbox, "openai/gpt-4o-2024-05-13") == 0.005);
}

TEST_CASE("a user's price keeps the model's limits, but none of its rates") {
  const Sandbox sandbox;
  sandbox.write(
      "p.json",
      R"({"models": {"claude-sonnet-4-6": {"input": 2}, "gpt-4o": {"input": 2, "window": 3000000}}})");
  const std::string check = "check --prices p.json --tokens 2m --max-request-usd 10 --api ";
  CHECK(sandbox.run(check + "claude-sonnet-4-6").status == 1);
  CHECK(sandbox.run(check + "gpt-4o").status == 0);
  for (const std::string flags : {"--passes 2 --cache", "--cache-read-tokens 5k"})
    sandbox.refuses("cost --prices p.json --api gpt-4o --tokens 9k " + flags, {"cached", "p.json"});
}

TEST_CASE("a dated LiteLLM entry has its model's rules, and needs no provider") {
  const Sandbox sandbox;
  sandbox.write(
      "p.json",
      R"({"gpt-5-2025-08-07": {"input_cost_per_token": 1e-6, "cache_read_input_token_cost": 1e-7}})");
  const auto cost = [&](const std::string& flags) {
    return sandbox.json("cost --prices p.json --api gpt-5-2025-08-07 --tokens 600 " +
                        flags)["cost"]["per_request_usd"];
  };
  CHECK(cost("--passes 10 --cache") == 0.006);  // under the minimum
  CHECK(cost("--batch-api") == 0.0003);
}

TEST_CASE("OpenAI keeps some models' prefixes for a day at the same rates") {
  const std::string run =
      " --prefix-tokens 10000 --tokens 100 --cache --requests-per-day 1 --cache-ttl ";
  const Value cost = bill("--api gpt-5" + run + "24h");
  CHECK(cost["prefix_hit_rate"] == 0.632);
  CHECK(cost["per_request_usd"] == 0.005515);  // 3,780 tokens at $1.25 and 6,320 at $0.125
  const Sandbox sandbox;
  sandbox.refuses("cost --api gpt-5" + run + "1h", {"use 24h"});
  sandbox.refuses("cost --api gpt-4o" + run + "24h", {"--cache-ttl"});
}

TEST_CASE("estimate with --api gives memory and the bill together") {
  const Value out = Sandbox().json("estimate --model llama3.1-8b --tokens 1000 --api gpt-4o");
  CHECK(out["memory"]["kv_cache_bytes"] == 131'072'000);
  CHECK(out["cost"]["per_request_usd"] == 0.0025);
}

}  // namespace attncost::test
