#pragma once

#include <compare>
#include <cstdint>

namespace attncost {

// A dimension of a model or a workload. Loading bounds each one.
using Count = std::int64_t;
// A product of dimensions: a score matrix at long context passes 2^64.
__extension__ using Wide = __int128;

[[noreturn]] void refuse_overflow();

template <class Integer>
constexpr Integer checked_sum(Integer a, Integer b) {
  Integer sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) refuse_overflow();
  return sum;
}

template <class Integer>
constexpr Integer checked_product(Integer a, Integer b) {
  Integer product = 0;
  if (__builtin_mul_overflow(a, b, &product)) refuse_overflow();
  return product;
}

template <class Integer>
constexpr Integer ceil_div(Integer value, Count divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr Count round_up(Count value, Count multiple) {
  return ceil_div(value, multiple) * multiple;
}

// An integer with a unit. Units do not mix, and arithmetic throws where it would wrap.
template <class Unit, class Integer>
class Quantity {
 public:
  constexpr Quantity() = default;
  constexpr explicit Quantity(Integer value) : value_(value) {}

  [[nodiscard]] constexpr Integer value() const { return value_; }
  [[nodiscard]] constexpr double as_double() const { return static_cast<double>(value_); }
  // For calibrated shares and ratios; whole multiples use operator*, which is exact.
  [[nodiscard]] constexpr Quantity scaled(double ratio) const {
    constexpr auto kLimit = static_cast<double>(Integer{1} << (8 * sizeof(Integer) - 2));
    const double product = as_double() * ratio;
    if (!(product < kLimit && product > -kLimit)) refuse_overflow();
    return Quantity(static_cast<Integer>(product));
  }

  constexpr auto operator<=>(const Quantity&) const = default;
  constexpr Quantity operator+(Quantity other) const {
    return Quantity(checked_sum(value_, other.value_));
  }
  constexpr Quantity operator-(Quantity other) const { return *this + Quantity(-other.value_); }
  constexpr Quantity operator*(Count times) const {
    return Quantity(checked_product<Integer>(value_, times));
  }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }

 private:
  Integer value_ = 0;
};

using Bytes = Quantity<struct ByteUnit, Wide>;
using Tokens = Quantity<struct TokenUnit, Count>;

inline constexpr Bytes kMiB{1 << 20};
inline constexpr Bytes kGiB{1 << 30};

// Far above real use, and low enough that no product of dimensions leaves 128 bits.
inline constexpr Count kMaxTokens = 1'000'000'000;
inline constexpr Count kMaxBatch = 1'000'000;
inline constexpr Count kMaxGpus = 65'536;
inline constexpr Count kMaxLayers = 4096;
inline constexpr Count kMaxDimension = 1 << 24;

}  // namespace attncost
