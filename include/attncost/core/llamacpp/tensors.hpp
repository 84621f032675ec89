#pragma once

#include <initializer_list>

#include "attncost/core/llamacpp/arena.hpp"

namespace attncost::llamacpp {

// The fp32 tensors of one micro-batch, in an arena.
class Tensors {
 public:
  using Slot = Arena::Slot;

  Tensors(Arena& arena, Count tokens, Count sequences)
      : arena_(arena), tokens_(tokens), sequences_(sequences) {}

  Slot rows(const char* name, Wide width, Kind kind = Kind::activations) {
    return arena_.take(name, checked_product<Wide>(width, Wide{4} * tokens_), kind);
  }
  // The output of an operator that is the last reader of `inputs`.
  Slot after(std::initializer_list<Slot> inputs, const char* name, Wide width,
             Kind kind = Kind::activations) {
    const Slot output = rows(name, width, kind);
    release(inputs);
    return output;
  }
  Slot with_state(const char* name, Count values_a_sequence, Count values_a_token = 0) {
    return arena_.take(name,
                       (Wide{values_a_sequence} * sequences_ + Wide{values_a_token} * tokens_) * 4);
  }
  void release(std::initializer_list<Slot> slots) {
    for (const Slot& slot : slots) arena_.release(slot);
  }

 protected:
  Arena& arena_;

 private:
  Count tokens_;
  Count sequences_;
};

}  // namespace attncost::llamacpp
