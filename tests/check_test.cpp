#include "support/support.hpp"

namespace attncost::test {
namespace {

const Value kTwoScenarios = Value::parse(R"({
  "defaults": {"output-tokens": 500},
  "scenarios": {
    "contracts": {"api": "claude-sonnet-4-6", "tokens": "47k", "passes": 3, "requests-per-month": 100000, "max-monthly-usd": 44550},
    "on-prem": {"model": "llama3.1-8b", "tokens": "47k", "gpu": "a100-80gb", "max-memory": "70GiB"}}})");

class Repository : public Sandbox {
 public:
  Repository() { save(); }
  void set(const std::string& pointer, const Value& value) {
    file_[Value::json_pointer(pointer)] = value;
    save();
  }
  void drop(const std::string& scenario) {
    file_["scenarios"].erase(scenario);
    save();
  }

 private:
  void save() const { write("attncost.json", file_.dump()); }
  Value file_ = kTwoScenarios;
};

Value first_failure(const Value& result) {
  for (const Value& gate : result["checks"]) {
    if (gate["passed"] == false) return gate;
  }
  FAIL("every check passed");
  return {};
}

}  // namespace

TEST_CASE("exactly at a budget passes, and a cent or a byte over fails") {
  Repository repository;
  const Value result = repository.json("check");
  CHECK(result["passed"] == true);
  CHECK(repository.json("check --max-monthly-usd 44549.99 --scenario contracts", 1)["passed"] ==
        false);
  const std::int64_t bytes = result["scenarios"]["on-prem"]["memory"]["total_bytes"];
  CHECK(bytes == repository.json("estimate attncost.json")["memory"]["total_bytes"]);
  CHECK(repository.run(fmt::format("check --max-memory {}B", bytes)).status == 0);
  CHECK(repository.run(fmt::format("check --max-memory {}B", bytes - 1)).status == 1);
}

TEST_CASE("each value that a failure offers does pass, and one more does not") {
  const Sandbox sandbox;
  const Value served{{"model", "llama3.1-8b"},
                     {"gpu", "h100"},
                     {"engine", "vllm"},
                     {"tokens", 30000},
                     {"batch", 8}};
  const Value billed{{"api", "gemini-2.5-pro"}, {"tokens", 300000}, {"requests-per-month", 5000}};
  for (auto [scenario, budget, limit] : std::vector<std::tuple<Value, std::string, std::string>>{
           {served, "max-memory", "40GiB"},
           {served, "max-tpot", "12ms"},
           {served, "max-ttft", "1s"},
           {billed, "max-monthly-usd", "900"},
           {billed, "max-request-usd", "0.3"}}) {
    scenario[budget] = limit;
    sandbox.write("attncost.json", Value{{"scenarios", {{"a", scenario}}}}.dump());
    const Value ceilings = first_failure(sandbox.json("check", 1)["scenarios"]["a"])["would_pass"];
    CAPTURE(budget, ceilings);
    REQUIRE(ceilings.contains("tokens"));
    for (const auto& [setting, value] : ceilings.items()) {
      CHECK(sandbox.run(fmt::format("check --{} {}", setting, value.get<int>())).status == 0);
      CHECK(sandbox.run(fmt::format("check --{} {}", setting, value.get<int>() + 1)).status == 1);
    }
  }
}

TEST_CASE("memory and the window are checked at the longest input, and dollars at the average") {
  const Sandbox sandbox;
  CHECK(first_failure(
            sandbox.json("check --model llama3.1-8b --gpu rtx4090 --tokens 1k --max-tokens 100k",
                         1))["against"] == "gpu");
  const Value result = sandbox.json(
      "check --api gpt-4o --tokens 1000 --max-tokens 200k --max-request-usd 0.0025", 1);
  CHECK(result["checks"][0]["passed"] == true);
  CHECK(first_failure(result)["would_pass"]["max-tokens"] == 128000);
  sandbox.write("log.csv", "input_tokens,output_tokens\n1000,0\n199000,0\n");
  const Value logged = sandbox.json(
      "check --api gpt-4o --trace log.csv --requests-per-month 10 --max-monthly-usd 2.50", 1);
  CHECK(logged["cost"]["monthly_usd"] == 2.5);
  CHECK(first_failure(logged)["against"] == "window");
}

