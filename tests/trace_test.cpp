#include <random>

#include "attncost/core/traffic.hpp"
#include "support/support.hpp"

namespace attncost::test {
namespace {

Value priced_log(const std::string& log, const std::string& flags = "") {
  const Sandbox sandbox;
  sandbox.write("log", log);
  return sandbox.json("cost --trace - <log " + flags)["cost"];
}

void refuses_log(const std::string& log, const std::vector<std::string>& parts,
                 const std::string& flags = "") {
  const Sandbox sandbox;
  sandbox.write("log.txt", log);
  sandbox.refuses("cost --trace log.txt " + flags, parts);
}

}  // namespace

TEST_CASE("every provider's usage object gives the same bill for the same call") {
  // 10,000 tokens in, 6,000 of them cached; 500 out, 200 of them reasoning.
  const std::string usage = GENERATE(
      R"("usage": {"prompt_tokens": 10000, "prompt_tokens_details": {"cached_tokens": 6000, "audio_tokens": 0}, "completion_tokens": 500, "completion_tokens_details": {"reasoning_tokens": 200}, "total_tokens": 10500})",
      R"("usage": {"input_tokens": 10000, "input_tokens_details": {"cached_tokens": 6000}, "output_tokens": 500, "output_tokens_details": {"reasoning_tokens": 200}})",
      R"("usage": {"input_tokens": 4000, "cache_read_input_tokens": 6000, "cache_creation_input_tokens": null, "output_tokens": 500})",
      R"("usageMetadata": {"promptTokenCount": 9900, "toolUsePromptTokenCount": 100, "cachedContentTokenCount": 6000, "candidatesTokenCount": 300, "thoughtsTokenCount": 200})",
      R"("usage": {"inputTokens": 4000, "cacheReadInputTokens": 6000, "outputTokens": 500, "totalTokens": 10500})",
      R"("usage": {"prompt_tokens": 10000, "prompt_cache_hit_tokens": 6000, "prompt_cache_miss_tokens": 4000, "completion_tokens": 500})",
      R"("usage": {"prompt_tokens": 10000, "prompt_tokens_details": {"cached_tokens": 6000}, "completion_tokens": 300, "completion_tokens_details": {"reasoning_tokens": 200}, "total_tokens": 10500})",
      R"("usage": {"prompt_tokens": 10000, "cache_read_input_tokens": 6000, "prompt_tokens_details": {"cached_tokens": 6000}, "completion_tokens": 500})");
  INFO(usage);
  const Value cost = priced_log(
      R"({"model": "gpt-4o", "content": [{"input": {"model": "decoy", "output_tokens": 9999}}], )" +
      usage + "}");
  CHECK(cost["input_tokens"] == 10000);
  CHECK(cost["output_tokens"] == 500);
  CHECK(cost["total_usd"] == 0.0225);
}

TEST_CASE("thinking, one-hour writes and batch results are billed at their own rates") {
  CHECK(
      priced_log(
          R"({"modelVersion": "gemini-3.1-pro-preview", "usageMetadata": {"promptTokenCount": 324, "candidatesTokenCount": 1364, "thoughtsTokenCount": 495}})")
          ["total_usd"] == 0.022956);
  CHECK(
      priced_log(
          R"({"model": "claude-opus-4-6", "usage": {"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 200000, "cache_creation": {"ephemeral_1h_input_tokens": 100000}}})")
          ["total_usd"] == 1.625);
  CHECK(
      priced_log(
          R"({"custom_id": "a", "response": {"body": {"model": "gpt-4o", "usage": {"prompt_tokens": 1000, "completion_tokens": 0}}}})")
          ["total_usd"] == 0.00125);
}

TEST_CASE("streamed lines of one message are billed once, at their final count") {
  std::string log;
  for (const auto& [id, output] : {std::pair{"a", 9}, {"b", 1}, {"a", 9}, {"a", 159}}) {
    log +=
        fmt::format(
            R"({{"message": {{"id": "{}", "model": "claude-haiku-4-5", "usage": {{"input_tokens": 100, "output_tokens": {}}}}}}})",
            id, output) +
        '\n';
  }
  const Value cost = priced_log(log);
  CHECK(cost["requests"] == 2);
  CHECK(cost["output_tokens"] == 160);
}

