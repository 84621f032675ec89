#include "attncost/load/gpu.hpp"

#include <fmt/format.h>

#include "attncost/core/wording.hpp"
#include "attncost/load/names.hpp"
#include "attncost/load/quantity.hpp"

namespace attncost {
namespace {

// CUDA reports less than nvidia-smi. This is the widest gap among the cards where both are known.
constexpr Bytes kWidestDriverReserve = kMiB * 730;

std::optional<double> rate(const Json& file, std::string_view key, double unit) {
  const std::optional<Json> value = file.find(key);
  return value ? std::optional(value->positive() * unit) : std::nullopt;
}

}  // namespace

Gpu read_gpu(const Preset& preset) {
  const Json file = preset.read();
  file.allow_only({"format_version", "title", "aliases", "usable_gib", "driver_mib",
                   "bandwidth_gb_s", "tflops_16_bit", "tflops_8_bit", "link_gb_s", "unified_memory",
                   "compute_capability", "usd_per_hour", "price_date", "note", "sources"});
  Gpu gpu{.name = preset.name, .title = file.text_or("title", preset.name)};
  if (const std::optional<Json> driver = file.find("driver_mib");
      driver && !file.find("usable_gib")) {
    gpu.memory = kMiB * driver->count(1024, kMaxTokens) - kWidestDriverReserve;
    gpu.memory_confidence = Confidence::assumed;
  } else {
    gpu.memory = kGiB.scaled(file.at("usable_gib").positive());
  }
  gpu.bytes_per_second = rate(file, "bandwidth_gb_s", 1e9);
  gpu.flops_16_bit = rate(file, "tflops_16_bit", 1e12);
  gpu.flops_8_bit = rate(file, "tflops_8_bit", 1e12);
  gpu.link_bytes_per_second = rate(file, "link_gb_s", 1e9);
  gpu.compute_capability = rate(file, "compute_capability", 1);
  if (const std::optional<Json> price = file.find("usd_per_hour")) {
    gpu.hourly_price = read_money(*price);
    gpu.price_date = file.text_or("price_date", "");
  }
  const std::optional<Json> unified = file.find("unified_memory");
  gpu.unified_memory = unified && unified->boolean();
  return gpu;
}

std::vector<Gpu> common_gpus() {
  const Catalog catalog("gpus");
  std::vector<Gpu> gpus;
  for (const char* name : {"l4", "l40s", "h100", "h200", "b200"})
    gpus.push_back(read_gpu(catalog.require(name, "--gpu")));
  return gpus;
}

std::optional<GpuChoice> load_gpu(Settings& settings) {
  const std::optional<std::string> typed = settings.text("gpu");
  if (!typed) return std::nullopt;
  GpuChoice choice;
  Gpu gpu;
  std::string_view name = *typed;
  const std::size_t mark = name.find_first_not_of("0123456789 ");
  if (mark > 0 && mark != std::string_view::npos && (name[mark] == 'x' || name[mark] == 'X')) {
    const std::optional<Wide> count = parse_count(name.substr(0, mark));
    if (!count || *count < 1 || *count > kMaxGpus) {
      settings.fail("gpu",
                    fmt::format("the number of GPUs must be from 1 to {}", grouped(kMaxGpus)));
    }
    choice.count = static_cast<Count>(*count);
    name = trimmed(name.substr(mark + 1));
  }
  if (const std::optional<Bytes> size = parse_size(name); size && *size > Bytes()) {
    gpu = {.name = std::string(name), .title = readable(*size) + " GPU", .memory = *size};
  } else {
    gpu = read_gpu(Catalog("gpus").require(name, settings.label("gpu")));
  }
  if (const std::optional<Money> price = settings.money("gpu-hour-usd")) {
    gpu.hourly_price = price;
    gpu.price_date.clear();
  }
  settings.resolve("gpu", choice.count ? fmt::format("{}x{}", *choice.count, gpu.name) : gpu.name);
  choice.gpu = std::make_shared<const Gpu>(std::move(gpu));
  return choice;
}

}  // namespace attncost
