#pragma once

#include <optional>
#include <string>
#include <vector>

#include "attncost/core/model.hpp"
#include "attncost/load/family/fields.hpp"
#include "attncost/load/settings.hpp"

namespace attncost {

// The flags that reshape a model.
class WhatIf {
 public:
  explicit WhatIf(Settings& settings);

  [[nodiscard]] bool changes_weights() const { return !dimensions_.empty(); }
  // Whether the checkpoint, run as it is, would differ from what is sized.
  [[nodiscard]] bool changes_model() const {
    return changes_weights() || no_window_ || window_ || stride_ || !pattern_label_.empty() ||
           rope_scale_;
  }
  [[nodiscard]] std::optional<double> rope_scale() const { return rope_scale_; }
  void apply_to(Fields& fields) const;
  // `inputs` are those that the model was built from.
  void warn_of_unused(const std::vector<ResolvedInput>& inputs, Notes& notes) const;
  // The reach of the layer at `position`, or nothing if it keeps its own. `any_window` says whether
  // the model has windows of its own.
  [[nodiscard]] std::optional<Reach> reach(Count position, const Reach& own, bool any_window) const;

 private:
  struct Dimension {
    std::string field;
    Count value;
    std::string label;
  };
  [[nodiscard]] bool sets(std::string_view field) const;

  std::vector<Dimension> dimensions_;
  bool no_window_ = false;
  std::optional<Count> window_;
  std::optional<Count> full_every_;
  std::optional<Count> global_tokens_;
  std::optional<Count> stride_;
  std::optional<double> rope_scale_;
  std::string pattern_label_;
};

}  // namespace attncost
