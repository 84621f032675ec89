#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "attncost/core/dtype.hpp"

namespace attncost {

// In rising order of doubt, so that std::max combines them.
enum class Confidence : std::uint8_t { exact, calibrated, assumed };
std::string_view name_of(Confidence confidence);

enum class Kind : std::uint8_t {
  weights,
  kv_cache,
  recurrent_state,
  attention_scores,
  activations,
  logits,
  gradients,
  optimizer,
  overhead,
};
inline constexpr std::array kTensorKinds{
    Kind::weights,     Kind::kv_cache, Kind::recurrent_state, Kind::attention_scores,
    Kind::activations, Kind::logits,   Kind::gradients,       Kind::optimizer};
std::string_view key_of(Kind kind);    // kv_cache
std::string_view title_of(Kind kind);  // KV cache

// A value for each kind of memory.
template <class Value>
class ByKind {
 public:
  Value& operator[](Kind kind) { return values_[static_cast<std::size_t>(kind)]; }
  const Value& operator[](Kind kind) const { return values_[static_cast<std::size_t>(kind)]; }

 private:
  std::array<Value, kTensorKinds.size() + 1> values_{};
};

// Names are string literals: an estimate makes thousands of these, and allocates for none.
struct Factor {
  const char* name;
  Count value;
};

class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<Factor> factors) {
    for (const Factor& factor : factors) factors_.at(size_++) = factor;
  }

  [[nodiscard]] std::span<const Factor> factors() const { return {factors_.data(), size_}; }
  [[nodiscard]] Factor last() const { return factors().back(); }
  [[nodiscard]] Shape with_last(Factor factor) const {
    Shape changed = *this;
    changed.factors_.at(size_ - 1) = factor;
    return changed;
  }
  [[nodiscard]] Wide elements() const {
    // A product of two cannot overflow, and a walk calls this for every tensor.
    return checked_product(Wide{factors_[0].value} * factors_[1].value,
                           Wide{factors_[2].value} * factors_[3].value);
  }

 private:
  std::array<Factor, 4> factors_{{{"", 1}, {"", 1}, {"", 1}, {"", 1}}};
  std::size_t size_ = 0;
};

// A named piece of memory. Its size comes from the factors that --explain prints, and from
// nothing else.
struct Term {
  const char* name;
  Kind kind;
  Shape shape;
  DType dtype;
  Confidence confidence = Confidence::exact;
  bool is_gradient = false;  // of the tensor that `name` names
  Factor copies{"layers", 1};

  [[nodiscard]] Bytes bytes() const {
    const Bytes one = dtype.bytes(shape.elements());
    return copies.value == 1 ? one : one * copies.value;
  }
};

// A size that was measured or calibrated, with no factors behind it.
Term lump(const char* name, Kind kind, Bytes bytes, Confidence confidence);
Bytes total_of(std::span<const Term> terms);

}  // namespace attncost
