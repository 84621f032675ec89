#include "attncost/load/weights.hpp"

#include "attncost/core/named_weights.hpp"
#include "attncost/core/quantization.hpp"
#include "attncost/load/checkpoint/quantization_config.hpp"

namespace attncost {

std::string load_weight_format(Settings& settings) {
  const bool is_qlora = settings.has("train") && settings.flag("qlora");
  if (!settings.has("weight-dtype")) return is_qlora ? "nf4" : "";
  const std::vector<std::string> names = weight_format_names();
  const std::string& name = names[settings.choose("weight-dtype", names)];
  settings.resolve("weight-dtype", name);
  if (is_qlora && name != "nf4")
    settings.fail(
        "qlora",
        "means nf4 weights; leave out --weight-dtype, or give --lora-rank in place of this");
  return name;
}

WeightStore load_weights(const LoadedModel& loaded, const std::string& format, DType dtype,
                         const Engine& engine, Notes& notes) {
  const Model& model = *loaded.model;
  if (format == "nf4" && engine.is<TorchRuntime>() && model.has_experts())
    notes.assume(
        "The experts stay unquantized, since transformers gives bitsandbytes only linear modules.");
  if (!format.empty()) return store_named(model, dtype, format, engine);
  if (loaded.tensors.empty()) {
    return loaded.quantization
               ? store_as_configured(model, dtype, *loaded.config, *loaded.quantization, notes)
               : store_plainly(model, dtype);
  }
  WeightStore store(model);
  for (StoredTensor tensor : loaded.tensors) {
    if (tensor.follows_dtype) tensor.stored_as.dtype = dtype;
    store.add(tensor.stored_as, tensor.layer, tensor.elements);
  }
  return store;
}

}  // namespace attncost