TEST_CASE("lines are merged throughout a long log, while their message is recent") {
  const auto line = [](int id) {
    return fmt::format(R"({{"id": "{}", "usage": {{"input_tokens": 1, "output_tokens": 1}}}})",
                       id) +
           '\n';
  };
  std::string log;
  for (int id = 0; id < 120'000; ++id) log += line(id) + line(std::max(id - 40'000, 0));
  CHECK(priced_log(log + line(0), "--api gpt-4o")["requests"] == 120'001);
}

TEST_CASE("calls that only share an id are each billed") {
  const auto requests = [](const std::string& first, const std::string& second) {
    Value a = Value::parse(
        R"({"id": "chatcmpl-7", "model": "gpt-4o", "usage": {"prompt_tokens": 9, "completion_tokens": 1}})");
    a.merge_patch(Value::parse(first));
    Value b = a;
    b.merge_patch(Value::parse(second));
    return priced_log(fmt::format("{0}\n{1}\n{0}\n{1}", a.dump(), b.dump()))["requests"];
  };
  const std::string more_input = R"({"usage": {"prompt_tokens": 10}})";
  const std::string more_output = R"({"usage": {"completion_tokens": 2}})";
  CHECK(requests("{}", more_output) == 1);
  CHECK(requests("{}", more_input) == 2);
  CHECK(requests("{}", R"({"model": "o3"})") == 2);
  CHECK(requests(R"({"created": 1})", R"({"created": 2})") == 2);
  CHECK(requests(R"({"object": "chat.completion"})", more_output) == 2);
  CHECK(requests(R"({"id": "msg_7"})", more_input) == 1);
  CHECK(requests(R"({"id": "chatcmpl-B9MBs8CjcvOU2jLn4n570", "object": "chat.completion.chunk"})",
                 R"({"object": "chat.completion"})") == 1);
  CHECK(requests(R"({"id": null, "responseId": "x"})", more_input) == 1);
}

TEST_CASE("the total says where cached and thinking tokens lie") {
  const Value thinking = priced_log(
      R"({"model": "gemini-2.5-pro", "usage": {"prompt_tokens": 800, "completion_tokens": 100, "total_tokens": 1700}})");
  CHECK(thinking["output_tokens"] == 900);
  const Value inside = priced_log(
      R"({"model": "gemini-2.5-pro", "usageMetadata": {"promptTokenCount": 800, "candidatesTokenCount": 900, "thoughtsTokenCount": 700, "totalTokenCount": 1700}})");
  CHECK(inside["output_tokens"] == 900);
  // 1,000 plain tokens at $3 and 9,000 cached ones at $0.30, with 100 of output at $15.
  const std::string counts = GENERATE(
      R"("inputTokens": 1000, "cacheReadTokens": 9000, "outputTokens": 100)",
      R"("prompt_tokens": 1000, "cache_read_input_tokens": 9000, "completion_tokens": 100)",
      R"("input_tokens": 10000, "cache_read_input_tokens": 9000, "output_tokens": 100)",
      R"("input_tokens": 10000, "input_token_details": {"cache_read": 9000}, "output_tokens": 100)");
  INFO(counts);
  const std::string start = R"({"model": "claude-sonnet-4-6", "usage": {"total_tokens": 10100, )";
  CHECK(priced_log(start + counts + "}}")["total_usd"] == 0.0072);
  refuses_log(start + R"("input_tokens": 1000, "output_tokens": 100}})", {"9000 tokens"});
  refuses_log(start + R"("prompt_tokens": 1000, "completion_tokens": 100}})", {"9000 tokens"});
}

