#pragma once

#include <vector>

#include "attncost/core/term.hpp"

namespace attncost::llamacpp {

// ggml's graph allocator: one buffer, in which each tensor takes the smallest gap that holds it.
// The buffer is as long as the furthest tensor reaches, gaps included.
class Arena {
 public:
  struct Slot {
    const char* name = nullptr;
    Kind kind = Kind::activations;
    Wide offset = 0;
    Wide bytes = 0;
  };

  explicit Arena(bool keeps_terms) : keeps_terms_(keeps_terms) {}

  Slot take(const char* name, Wide bytes, Kind kind = Kind::activations);
  void release(const Slot& slot);
  // Takes a slot again where it lay before.
  void restore(const Slot& slot);

  // The tensors alive when the buffer last grew, and the gaps between them.
  [[nodiscard]] std::vector<Term> terms(Confidence confidence) const;

 private:
  bool keeps_terms_;
  std::vector<Slot> live_;  // by offset
  std::vector<Slot> at_longest_;
  Wide length_ = 0;
};

}  // namespace attncost::llamacpp
