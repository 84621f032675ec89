#pragma once

#include <optional>

#include "attncost/core/question.hpp"
#include "attncost/load/price/price_book.hpp"
#include "attncost/load/settings.hpp"

namespace attncost {

// `traffic` is null without a log.
Question load_question(Settings& settings, const PriceBook& book,
                       std::optional<Scenario> self_hosted, const Traffic* traffic);

}  // namespace attncost