TEST_CASE("a log's longest request counts its own output, and each API's limit on output holds") {
  const Sandbox sandbox;
  sandbox.write("log.csv",
                "model,input_tokens,output_tokens\ngpt-4o,1000,10\ngpt-4o,1000,10\ngpt-4o,1000,"
                "10\ngpt-4o,1000,10\ngpt-4o,125000,12000\n");
  for (const std::string host : {"--max-request-usd 1", "--api gpt-4o --max-request-usd 1",
                                 "--model llama3.1-8b --gpu h100"}) {
    CHECK(first_failure(sandbox.json("check --trace log.csv " + host, 1))["value"] == 137000);
  }
  CHECK(sandbox.json("recommend --trace log.csv --api gpt-4o")["recommendation"]["strategy"] ==
        "chunking");
  CHECK(first_failure(
            sandbox.json("check --api gpt-4o --tokens 1k --output-tokens 50k --max-request-usd 1",
                         1))["limit"] == 16384);
}

TEST_CASE("estimate and check agree on a prefix, reasoning and a history") {
  const Sandbox sandbox;
  for (const std::string more :
       {"--prefix-tokens 4k", "--reasoning-tokens 3k", "--turns 5 --output-tokens 100"}) {
    const std::string flags = "--model llama3.1-8b --gpu h100 --tokens 2k " + more;
    CHECK(sandbox.json("estimate " + flags)["memory"]["total_bytes"] ==
          sandbox.json("check " + flags)["memory"]["total_bytes"]);
  }
  CHECK(sandbox.json(
            "estimate --model llama3.1-8b --tokens 2k --prefix-tokens 4k")["memory"]
                                                                          ["kv_cache_bytes"] ==
        6000 * 131072);
}

TEST_CASE("a slack budget changes no bill, and a request costs the month over the volume") {
  const Sandbox sandbox;
  const std::string flags =
      "check --model llama3.1-8b --engine vllm --gpu h100 --tokens 8k --output-tokens 500 "
      "--requests-per-month 3m";
  const Value cost = sandbox.json(flags)["cost"];
  CHECK(sandbox.json(flags + " --max-ttft 100s --max-memory 100GiB")["cost"] == cost);
  CHECK(sandbox.json(flags + " --max-tpot 12ms")["cost"]["monthly_usd"] > cost["monthly_usd"]);
  CHECK(relative_error(cost["per_request_usd"].get<double>() * 3e6, cost["monthly_usd"]) < 1e-9);
}

TEST_CASE("an input is never the output, and a signal leaves no draft") {
  const Repository repository;
  repository.refuses("check --record --output ./attncost.json", {"--output", "inputs"});
  CHECK(repository
            .shell("mkdir out; timeout 0.2 attncost sweep --api gpt-4o --tokens 1..900m --output "
                   "out/a.csv; echo $?; ls -A out")
            .out == "124\n");
}

TEST_CASE("neither a baseline nor a checkpoint's file is ever the output") {
  const Repository repository;
  repository.write("base.json", repository.json("check --record").dump());
  repository.refuses("check --baseline base.json --output base.json", {"one of the inputs"});
  repository.write("own/config.json", R"({"model_type": "gpt2"})");
  repository.refuses("estimate --model own --tokens 9 --output own/config.json",
                     {"one of the inputs"});
  CHECK(repository.run("estimate --model own --tokens 9 --output own/size.json").status == 0);
}

TEST_CASE("a Markdown review of many scenarios needs few open files") {
  Repository repository;
  for (int number = 0; number < 40; ++number)
    repository.set(fmt::format("/scenarios/s{}", number), kTwoScenarios["scenarios"]["on-prem"]);
  CHECK(repository.shell("ulimit -n 32 && attncost report --output review.md").status == 0);
  CHECK(repository.shell("ls -A | grep -c tmp").out == "0\n");
}

