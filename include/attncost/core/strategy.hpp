#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "attncost/core/workload.hpp"

namespace attncost {

enum class Strategy : std::uint8_t { standard, flash, full, chunking, rag, self_route };
std::string_view key_of(Strategy strategy);
inline bool drops_context(Strategy strategy) { return strategy > Strategy::full; }

struct Chunking {
  Tokens size;
  Tokens overlap;
  Tokens instructions;  // repeated in every call
  Tokens summary;       // each chunk's output

  // Whether the chunks advance, and each round of summaries is shorter than the one before.
  [[nodiscard]] bool converges() const { return overlap < size && summary * 2 <= size; }
};

struct Retrieval {
  Tokens retrieved;
  Count requests_per_document;
  Count embedding_size;
  double route_share;  // of questions that RAG cannot answer
};

// The calls that answer one request.
struct Plan {
  struct Calls {
    Workload call;             // with its own passes
    Count thousandths = 1000;  // how often it is made; a share where only some questions need it
  };
  std::vector<Calls> calls;
  Tokens embedded;       // for each request
  Bytes index;           // for each document
  Tokens written_first;  // by earlier calls, one after another, before a pass's last call can start

  [[nodiscard]] Usage longest() const;
  [[nodiscard]] double count() const;
};

Plan full_plan(const Workload& request);
// A call for each chunk, then rounds over the summaries until they fit one call.
Plan chunked_plan(const Workload& request, const Chunking& chunking);
Plan rag_plan(const Workload& request, const Retrieval& retrieval);
// RAG first, and the whole context for the questions that it gives up on.
Plan self_route_plan(const Workload& request, const Retrieval& retrieval);

}  // namespace attncost
