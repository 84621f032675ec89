#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "attncost/core/price.hpp"
#include "attncost/load/trace/field.hpp"

namespace attncost {

// A call that a request made besides the one that its usage counts.
struct SideCall {
  Usage usage;
  std::string model;  // empty for the request's own
};

struct TraceRow {
  static constexpr Count kAbsent = -1;

  std::array<Count, kCountFields> counts{};
  std::string model;
  std::string id;
  std::string object;
  std::string type;
  std::string unpriced_terms;  // as the log names them
  std::int64_t created = 0;
  std::vector<std::uint64_t> hashes;
  std::vector<SideCall> side_calls;
  bool has_usage_object = false;
  bool has_stream_id = false;
  bool is_batch = false;
  // Of a part of a usage object.
  bool is_audio = false;
  bool lasts_an_hour = false;

  void clear();
  void set_count(Field field, Count count);
  void set_text(Field field, std::string_view text);
  // An item of a list in the usage object.
  void add_part(const TraceRow& part);
  [[nodiscard]] Count count(Field field) const { return counts[static_cast<std::size_t>(field)]; }
  // Refuses a row that does not say what was billed.
  [[nodiscard]] Usage usage() const;
};

}  // namespace attncost
