#pragma once

#include <string>
#include <string_view>

#include "attncost/decide/report.hpp"
#include "attncost/render/table.hpp"

// Words that several formats use for the same thing.
namespace attncost {

std::string_view key_of(AttentionKind attention);
std::string_view title_of(AttentionKind attention);
std::string_view name_of(Origin origin);
std::string_view name_of(Bottleneck bottleneck);

std::string name_of(const Term& term);
// "40 layers x 1 batch x 40 KV heads x 128,000 cached tokens x 128 head size x 2 B (fp16)"
std::string formula_of(const Term& term);

// "2026-08-01, from ...", unless `facts` has it already.
void add_price_source(std::vector<Labelled>& facts, const Price& price);
// "2 x H100 SXM"
std::string gpus_phrase(const Gpu& gpu, Count count);
// "llama3.1-8b at 4 x 8,192 tokens"
std::string run_phrase(const Scenario& scenario);

}  // namespace attncost
