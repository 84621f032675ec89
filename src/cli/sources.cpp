#include "attncost/cli/sources.hpp"

#include <array>

#include "attncost/core/wording.hpp"
#include "attncost/load/trace/trace.hpp"
#include "attncost/load/workload.hpp"

namespace attncost {
namespace {

constexpr auto kLogSettings = std::to_array<std::string_view>({"trace", "skip-bad-rows"});
constexpr auto kPriceSettings =
    std::to_array<std::string_view>({"api", "prices", "input-price", "output-price"});
constexpr auto kBillSettings = std::to_array<std::string_view>({"batch-api"});

}  // namespace

const PriceBook& Sources::price_book(Settings& settings) {
  const std::optional<std::filesystem::path> file = settings.path("prices");
  return price_books_.try_emplace(file, file).first->second;
}

const ReadLog& Sources::log(Settings& settings, LogUse use) {
  const bool counts_tiers = use.advises && describes_api(settings);
  const bool has_prices = use.bills || counts_tiers;
  const std::string log_key = settings.key_of(kLogSettings);
  const std::string key = log_key + (has_prices ? settings.key_of(kPriceSettings) : "") +
                          (counts_tiers ? "tiers " : "") +
                          (use.bills ? "billed " + settings.key_of(kBillSettings) : "");
  return logs_.get(settings, key, [&] {
    const std::filesystem::path file = *settings.path("trace");
    const bool skips_bad_rows = settings.flag("skip-bad-rows");
    if (!has_prices && unbilled_pipes_.contains(log_key)) return unbilled_pipes_.at(log_key);
    std::optional<TracePricer> pricer;
    std::optional<TierCounter> tiers;
    if (has_prices) {
      const PriceBook& book = price_book(settings);
      const FindPrice find_price = [&book](std::string_view model) { return book.find(model); };
      const std::vector<Price> apis = load_prices(settings, book);
      if (counts_tiers) tiers.emplace(apis, find_price);
      if (use.bills) pricer.emplace(apis, find_price, settings.flag("batch-api"));
    }
    if (std::ranges::find(drained_pipes_, file) != drained_pipes_.end())
      settings.fail("trace",
                    "a pipe can be read only once, at one set of prices; save it to a file");
    std::error_code missing;
    const bool is_pipe = file == "-" || std::filesystem::is_fifo(file, missing);
    if (is_pipe) drained_pipes_.push_back(file);

    Traffic traffic = read_trace(file, skips_bad_rows, [&](const LoggedCall& call) {
      if (pricer) pricer->add(call);
      if (tiers) tiers->add(call);
    });
    if (tiers) traffic.tiers = tiers->by_api(traffic.outputs.mean());
    ReadLog read{std::make_shared<const Traffic>(std::move(traffic))};
    if (const Count skipped = read.traffic->skipped_rows; skipped > 0)
      read.notes.warn(
          fmt::format("Left out: {} that could not be read or priced.", counted(skipped, "row")));
    if (pricer) read.cost = std::move(*pricer).finish(read.traffic, read.notes);
    if (is_pipe && !use.bills) unbilled_pipes_.emplace(log_key, read);
    return read;
  });
}

}  // namespace attncost