TEST_CASE("a comment stays within GitHub's limit, however long the names") {
  Repository repository;
  for (int number = 0; number < 150; ++number)
    repository.set(fmt::format("/scenarios/{:_>400}", number),
                   {{"api", "gpt-4o"}, {"tokens", 999}, {"max-request-usd", 0}});
  const std::string comment = repository.run("check --format markdown").out;
  CHECK(comment.size() < 65'536);
  CHECK(comment.find("more are in the JSON output") != std::string::npos);
}

TEST_CASE("the longest input is the longer of the log's and max-tokens") {
  const Sandbox sandbox;
  sandbox.write("long.csv", "input_tokens,output_tokens\n100,10\n100,10\n200000,10\n");
  sandbox.write("short.csv", "input_tokens,output_tokens\n100,10\n");
  const Value own = sandbox.json(
      "check --trace long.csv --model llama3.1-8b --engine vllm --gpu h100 --max-tokens 100k", 1);
  CHECK(first_failure(own)["would_pass"] == Value{{"longest-logged-input", 131'062}});
  CHECK(sandbox.json("recommend --trace long.csv --api gpt-4o --max-tokens 100k")["recommendation"]
                                                                                 ["strategy"] ==
        "chunking");
  CHECK(sandbox.run("check --trace short.csv --api gpt-4o --max-tokens 200k --max-request-usd 1")
            .status == 1);
  sandbox.write("named.csv", "model,input_tokens,output_tokens\ngpt-4o,100,10\n");
  CHECK(sandbox.run("check --trace named.csv --max-tokens 200k --max-request-usd 1").status == 1);
  sandbox.write("wordy.csv", "input_tokens,output_tokens\n1200,20000\n9000,100\n");
  CHECK(first_failure(sandbox.json(
            "check --trace wordy.csv --api gpt-4o --max-tokens 10k --max-request-usd 1",
            1))["value"] == 20000);
  CHECK(sandbox.run("recommend --trace wordy.csv --api gpt-4o").status == 1);
  sandbox.refuses("sweep --trace wordy.csv,short.csv --api gpt-4o --output short.csv",
                  {"one of the inputs"});
}

TEST_CASE("a failure is put in the user's own terms") {
  const Sandbox sandbox;
  const Value daily =
      sandbox.json("check --api gpt-4o --tokens 4k --requests-per-day 1k --max-monthly-usd 73", 1);
  CHECK(first_failure(daily)["would_pass"]["requests-per-day"] == 240);
  sandbox.refuses(
      "check --model llama3.1-8b --engine llama.cpp --gpu h100 --gpu-layers 9 --tokens 9 "
      "--max-tpot 1s",
      {"every layer"});
  const Value slow = sandbox.json(
      "check --model llama3.1-8b --engine vllm --gpu h100 --tokens 9k --max-tokens 60k --max-ttft "
      "0.1s",
      1);
  CHECK(first_failure(slow)["would_pass"].contains("tokens-and-max-tokens"));
  const Value crowded = sandbox.json(
      "check --tokens 11k --output-tokens 100 --model gemma3-27b --gpu h100 --engine vllm --batch "
      "40 --max-monthly-usd 5000 --requests-per-day 50k",
      1);
  CHECK_FALSE(first_failure(crowded)["would_pass"].contains("batch"));
  const std::string rent =
      "check --model llama3.1-8b --engine vllm --gpu h100 --tokens 2k --requests-per-month 2m";
  CHECK(sandbox.json(rent)["cost"]["batch"] == 64);
  CHECK_FALSE(sandbox.json(rent + " --batch 8")["cost"].contains("batch"));
}

TEST_CASE("what could not be checked is said") {
  Repository repository;
  repository.write("base.json", repository.json("check --record").dump());
  repository.set("/defaults/lora-rank", 16);
  repository.set("/scenarios/new", kTwoScenarios["scenarios"]["contracts"]);
  repository.set("/scenarios/on-prem/api", "gpt-4o");
  const std::string text =
      repository.run("check --baseline base.json --max-increase 10% --format github").out;
  for (const char* warning :
       {"The default lora-rank has no effect", "Growth is not checked for new",
        "on-prem: monthly_usd, which only the baseline has"})
    CHECK(text.find(warning) != std::string::npos);
  repository.write("log.csv", "input_tokens,output_tokens\n100,10\n");
  CHECK(repository.run("check --scenario new --trace log.csv --format github")
            .out.find("leave out passes") != std::string::npos);
  CHECK(repository.run("check --scenario new").out.find("default") == std::string::npos);
}

TEST_CASE("flags leave the scenario file out only if they are a whole scenario") {
  const Repository repository;
  repository.write("log.csv", "model,input_tokens,output_tokens\ngpt-4o,100,10\n");
  CHECK(repository.json("check --trace log.csv")["scenarios"].size() == 2);
  CHECK(
      repository.json("check --scenario contracts --api gpt-4o --tokens 1k")["scenarios"].contains(
          "contracts"));
  CHECK_FALSE(repository.json("check --trace log.csv --max-request-usd 1").contains("scenarios"));
}

TEST_CASE("the longest input is not held against the embedding model in a log") {
  const Sandbox sandbox;
  sandbox.write("log.csv",
                "model,input_tokens,output_tokens\ngpt-4o,900,9\ntext-embedding-3-small,500,0\n");
  const std::string check = "check --trace log.csv --max-request-usd 1 --max-tokens ";
  CHECK(sandbox.run(check + "32k").status == 0);
  CHECK(sandbox.run(check + "200k").status == 1);
}

TEST_CASE("a ceiling names every length that is above it") {
  const Sandbox sandbox;
  sandbox.write("long.csv", "input_tokens,output_tokens\n1000,0\n60000,0\n");
  sandbox.write("short.csv", "input_tokens,output_tokens\n1000,0\n");
  for (const auto& [flags, names] :
       {std::pair{"--tokens 100k", "tokens"},
        {"--tokens 1k --max-tokens 100k", "max-tokens"},
        {"--tokens 100k --max-tokens 100k", "tokens-and-max-tokens"},
        {"--trace long.csv", "longest-logged-input"},
        {"--trace short.csv --max-tokens 100k", "max-tokens"},
        {"--trace long.csv --max-tokens 50k", "longest-logged-input-and-max-tokens"},
        {"--trace long.csv --max-tokens 100k", "longest-logged-input-and-max-tokens"}}) {
    INFO(flags);
    CHECK(first_failure(sandbox.json(std::string("check --model llama3.1-8b --gpu l4 ") + flags,
                                     1))["would_pass"]
              .contains(names));
  }
}

TEST_CASE("a ceiling stays above the tokens that are cached") {
  const std::string check =
      "check --api gpt-4o --tokens 8k --cache-read-tokens 6000 --max-request-usd ";
  CHECK(first_failure(Sandbox().json(check + "0.011", 1))["would_pass"] == Value{{"tokens", 7400}});
  CHECK(first_failure(Sandbox().json(check + "0.001", 1))["would_pass"].empty());
}

TEST_CASE("a log passes once its rows are cut to the ceiling") {
  const Sandbox sandbox;
  const auto write_log = [&](int longest) {
    sandbox.write("log.csv",
                  fmt::format("model,input_tokens,output_tokens\ngpt-4o,{},100\ngpt-4o,{},6000\n",
                              longest, std::min(longest, 125'000)));
  };
  for (const std::string host :
       {"--model llama3.1-8b --gpu l4 --engine vllm", "--max-request-usd 1"}) {
    INFO(host);
    write_log(150'000);
    const std::string check = "check --trace log.csv " + host;
    const int ceiling =
        first_failure(sandbox.json(check, 1))["would_pass"].at("longest-logged-input");
    write_log(ceiling);
    CHECK(sandbox.run(check).status == 0);
    write_log(ceiling + 1);
    CHECK(sandbox.run(check).status == 1);
  }
}

TEST_CASE("stated lengths are checked beside a log, whatever else it holds") {
  const Sandbox sandbox;
  sandbox.write("log.csv", "model,input_tokens,output_tokens\ngpt-4o,1000,100\ngpt-5,200000,100\n");
  CHECK(first_failure(sandbox.json("check --trace log.csv --max-tokens 150k --max-request-usd 1",
                                   1))["value"] == 150'100);
  sandbox.write("log.csv", "input_tokens,output_tokens\n1000,100\n90000,100\n");
  const Value result = sandbox.json(
      "check --trace log.csv --model llama3.1-8b --gpu h100 --output-tokens 50000 --api gpt-4o", 1);
  CHECK(first_failure(result)["value"] == 140'000);
  CHECK(result["checks"].back()["value"] == 50'000);  // past the API's limit on output
  CHECK(result["warnings"].dump().find("leaves out output-tokens") != std::string::npos);
}

TEST_CASE("a file that only looks like a checkpoint's can be replaced") {
  const Sandbox sandbox;
  for (const std::string name : {"config.json", "run-config.json"}) {
    sandbox.write(name, "old");
    CHECK(sandbox.run("estimate --model gpt2 --tokens 1k --output " + name).status == 0);
  }
}

TEST_CASE("dollars are the dearest API's, or else the rent of whole GPUs") {
  const Sandbox sandbox;
  CHECK(
      sandbox.json(
          "check --api gpt-4o-mini,gpt-4o --tokens 100k --max-request-usd 1")["cost"]
                                                                             ["per_request_usd"] ==
      0.25);
  const std::string own =
      "--model llama3.1-8b --engine vllm --gpu h100 --gpu-hour-usd 2 --tokens 20k";
  CHECK(sandbox.json("check " + own)["cost"]["monthly_usd"] == 2 * 730);
  CHECK(sandbox.json("check --requests-per-month 9m " + own)["cost"]["monthly_usd"] ==
        sandbox.json("recommend --requests-per-month 9m " + own)["recommendation"]["monthly_usd"]);
}

TEST_CASE("a gate cannot pass by accident") {
  Repository repository;
  repository.refuses("check --model gpt2 --tokens 100", {"no budget"});
  repository.refuses("check --api gpt-4o --tokens 100 --max-monthly-usd 5",
                     {"--requests-per-month"});
  repository.refuses("check --model gpt2 --tokens 100 --gpu 48GiB --max-ttft 1s",
                     {"--max-ttft", "speed"});
  repository.refuses("check --api gpt-4o --tokens 100 --max-request-usd 5 --max-memory 1GiB",
                     {"--max-memory", "no effect"});
  repository.refuses("check --max-increase 10%", {"--baseline"});
  repository.refuses("check --scenario contract", {"contracts"});
  repository.set("/scenarios/contracts/max-monthly-usd", nullptr);
  repository.refuses("check", {"scenarios.contracts", "no budget"});
  repository.set("/scenarios/contracts/max-montly-usd", 1);
  repository.refuses("check", {"max-montly-usd", "max-monthly-usd"});
}

TEST_CASE("a bad default is reported with its file, once, and the scenario that read it") {
  Repository repository;
  repository.set("/defaults/output-tokens", "n/a");
  repository.refuses("check",
                     {"attncost: attncost.json: scenarios.contracts: defaults.output-tokens: "});
}

TEST_CASE("a baseline bounds growth, and tells the user's change from a price update") {
  Repository repository;
  repository.set("/scenarios/contracts/max-monthly-usd", 1e6);
  REQUIRE(repository.run("check --record --output base.json").status == 0);
  const std::string compare = "check --baseline base.json --max-increase ";
  CHECK(repository.json(compare + "0%")["scenarios"]["contracts"]["causes"].empty());

  repository.set("/scenarios/contracts/requests-per-month", 110000);
  CHECK(repository.run(compare + "10%").status == 0);
  CHECK(
      repository.json(compare + "9.99%", 1)["scenarios"]["contracts"]["causes"] ==
      Value::parse(
          R"([{"kind": "input", "name": "requests-per-month", "before": "100,000", "after": "110,000"}])"));

  repository.set("/scenarios/contracts/requests-per-month", 100000);
  repository.write(".config/attncost/prices/mine.json",
                   R"({"models": {"claude-sonnet-4-6": {"input": 6, "output": 15}}})");
  const Value causes = repository.json(compare + "10%", 1)["scenarios"]["contracts"]["causes"];
  REQUIRE(causes.size() == 1);
  CHECK(causes[0]["kind"] == "price");
  repository.refuses(compare + "10", {"10%"});
}

TEST_CASE("a baseline shows scenarios that came and went, and a new release") {
  Repository repository;
  Value base = repository.json("check");
  base["tool_version"] = "0.0.1";
  base["scenarios"]["on-prem"]["memory"]["total_bytes"] = 1000;
  repository.write("base.json", base.dump());
  repository.drop("contracts");
  repository.set("/scenarios/chat", {{"api", "gpt-4o"}, {"tokens", 100}, {"max-request-usd", 1}});
  const Value result = repository.json("check --baseline base.json");
  CHECK(result["baseline"]["added"] == Value{"chat"});
  CHECK(result["baseline"]["removed"] == Value{"contracts"});
  CHECK(result["scenarios"]["on-prem"]["causes"][0]["kind"] == "tool");
  repository.drop("on-prem");
  repository.refuses("check --baseline base.json", {"base.json", "nothing can be compared"});
  repository.refuses("check --baseline attncost.json", {"--record"});
}

TEST_CASE("an estimate's JSON serves as a baseline") {
  const Sandbox sandbox;
  REQUIRE(sandbox.run("estimate --model gpt2 --tokens 500 --json --output base.json").status == 0);
  const std::string check = "check --baseline base.json --max-increase 0% --model gpt2 --tokens ";
  CHECK(sandbox.run(check + "500").status == 0);
  sandbox.refuses("check --baseline base.json --max-increase 1% --api gpt-4o --tokens 500",
                  {"none of this scenario's figures"});
  CHECK(
      sandbox.json(check + "1000", 1)["causes"] ==
      Value::parse(R"([{"kind": "input", "name": "tokens", "before": "500", "after": "1,000"}])"));
}

TEST_CASE("a scenario file reads the same however it was saved, and in the order written") {
  const Sandbox sandbox;
  sandbox.write("team/model.json", R"({"model_type": "gpt2"})");
  sandbox.write(
      "team/a.json",
      R"({"scenarios": {"z": {"model": "model.json", "tokens": 1000, "gpu": "h100"}, "a": {"api": "gpt-4o", "tokens": 1, "max-request-usd": 1}}})");
  sandbox.write(
      "team/b.json",
      "\xEF\xBB\xBF{\"scenarios\": {\"z\": {\"Model\": \"model.json\",\r\n\"max_model_len\": "
      "\"1k\", \"--gpu\": \"H100\"},\r\n"
      "\"a\": {\"API\": [\"gpt-4o\"], \"tokens\": \"1\", \"max_request_usd\": \"$1\"}}}\r\n");
  const std::string text = sandbox.run("check team/a.json").out;
  CHECK(text.find("\nz ") < text.find("\na "));
  CHECK(sandbox.run("check team/b.json").out == text);
  sandbox.write("c.json", R"({"scenarios": {"a": {"tokens": 1, "max-model-len": 2}}})");
  sandbox.refuses("check c.json", {"set twice"});
  sandbox.write(
      "c.json",
      R"({"scenarios": {"a": {"model": "gpt2", "tokens": 1, "gpu": "h100", "max-memory": NaN}}})");
  sandbox.refuses("check c.json", {"max-memory", "NaN"});
  sandbox.write("c.json", R"({"format_version": 2, "scenarios": {}})");
  sandbox.refuses("check c.json", {"format_version"});
}

TEST_CASE("each command takes the scenarios that it can answer, and flags override them") {
  Repository repository;
  CHECK(repository.json("cost attncost.json")["cost"]["monthly_usd"] == 44550);
  CHECK(repository.json("cost attncost.json --requests-per-day 12")["cost"]["monthly_usd"] ==
        162.6075);
  CHECK(repository.json("estimate attncost.json --tokens 1K")["inputs"]["tokens"] == 1024);
  CHECK(repository.json("recommend attncost.json")["scenarios"].size() == 2);
  repository.refuses("estimate attncost.json --checkpointing", {"--checkpointing", "--train"});
  repository.set("/scenarios/on-prem/lora-rank", 8);
  repository.refuses("estimate attncost.json", {"scenarios.on-prem.lora-rank", "--train"});
}

TEST_CASE("a file of too many scenarios is refused") {
  const Sandbox sandbox;
  Value file;
  for (int number = 0; number <= 10'000; ++number)
    file["scenarios"][std::to_string(number)] = Value::object();
  sandbox.write("attncost.json", file.dump());
  sandbox.refuses("check", {"limit of 10,000"});
}

TEST_CASE("the starter file passes, and never replaces another") {
  const Sandbox sandbox;
  CHECK(sandbox.shell("attncost check --init && attncost check").status == 0);
  sandbox.refuses("check --init", {"attncost.json", "exists"});
}

}  // namespace attncost::test