TEST_CASE("cache writes are billed by their lifetime, however they are listed") {
  // 1,000 tokens at $3.75 and 2,000 at $6.
  const std::string usage = GENERATE(
      R"({"inputTokens": 0, "outputTokens": 0, "cacheWriteInputTokens": 3000, "cacheDetails": [{"ttl": "1h", "inputTokens": 2000}, {"inputTokens": 1000, "ttl": "5m"}]})",
      R"({"input_tokens": 3000, "output_tokens": 0, "input_token_details": {"cache_creation": 3000, "ephemeral_1h_input_tokens": 2000}})",
      R"({"input_tokens": 3000, "output_tokens": 0, "input_token_details": {"cache_creation": 0, "ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 2000}})");
  INFO(usage);
  CHECK(priced_log(R"({"model": "claude-sonnet-4-6", "usage": )" + usage + "}")["total_usd"] ==
        0.01575);
}

TEST_CASE("compaction and an advisor are billed beside their message, once") {
  const std::string line =
      R"({"id": "msg_1", "model": "claude-haiku-4-5", "usage": {"input_tokens": 1000, "output_tokens": 100, "iterations": [)"
      R"({"type": "compaction", "input_tokens": 50000, "output_tokens": 200}, {"type": "message", "input_tokens": 1000, "output_tokens": 100},)"
      R"({"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 2000, "output_tokens": 400}]}})";
  CHECK(priced_log(line + '\n' + line)["total_usd"] == 0.0725);
}

TEST_CASE("a stream's events and a run's totals are not billed again") {
  const std::string start =
      R"({"type": "message_start", "message": {"type": "message", "model": "claude-haiku-4-5", "usage": {"input_tokens": 1000, "output_tokens": 1}}})"
      "\n";
  const std::string delta = R"({"type": "message_delta", "usage": {"output_tokens": 200}})"
                            "\n";
  const std::string full_delta =
      R"({"type": "message_delta", "usage": {"input_tokens": 1000, "output_tokens": 200}})"
      "\n";
  const std::string turn =
      R"({"type": "assistant", "message": {"id": "msg_1", "type": "message", "usage": {"input_tokens": 1000, "output_tokens": 1}}})"
      "\n";
  const std::string totals =
      R"({"type": "result", "result": "done", "usage": {"input_tokens": 1000, "output_tokens": 200}})"
      "\n";
  for (const std::string& log :
       {start + delta + start + "{\"type\": \"ping\"}\n" + full_delta, full_delta + full_delta,
        turn + turn + totals + totals, totals + totals}) {
    INFO(log);
    const Value cost = priced_log(log, "--api claude-haiku-4-5");
    CHECK(cost["requests"] == 2);
    CHECK(cost["total_usd"] == 0.004);
  }
  refuses_log(start + start + delta + delta, {"line 4", "several messages"});
}

TEST_CASE("a row of totals is told from an ordinary row, wherever its label is") {
  const std::string rows = "day,task,input_tokens,output_tokens\n1,a,100,0\n2,b,300,0\n";
  for (const char* last : {",Total,100,0", "3,Total,400,0", ",,400,0"})
    refuses_log(rows + last, {"line 4", "totals"}, "--api gpt-4o");
  refuses_log(rows + "All,,400,0", {"line 4", "totals"}, "--api gpt-4o");
  CHECK(priced_log(rows + "All,,50,0", "--api gpt-4o")["requests"] == 3);
  CHECK(priced_log(rows + "3,sum,50,0\n4,,450,0", "--api gpt-4o")["requests"] == 4);
  CHECK(priced_log(rows + ",,400,7", "--api gpt-4o")["requests"] == 3);
  CHECK(priced_log("token_count,input_tokens,output_tokens\nn/a,1,1", "--api gpt-4o")["requests"] ==
        1);
}

TEST_CASE("a maker's way of counting is followed whatever the case of its model's name") {
  CHECK(
      priced_log(
          R"({"model": "Gemini-2.5-Pro", "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 150}})",
          "--api gpt-4o")["output_tokens"] == 50);
}

