#include "attncost/core/figures.hpp"

#include "attncost/core/overloaded.hpp"
#include "attncost/core/wording.hpp"

namespace attncost {

std::string readable(const Amount& amount) {
  return match(
      amount, [](double seconds) { return readable_seconds(seconds); },
      [](Tokens tokens) { return counted(tokens.value(), "token"); },
      [](auto quantity) { return readable(quantity); });
}

double as_double(const Amount& amount) {
  return match(
      amount, [](double seconds) { return seconds; }, [](Money money) { return dollars(money); },
      [](auto quantity) { return quantity.as_double(); });
}

Amount distance(const Amount& one, const Amount& other) {
  return std::visit(
      [&]<class Held>(Held larger) -> Amount {
        return larger - std::get<Held>(std::min(one, other));
      },
      std::max(one, other));
}

Figures figures_of(const Budgets& budgets) {
  Figures figures;
  figures[Figure::memory] = budgets.memory;
  figures[Figure::per_request] = budgets.per_request;
  figures[Figure::monthly] = budgets.monthly;
  figures[Figure::ttft] = budgets.ttft_seconds;
  figures[Figure::tpot] = budgets.tpot_seconds;
  return figures;
}

}  // namespace attncost
