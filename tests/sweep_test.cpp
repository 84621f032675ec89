#include "support/support.hpp"

namespace attncost::test {
namespace {

Value column(const std::string& flags, const std::string& key) {
  Value values = Value::array();
  const Value result = Sandbox().json("sweep " + flags);
  for (const Value& point : result["points"]) values.push_back(point.at(key));
  return values;
}

}  // namespace

TEST_CASE("a sweep takes lists and each kind of range") {
  const std::string api = "--api gpt-4o --tokens ";
  CHECK(column(api + "1000..1002", "tokens") == Value{1000, 1001, 1002});
  CHECK(column(api + "1k..3500+1k", "tokens") == Value{1000, 2000, 3000});
  CHECK(column(api + "1K..4Kx2 9", "tokens") == Value{1024, 2048, 4096, 9});
  CHECK(column(api + "1k,2k 128,000", "tokens") == Value{1000, 2000, 128000});
  CHECK(column("--tokens 1m --input-price 0.5..1+0.25", "per_request_usd") == Value{0.5, 0.75, 1});
  for (const char* range : {"5..1", "1..9+0", "1..9x1", "0..9x2", "1..many"})
    Sandbox().refuses("sweep " + api + range, {"--tokens", "range"});
  Sandbox().refuses("sweep " + api + "100,200", {"one number or several"});
  Sandbox().refuses("sweep --model gpt2 --tokens 1..1m --batch 1..1m", {"limit"});
}

TEST_CASE("each point equals the single answer") {
  const Sandbox sandbox;
  const Value swept = sandbox.json(
      "sweep --model llama3.1-8b gpt-oss-20b --engine vllm llama.cpp transformers --gpu h100 l40s "
      "--tokens 4k 64k --limits");
  REQUIRE(swept["points"].size() == 24);
  for (const Value& point : swept["points"]) {
    CAPTURE(point);
    const Value one = sandbox.json(
        fmt::format("estimate --model {} --engine {} --gpu {} --tokens {}", point["model"].dump(),
                    point["engine"].dump(), point["gpu"].dump(), point["tokens"].dump()));
    CHECK(point["total_bytes"] == one["memory"]["total_bytes"]);
    CHECK(point["fits"] == one["fit"]["fits"]);
    CHECK(point["max_tokens"] == one["fit"]["max_tokens"]);
    CHECK(point["tpot_seconds"] ==
          (point["fits"] == true ? one["latency"]["tpot_seconds"] : Value()));
  }
  CHECK(column("--api gpt-4o --task lookup --tokens 4k 100k", "strategy") == Value{"full", "rag"});
}

TEST_CASE("an impossible point is a row with its reason, and a sweep of nothing else is an error") {
  const Value notes = column("--model llama3.1-8b --tokens 1k --tp 3 2", "note");
  CHECK(notes[0].get<std::string>().find("cannot be split") != std::string::npos);
  CHECK(notes[1].is_null());
  CHECK(column("--model gpt2 --tokens 1K 2K", "note") == Value{nullptr, "past the context window"});
  Sandbox().refuses("sweep --model lama3.1-8b --tokens 1k 2k", {"llama3.1-8b"});
  Sandbox().refuses("sweep --model gpt2 --tokens 1 2 --lora-rank 8", {"--train"});
}

TEST_CASE("each log in a sweep gives its own lengths, and a pipe is read once") {
  const Sandbox sandbox;
  sandbox.write("short.csv", "input_tokens,output_tokens\n100,10\n");
  sandbox.write("long.csv", "input_tokens,output_tokens\n9000,900\n");
  const std::string sweep = "sweep --model llama3.1-8b --trace ";
  const Value points = sandbox.json(sweep + "long.csv short.csv")["points"];
  CHECK(points[1]["total_bytes"] == sandbox.json(sweep + "short.csv")["points"][0]["total_bytes"]);

  const std::string piped = "cat long.csv | attncost sweep --trace - --format csv --api gpt-4o ";
  CHECK(sandbox.shell(piped + "--requests-per-month 10 20 | cut -d, -f3").out ==
        "monthly_usd\n0.315\n0.63\n");
  CHECK(sandbox.shell(piped + "gpt-4o-mini").out.find("save it to a file") != std::string::npos);
}

TEST_CASE("points come out in order, however many cores work them out") {
  const Value tokens = column("--model qwen3-8b --train --tokens 1..3000", "tokens");
  for (int at = 0; at < 3000; ++at) REQUIRE(tokens[at] == at + 1);
}

TEST_CASE("scenarios with one fault are each blamed for their own") {
  const Sandbox sandbox;
  sandbox.write(
      "s.json",
      R"({"defaults": {"model": "gpt2"}, "scenarios": {"a": {"gpu": "h10x"}, "b": {"gpu": "h10x"}, "c": {"gpu": "h100"}}})");
  const std::string note = sandbox.json("sweep s.json --tokens 1k")["points"][1]["note"];
  CHECK(note.find("scenarios.b.gpu") != std::string::npos);
}

TEST_CASE("a sweep keeps every row where no thread can start") {
  // A thread's stack is as large as this limit, which is a terabyte.
  CHECK(Sandbox()
            .shell("ulimit -s 1000000000; attncost sweep --model gpt2 --tokens 1..2000 --format "
                   "csv | wc -l")
            .out == "2001\n");
}

TEST_CASE("a long sweep keeps every row, in every format") {
  const Sandbox sandbox;
  const std::string sweep = "attncost sweep --api gpt-4o --tokens 1..2500 ";
  CHECK(sandbox.shell(sweep + "| wc -l").out == "2501\n");
  CHECK(sandbox.shell(sweep + "--format csv | tail -1").out == "2500,0.00625,\n");
  CHECK(column("--api gpt-4o --tokens 1..2500", "tokens").size() == 2500);
}

}  // namespace attncost::test