TEST_CASE("a cache's minimum is held against each call that another model made") {
  const std::string header = "num_model_requests,model,input_tokens,cached_tokens,output_tokens\n";
  const auto dollars = [&](const std::string& row, const std::string& api) {
    return priced_log(header + row, "--api " + api)["total_usd"];
  };
  CHECK(dollars("1000,gpt-4o,2000000,1100000,0", "claude-haiku-4-5") == 2);
  CHECK(dollars("1,gpt-4o-mini,2000,512,0", "gpt-4o") == 0.005);
  CHECK(dollars("1,unheard-of,2000,512,0", "gpt-4o") == 0.005);
  for (const std::string own :
       {"gpt-4o", "openai/GPT-4o", "azure/gpt-4o", "gpt-4o-unlisted-preview", ""})
    CHECK(dollars("1," + own + ",2000,512,0", "gpt-4o") == 0.00436);
}

TEST_CASE("a row that sums up requests is billed, unless their lengths would matter") {
  const std::string header = "num_model_requests,model,batch,input_tokens,output_tokens\n";
  const Sandbox sandbox;
  sandbox.write("log", header + "1000,gpt-4o,False,2000000,0\n0,,,0,0\n2,gpt-5.4,True,200000,0");
  const Value cost = sandbox.json("cost --trace log")["cost"];
  CHECK(cost["requests"] == 1002);
  CHECK(cost["total_usd"] == 5.25);
  CHECK(cost["requests_past_window"] == 0);
  sandbox.refuses("estimate --model qwen3-8b --trace log", {"num_model_requests"});
  refuses_log(header + "1000,gpt-5.4,False,2000000,0", {"num_model_requests", "272,001"});
  refuses_log(header + "1,deepseek-v4-pro,True,1,0", {"batch call", "--prices"});
}

TEST_CASE("audio and special terms are refused in each provider's words") {
  const auto line = [](const std::string& extra) {
    return R"({"model": "gpt-4o", "usage": {"input_tokens": 1000, "output_tokens": 0, )" + extra +
           "}}";
  };
  for (
      const char* extra :
      {R"("promptTokensDetails": [{"modality": "TEXT", "tokenCount": 1}, {"tokenCount": 9, "modality": "AUDIO"}])",
       R"("input_audio_tokens": 9)", R"("output_token_details": {"audio": 9})",
       R"("trafficType": "ON_DEMAND_PRIORITY")", R"("serviceTier": {"type": "flex"})",
       R"("input_token_details": {"priority": 1000})", R"("speed": "fast")",
       R"("inference_geo": "us")"}) {
    refuses_log(line(extra), {"not modelled"});
  }
  for (
      const char* extra :
      {R"("promptTokensDetails": [{"modality": "IMAGE", "tokenCount": 9}], "trafficType": "ON_DEMAND")",
       R"("serviceTier": {"type": "default"}, "priority": 1, "audio": "a.wav")",
       R"("speed": "standard", "inference_geo": "not_available", "iterations": [])"}) {
    CHECK(priced_log(line(extra))["total_usd"] == 0.0025);
  }
}

TEST_CASE("a line that is too long to hold can be skipped") {
  const std::string row = R"({"model": "gpt-4o", "input_tokens": 1000, "output_tokens": 0})"
                          "\n";
  const std::string log = row + std::string(17 << 20, 'x') + '\n' + row;
  refuses_log(log, {"line 2", "8 MiB"});
  const Value cost = priced_log(log, "--skip-bad-rows");
  CHECK(cost["requests"] == 2);
  CHECK(cost["skipped_rows"] == 1);
}

TEST_CASE("a CSV file reads the same however it was saved") {
  const std::string log =
      GENERATE("model,input_tokens,output_tokens\ngpt-4o,1200,80\ngpt-4o,3400,20",
               "\xEF\xBB\xBFUsage for \"May\r\n\r\nModel;Input Tokens;Output "
               "Tokens\r\ngpt-4o;1200;80\r\n;;\r\nGPT-4o; 3400 ;20\r\n",
               "model,input_tokens,output_tokens\rgpt-4o,1200,80\rgpt-4o,3400,20\r",
               "\tnote\tMODEL\tContextTokens\tGeneratedTokens\n\t\"two\n\nlines\"\tgpt-4o\t1200."
               "0\t80\n\t\tgpt-4o\t3,400\t20\n",
               "Timestamp,Model,Request tokens,Response tokens,Total "
               "tokens\n5,gpt-4o,\"1,200\",80,1280\nTimestamp,Model,Request tokens,Response "
               "tokens,Total tokens\n6,gpt-4o,3400,20,3420\n");
  INFO(log);
  CHECK(priced_log(log)["total_usd"] == 0.0125);
}

