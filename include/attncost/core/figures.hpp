#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "attncost/core/money.hpp"

namespace attncost {

// A double is seconds.
using Amount = std::variant<Bytes, Tokens, Money, double>;
std::string readable(const Amount& amount);
double as_double(const Amount& amount);
// Between two of one kind.
Amount distance(const Amount& one, const Amount& other);

enum class Figure : std::uint8_t { memory, per_request, monthly, ttft, tpot };

struct FigureNames {
  Figure figure;
  const char* title;
  const char* budget;   // the setting that bounds it
  const char* section;  // where the JSON output has it
  const char* key;
};
inline constexpr std::array<FigureNames, 5> kFigures{{
    {Figure::memory, "Memory", "max-memory", "memory", "total_bytes"},
    {Figure::per_request, "A request", "max-request-usd", "cost", "per_request_usd"},
    {Figure::monthly, "A month", "max-monthly-usd", "cost", "monthly_usd"},
    {Figure::ttft, "First token", "max-ttft", "latency", "ttft_seconds"},
    {Figure::tpot, "Each token", "max-tpot", "latency", "tpot_seconds"},
}};
inline const FigureNames& names_of(Figure figure) {
  return kFigures.at(static_cast<std::size_t>(figure));
}

// A figure that does not apply, or is not known, is empty.
class Figures {
 public:
  std::optional<Amount>& operator[](Figure figure) {
    return amounts_.at(static_cast<std::size_t>(figure));
  }
  const std::optional<Amount>& operator[](Figure figure) const {
    return amounts_.at(static_cast<std::size_t>(figure));
  }

 private:
  std::array<std::optional<Amount>, kFigures.size()> amounts_;
};

// Exactly at a budget passes.
struct Budgets {
  std::optional<Bytes> memory;
  std::optional<Money> per_request;
  std::optional<Money> monthly;
  std::optional<double> ttft_seconds;
  std::optional<double> tpot_seconds;
};

Figures figures_of(const Budgets& budgets);

}  // namespace attncost
