#include "attncost/load/scenario.hpp"

#include <array>

#include "attncost/core/error.hpp"
#include "attncost/core/parallelism.hpp"

#include "attncost/core/wording.hpp"
#include "attncost/load/engine.hpp"
#include "attncost/load/gpu.hpp"
#include "attncost/load/model.hpp"
#include "attncost/load/names.hpp"
#include "attncost/load/training.hpp"
#include "attncost/load/weights.hpp"

namespace attncost {
namespace {

// Every setting that load_model(), load_weights() and load_gpu() read.
constexpr auto kModelSettings = std::to_array<std::string_view>(
    {"model", "like", "layers", "hidden", "heads", "kv-heads", "head-size", "mlp-width", "vocab",
     "window", "full-every", "global-tokens", "stride", "rope-scale"});
constexpr auto kWeightSettings =
    std::to_array<std::string_view>({"weight-dtype", "train", "qlora", "engine"});
constexpr auto kGpuSettings = std::to_array<std::string_view>({"gpu", "gpu-hour-usd"});

constexpr DType kMixedPrecision{"amp", 4};

constexpr std::array<Choice<DType>, 8> kModelDTypes{{{"fp32", kFp32},
                                                     {"fp16", kFp16},
                                                     {"bf16", kBf16},
                                                     {"amp", kMixedPrecision},
                                                     {"float32", kFp32},
                                                     {"float16", kFp16},
                                                     {"bfloat16", kBf16},
                                                     {"half", kFp16}}};

constexpr std::array<Choice<DType>, 13> kCacheDTypes{{{"fp32", kFp32},
                                                      {"fp16", kFp16},
                                                      {"bf16", kBf16},
                                                      {"fp8", kFp8},
                                                      {"int8", kInt8},
                                                      {"int4", kInt4},
                                                      {"q8_0", kQ8},
                                                      {"q4_0", kQ4},
                                                      {"f16", kFp16},
                                                      {"float16", kFp16},
                                                      {"bfloat16", kBf16},
                                                      {"fp8_e4m3", kFp8},
                                                      {"fp8_e5m2", kFp8}}};

constexpr std::array<Choice<AttentionKind>, 4> kAttentionKinds{
    {{"flash", AttentionKind::flash},
     {"standard", AttentionKind::standard},
     {"sdpa", AttentionKind::flash},
     {"eager", AttentionKind::standard}}};

constexpr std::array<Choice<CacheLayout>, 3> kLayouts{{{"exact", CacheLayout::exact},
                                                       {"paged", CacheLayout::paged},
                                                       {"reserved", CacheLayout::reserved}}};

constexpr std::array<Choice<Device>, 2> kDevices{{{"cuda", Device::cuda}, {"cpu", Device::cpu}}};

void read_precision(Settings& settings, Scenario& scenario, Notes& notes) {
  const Model& model = *scenario.model;
  if (!model.dtype && !settings.has("dtype"))
    notes.assume("bf16, since the config names no dtype (--dtype).");
  Precision& precision = scenario.precision;
  precision.model = settings.choice<DType>("dtype", kModelDTypes, default_dtype(scenario));
  if (precision.model == kMixedPrecision) precision = {kFp32, kBf16};
  scenario.dtype_is_given = settings.has("dtype");
  scenario.cache_dtype_is_given = settings.has("kv-dtype");
  precision.cache = default_cache_dtype(scenario);
  if (!scenario.training)
    precision.cache = settings.choice<DType>("kv-dtype", kCacheDTypes, precision.cache);
}

Serving read_serving(Settings& settings, const Scenario& scenario) {
  constexpr double kLeastUtilization = 0.01;
  Serving serving;
  if (scenario.engine->is<VllmRuntime>()) {
    serving.max_sequences = settings.count("max-num-seqs", {1, kMaxBatch});
    if (serving.max_sequences.value_or(kMaxBatch) < scenario.batch)
      settings.fail("max-num-seqs",
                    fmt::format("is less than --batch, {}; raise it", grouped(scenario.batch)));
    serving.utilization = settings.ratio("gpu-memory-utilization", kLeastUtilization, 1);
  }
  if (scenario.engine->is<LlamaCppRuntime>()) {
    serving.shared_cache = settings.flag("kv-unified");
    if (scenario.device == Device::cuda)
      serving.gpu_layers = settings.count("gpu-layers", {0, kMaxBatch});
  }
  return serving;
}

CacheSettings read_cache(Settings& settings, const Scenario& scenario) {
  CacheSettings cache;
  cache.layout = settings.choice<CacheLayout>("kv-layout", kLayouts, scenario.engine->cache_layout);
  if (cache.layout == CacheLayout::paged) {
    cache.block_size = settings.count("block-size", {1, kMaxBatch}, scenario.engine->block_size);
  }
  if (cache.layout != CacheLayout::reserved) return cache;
  const auto& context = scenario.model->context;
  if (!context && !settings.has("max-tokens")) {
    settings.fail("kv-layout", "the model declares no context limit to reserve; add --max-tokens");
  }
  cache.reserved = Tokens(settings.count("max-tokens", {scenario.length().value(), 2 * kMaxTokens},
                                         context ? context->tokens.value() : 0));
  return cache;
}

// GPUs that the flags leave over are split the way the engine usually splits them.
void read_parallelism(Settings& settings, Scenario& scenario, std::optional<Count> gpus) {
  constexpr CountRange kWays{1, kMaxGpus};
  Parallelism& split = scenario.parallelism;
  split = {settings.count("tp", kWays).value_or(1), settings.count("pp", kWays).value_or(1),
           settings.count("cp", kWays).value_or(1), settings.count("dp", kWays).value_or(1)};
  const Wide named =
      Wide{split.tensor} * split.pipeline * (scenario.training ? split.context : 1) * split.data;
  if (named > kMaxGpus)
    refuse("--tp, --pp, --cp and --dp come to more than the limit of {} GPUs", grouped(kMaxGpus));
  scenario.split_is_given = settings.has("tp") || settings.has("pp") || settings.has("dp") ||
                            (scenario.training && settings.has("cp"));
  if (gpus && !scenario.split_is_given) {
    const std::optional<Scenario> spread = spread_over(scenario, *gpus);
    if (!spread)
      settings.fail("gpu", fmt::format("{} cannot be split over {} GPUs; give --tp, --pp or --dp",
                                       scenario.model->name, *gpus));
    split = {spread->parallelism.tensor, spread->parallelism.pipeline, split.context,
             spread->parallelism.data};
  } else if (gpus && *gpus != named) {
    if (*gpus % named != 0 || settings.has("dp")) {
      settings.fail(
          "gpu",
          fmt::format("names {} GPUs, but the split that was given takes {}; make them agree",
                      *gpus, grouped(named)));
    }
    split.data = *gpus / static_cast<Count>(named);
  }
  split.experts = !scenario.training && !splits_by_layers(*scenario.engine) && settings.flag("ep");
  for (const auto& [name, ways] : {std::pair{"tp", split.tensor},
                                   {"pp", split.pipeline},
                                   {"cp", split.context},
                                   {"dp", split.data}}) {
    if (ways > 1) settings.resolve(name, ways);
  }
}

void check_training(const Settings& settings, const Scenario& scenario) {
  if (scenario.weights->is_quantized() && !scenario.training->lora) {
    settings.fail("train",
                  "quantized weights cannot be trained; add --lora-rank, or --weight-dtype bf16");
  }
  if (scenario.training->zero != Zero::nothing && scenario.training_copies() == 1) {
    settings.fail(settings.has("fsdp") ? "fsdp" : "zero",
                  "divides memory among data-parallel GPUs, and there is only one; add --dp N or "
                  "--gpu NxNAME");
  }
}

}  // namespace

LoadedScenario ScenarioLoader::load(Settings& settings) {
  const std::string model_key = settings.key_of(kModelSettings);
  const LoadedModel& model = models_.get(settings, model_key, [&] { return load_model(settings); });
  LoadedScenario loaded{{.model = model.model}, model.inputs, model.notes};
  Scenario& scenario = loaded.scenario;

  const std::string engine =
      settings.text("engine").value_or(model.address.gguf.empty() ? "transformers" : "llama.cpp");
  scenario.engine = engines_.get(settings, engine, [&] {
    return std::make_shared<const Engine>(
        read_engine(Catalog("engines").require(engine, settings.label("engine"))));
  });
  settings.resolve("engine", scenario.engine->name);

  scenario.prompt = settings.required_tokens();
  scenario.batch = settings.count("batch", {1, kMaxBatch}, 1);
  scenario.attention =
      settings.choice<AttentionKind>("attention", kAttentionKinds, AttentionKind::flash);
  scenario.device = settings.choice<Device>("device", kDevices, Device::cuda);
  scenario.training = load_training(settings, *scenario.model);
  const std::optional<GpuChoice>& gpu =
      gpus_.get(settings, settings.key_of(kGpuSettings), [&] { return load_gpu(settings); });
  if (gpu) scenario.gpu = gpu->gpu;
  read_precision(settings, scenario, loaded.notes);
  const Weights& weights = weights_.get(
      settings, model_key + scenario.precision.model.name + settings.key_of(kWeightSettings), [&] {
        Weights made;
        ModelAddress address = model.address;
        address.weight_format = load_weight_format(settings);
        made.address = std::make_shared<const ModelAddress>(std::move(address));
        made.store = std::make_shared<const WeightStore>(
            load_weights(model, made.address->weight_format, scenario.precision.model,
                         *scenario.engine, made.notes));
        return made;
      });
  scenario.weights = weights.store;
  scenario.address = weights.address;
  loaded.notes.include(weights.notes);
  if (!scenario.training) {
    scenario.output = Tokens(settings.count("output-tokens", {0, kMaxTokens}, 0));
    scenario.prefill_chunk = settings.tokens("prefill-chunk", 1);
    scenario.cache = read_cache(settings, scenario);
    scenario.serving = read_serving(settings, scenario);
  }

  read_parallelism(settings, scenario, gpu ? gpu->count : std::nullopt);
  if (const std::optional<EngineFault> fault = engine_fault(scenario))
    settings.fail(fault->setting, fault->reason);
  if (scenario.training) check_training(settings, scenario);
  return loaded;
}

}  // namespace attncost