TEST_CASE("each request picks its own tier, and the log can be repriced") {
  const std::string log =
      "model,input_tokens,output_tokens\ngemini-2.5-pro,150000,100\ngemini-2.5-pro,150000,"
      "100\ngemini-2.5-pro,200001,100\n";
  CHECK(priced_log(log)["total_usd"] == 0.8785025);
  const Value repriced = priced_log(log, "--api gpt-4o,claude-haiku-4-5");
  CHECK(repriced["as_logged_usd"] == 0.8785025);
  CHECK(repriced["total_usd"] == 0.501501);
  CHECK(repriced["requests_past_window"] == 1);
  CHECK(repriced["ranking"][1]["share_past_window"] == 1);
}

TEST_CASE("a row that cannot be used stops the run with its line, or is counted") {
  const std::string header = "model,input_tokens,output_tokens\ngpt-4o,1000,0\n";
  for (const std::string row : {"gpt-4o,lots,1", "gpt-4o,-5,1", "gpt-4o,1.200,1", "gpt-4o,1,200,1",
                                "gpt-4o,,1", "quokka,1,1", ",1,1", "Total,1000,0"}) {
    INFO(row);
    refuses_log(header + row, {"log.txt: line 3"});
    const Value cost = priced_log(header + row, "--skip-bad-rows");
    CHECK(cost["skipped_rows"] == 1);
    CHECK(cost["total_usd"] == 0.0025);
  }
  refuses_log(header + "gpt-4o,\"1,1\n", {"quote"});
  refuses_log("a,b\n1,2\n", {"no header"});
  refuses_log("", {"no requests"});
  refuses_log(R"({"model": "gpt-4o", "usage": {"prompt_tokens": 1)", {"line 1", "JSON"});
  refuses_log(
      R"({"model": "gpt-4o", "service_tier": "priority", "input_tokens": 1, "output_tokens": 1})",
      {"priority"});
  refuses_log("{\"a\": " + std::string(100'000, '['), {"nested deeper"});
  refuses_log(std::string(9 << 20, 'x'), {"8 MiB"});
}

TEST_CASE("percentiles are within 0.1% of the sorted lengths") {
  std::mt19937 random(2);
  LengthHistogram histogram;
  std::vector<Count> lengths;
  while (lengths.size() < 1000) {
    lengths.push_back(static_cast<Count>(random() % kMaxTokens >> random() % 28));
    histogram.add(Tokens(lengths.back()));
  }
  std::ranges::sort(lengths);
  for (Count percent = 1; percent <= 100; ++percent) {
    CHECK(relative_error(histogram.percentile(percent).as_double(), lengths[percent * 10 - 1]) <
          0.001);
  }
}

TEST_CASE("estimate sizes a reserved and a paged cache for a log") {
  const Sandbox sandbox;
  sandbox.write("log.jsonl", R"({"input_length": 600, "output_length": 100, "hash_ids": [0, 1]}
{"input_length": 1100, "output_length": 200, "hash_ids": [0, 2, 1]})");
  const Value out =
      sandbox.json("estimate --model opt13b --engine ideal --gpu 40GiB --trace log.jsonl");
  const Value& traffic = out["traffic"];
  CHECK(out["inputs"]["tokens"] == 1300);
  CHECK(relative_error(traffic["reserved"]["share_used"], 2000.0 / 4096) < 1e-12);
  CHECK(relative_error(traffic["paged"]["share_used"], 2000.0 / (704 + 1312)) < 1e-12);
  CHECK(traffic["reserved"]["users"] == 10);
  CHECK(traffic["paged"]["users"] == 20);
  CHECK(traffic["prefix_hit_rate"] == 512.0 / 1700);
}

}  // namespace attncost::test
