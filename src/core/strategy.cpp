#include "attncost/core/strategy.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "attncost/core/dtype.hpp"

namespace attncost {
namespace {

constexpr Count kOnce = 1000;
// A usual passage for retrieval, and how far each begins after the one before.
constexpr Count kPassageTokens = 512;
constexpr Count kPassageStep = 460;

}  // namespace

std::string_view key_of(Strategy strategy) {
  static constexpr std::array<std::string_view, 6> kKeys{"standard", "flash", "full",
                                                         "chunking", "rag",   "self-route"};
  return kKeys.at(static_cast<std::size_t>(strategy));
}

Usage Plan::longest() const {
  Usage longest;
  for (const Calls& group : calls) {
    const Usage usage = longest_call(group.call);
    if (usage.input + usage.output > longest.input + longest.output) longest = usage;
  }
  return longest;
}

double Plan::count() const {
  double sum = 0;
  for (const Calls& group : calls)
    sum += static_cast<double>(group.thousandths * group.call.passes) / kOnce;
  return sum;
}

Plan full_plan(const Workload& request) { return {{{request}}}; }

Plan chunked_plan(const Workload& request, const Chunking& chunking) {
  if (request.prompt <= chunking.size) return full_plan(request);
  Plan plan;
  const auto add = [&](Tokens input, Tokens output, Count times, bool is_document) {
    if (times == 0) return;
    Workload call = request;
    call.prompt = chunking.instructions + input;
    call.output = output;
    // Summaries differ from one pass to the next, so only the document's chunks can be cached.
    if (!is_document) call.passes = 1;
    plan.calls.push_back({call, times * kOnce * (is_document ? 1 : request.passes)});
  };
  Tokens input = request.prompt;
  for (bool is_document = true; input > chunking.size; is_document = false) {
    // Summaries are packed whole, and need no overlap.
    const Tokens size = is_document
                            ? chunking.size
                            : chunking.summary * (chunking.size.value() / chunking.summary.value());
    const Tokens step = is_document ? size - chunking.overlap : size;
    const Count whole = ceil_div((input - size).value(), step.value());
    add(size, chunking.summary, whole, is_document);
    add(input - step * whole, chunking.summary, 1, is_document);
    input = chunking.summary * (whole + 1);
    plan.written_first += chunking.summary;
  }
  add(input, request.output, 1, false);
  return plan;
}

Plan rag_plan(const Workload& request, const Retrieval& retrieval) {
  Workload question = request;
  question.prompt = std::min(request.prompt, retrieval.retrieved);
  question.passes = 1;  // each retrieves other passages
  const Count passages = ceil_div(request.prompt.value(), kPassageStep);
  const Tokens embedded = request.prompt + Tokens(kPassageTokens - kPassageStep) * (passages - 1);
  return {{{question, request.passes * kOnce}},
          Tokens(ceil_div(embedded.value(), retrieval.requests_per_document)),
          kFp32.bytes(Wide{passages} * retrieval.embedding_size)};
}

Plan self_route_plan(const Workload& request, const Retrieval& retrieval) {
  Plan plan = rag_plan(request, retrieval);
  plan.written_first = request.output;
  // Each pass is routed on its own, and those of one request that are routed share a cache. They
  // are taken to be spread evenly over the requests that have any.
  const Count routed = request.passes * std::llround(retrieval.route_share * kOnce);
  if (routed == 0) return plan;
  const double with_any =
      1 - std::pow(1 - retrieval.route_share, static_cast<double>(request.passes));
  const Count requests =
      std::clamp<Count>(std::llround(with_any * kOnce), ceil_div(routed, request.passes), routed);
  for (const auto& [passes, thousandths] :
       {std::pair{routed / requests, requests - routed % requests},
        {routed / requests + 1, routed % requests}}) {
    if (thousandths > 0)
      plan.calls.emplace_back(Plan::Calls{request, thousandths}).call.passes = passes;
  }
  return plan;
}

}  // namespace attncost
