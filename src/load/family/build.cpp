#include "attncost/load/family/build.hpp"

#include <algorithm>
#include <array>

#include "attncost/core/error.hpp"
#include "attncost/core/wording.hpp"
#include "attncost/load/catalog.hpp"
#include "attncost/load/family/code_style.hpp"
#include "attncost/load/family/context.hpp"
#include "attncost/load/family/layers.hpp"
#include "attncost/load/family/towers.hpp"
#include "attncost/load/family/weight_list.hpp"
#include "attncost/load/names.hpp"

namespace attncost {
namespace {

constexpr Count kMaxParameters = 1'000'000'000'000'000;

constexpr std::array kSizeFields{"layers", "hidden", "heads", "mlp_width", "vocabulary"};

constexpr std::array<Choice<DType>, 3> kCheckpointDTypes{
    {{"bfloat16", kBf16}, {"float16", kFp16}, {"float32", kFp32}}};

Family family_of(const Json& type) {
  std::optional<Family> family = Family::find(type.text());
  if (!family || !family->files.front().find("extends")) {
    type.fail(
        fmt::format("\"{}\" is not a known model type.{} Encoders such as BERT and T5 are not "
                    "sized. If it is a decoder built like a family in `attncost list families`, "
                    "add --like FAMILY, and the figures will be marked as assumed.",
                    type.text(), did_you_mean(type.text(), Catalog("families").names())));
  }
  return *family;
}

bool states_a_size(const Fields& fields) {
  return std::ranges::any_of(kSizeFields,
                             [&](const char* size) { return fields.is_in_file(size); });
}

// A wrapper's text_config may list only what differs from the class defaults, or be absent.
Fields wrapped_fields(const Fields& wrapper, const ModelConfig& source, BuiltModel& built) {
  Json type = *wrapper.value_or_default("text_type");
  if (source.like && !Family::find(type.text()))
    type = wrapper.default_of("text_type").value_or(type);
  const Json config = wrapper.value_or_default("text_config").value_or(source.config);
  Fields fields(family_of(type), config, source.origin, built.inputs);
  if (fields.value("text_type")) type.fail("must be a language model, and not another wrapper");
  const std::optional<Json> scope = wrapper.family().section("text_model");
  return scope ? fields.with_scope(*scope) : fields;
}

Fields language_model_fields(const Fields& outer, const ModelConfig& source, BuiltModel& built) {
  if (outer.value_or_default("text_type")) return wrapped_fields(outer, source, built);
  const std::optional<Json> nested = source.config.find("text_config");
  if (!source.like || !nested || states_a_size(outer)) return outer;
  built.notes.warn("Only text_config is read, so no vision or audio weights are counted.");
  return {outer.family(), *nested, source.origin, built.inputs};
}

bool is_tied(const Fields& outer, const Fields& text, Notes& notes) {
  if (!outer.value_or_default("text_type")) return text.flag("tied");
  const std::string rule = outer.text("tied_by");
  if (rule == "text") return text.flag("tied");
  if (rule == "either") return outer.flag("tied") || text.flag("tied");
  if (rule == "text_unless_stated") return (outer.is_in_file("tied") ? outer : text).flag("tied");
  if (rule != "wrapper") outer.fail_unmodelled("tied_by");
  if (outer.flag("tied") && !outer.is_in_file("tied") && !text.flag("tied")) {
    notes.warn(
        "The config has no tie_word_embeddings, so the head is tied, as transformers has "
        "it. The checkpoint may hold a head of its own.");
  }
  return outer.flag("tied");
}

void add_family_notes(const Family& family, BuiltModel& built) {
  if (const std::optional<Json> text = family.section("warning")) built.notes.warn(text->text());
  if (const std::optional<Json> text = family.section("assumption")) {
    built.notes.assume(text->text());
    built.model.confidence = Confidence::assumed;
  }
}

void add_embedding_and_head(Model& model, const Fields& fields) {
  WeightList embedding(model.weights, Role::embedding);
  const Count spare_rows = fields.optional_count("spare_embeddings", 0).value_or(0);
  embedding.table("embed_tokens", model.vocabulary + spare_rows, model.embedding_width, kAnyWays);
  if (model.style.positions == Positions::learned) {
    const Count rows = fields.count("context", 1, kMaxTokens) +
                       fields.optional_count("position_offset", 0).value_or(0);
    embedding.table("embed_positions", rows, model.hidden);
  }
  if (model.embedding_width != model.hidden) {
    embedding.linear("project_in", Projection::other, model.hidden, model.embedding_width, false,
                     1);
    embedding.linear("project_out", Projection::other, model.embedding_width, model.hidden, false,
                     1);
  }
  embedding.declared("outer_vectors", fields);
  WeightList head(model.weights, Role::head);
  if (model.style.final_norm) head.norm("norm", model.hidden, fields);
  if (!model.tied)
    head.linear("lm_head", Projection::other, model.vocabulary, model.embedding_width, false);
  if (fields.flag("head_bias")) head.vector("lm_head.bias", model.vocabulary, kAnyWays);
}

void warn_of_defaulted_size(const Fields& fields, BuiltModel& built) {
  std::vector<std::string> keys;
  for (const ResolvedInput& input : built.inputs) {
    const bool is_size = std::ranges::find(kSizeFields, input.name) != kSizeFields.end();
    if (is_size && input.origin == Origin::class_default) keys.push_back(input.detail);
  }
  if (keys.empty()) return;
  built.notes.warn(fmt::format("The config has no {}, so transformers' defaults for {} are used.",
                               listed(keys, "or"), fields.family().type));
}

}  // namespace

BuiltModel build_model(const ModelConfig& source, const WhatIf& what_if) {
  BuiltModel built;
  const Fields outer(source.like ? *source.like : family_of(source.config.at("model_type")),
                     source.config, source.origin, built.inputs);
  const bool is_wrapper = outer.value_or_default("text_type").has_value();
  Fields fields = language_model_fields(outer, source, built);
  if (!source.like) {
    outer.refuse_unmodelled_options();
    if (is_wrapper) fields.refuse_unmodelled_options();
  } else if (!states_a_size(fields) && !what_if.changes_weights()) {
    source.config.fail(fmt::format(
        "has none of the keys that give a {} model its size, so --like {} would size only "
        "transformers' defaults; choose a family with the same keys",
        fields.family().type, outer.family().type));
  }
  what_if.apply_to(fields);

  Model& model = built.model;
  model.type = outer.family().type;
  model.style = read_code_style(fields);
  model.hidden = fields.count("hidden");
  model.vocabulary = fields.count("vocabulary");
  model.embedding_width = fields.optional_count("embedding_width").value_or(model.hidden);
  model.tied = is_tied(outer, fields, built.notes);
  model.context = read_context(fields, what_if.rope_scale());
  const Fields& with_dtype = outer.value("dtype") ? outer : fields;
  if (with_dtype.value("dtype")) model.dtype = with_dtype.choice<DType>("dtype", kCheckpointDTypes);
  add_layers(model, fields, what_if);
  add_embedding_and_head(model, fields);
  what_if.warn_of_unused(built.inputs, built.notes);
  add_family_notes(outer.family(), built);
  if (is_wrapper) add_family_notes(fields.family(), built);
  add_towers(model, outer, source.origin, built.inputs);
  // It is usual for a text_config to leave out what has its default.
  if (!is_wrapper || source.like || !outer.is_in_file("text_config"))
    warn_of_defaulted_size(fields, built);
  if (model.parameters() > kMaxParameters) {
    source.config.fail(
        fmt::format("describes more than the limit of {} parameters", grouped(kMaxParameters)));
  }
  return built;
}

}  // namespace attncost
