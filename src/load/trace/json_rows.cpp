#include "attncost/load/trace/json_rows.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <cmath>

#include "attncost/core/error.hpp"

namespace attncost {
namespace {

constexpr int kDeepestRow = 64;
constexpr int kNowhere = -2;

// Takes fields from the row, its envelopes and its usage objects, and from nothing else: a tool
// call's arguments may have a "model" too.
// NOLINTBEGIN(readability-identifier-naming): RapidJSON names these.
class RowHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, RowHandler> {
 public:
  RowHandler(TraceRow& line, TraceRow& part) : line_(line), part_(part), row_(&line) {}

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    key_.reset();
    if (depth_ != wanted_depth_) return true;
    const std::string_view key(text, size);
    key_ = opened_by_[depth_] == Field::details ? detail_named(key) : field_named(key);
    if (key_ == Field::tier_count) row_->set_text(Field::service_tier, key);
    // An envelope's type is not the line's, and Bedrock's service tier is an object with a type.
    if (key_ == Field::type && depth_ != 1 && depth_ != parts_depth_ + 1)
      key_ = opened_by_[depth_] == Field::service_tier ? opened_by_[depth_] : std::nullopt;
    return true;
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (in_hashes()) row_->hashes.push_back(std::hash<std::string_view>()({text, size}));
    if (key_) row_->set_text(*key_, {text, size});
    has_batch_id_ |= key_ == Field::batch_id;
    return true;
  }
  bool Bool(bool value) {
    row_->is_batch |= value && key_ == Field::batch;
    return true;
  }
  bool Int64(std::int64_t number) {
    if (in_hashes()) row_->hashes.push_back(number);
    if (key_) row_->set_count(*key_, number);
    return true;
  }
  bool Int(int number) { return Int64(number); }
  bool Uint(unsigned number) { return Int64(number); }
  bool Uint64(std::uint64_t number) { return Int64(static_cast<std::int64_t>(number)); }
  bool Double(double number) {
    if (!key_ || static_cast<std::size_t>(*key_) >= kCountFields) return true;
    if (number != std::floor(number) || std::abs(number) > kMaxTokens)
      refuse("{} is not a count of tokens", number);
    return Int64(static_cast<std::int64_t>(number));
  }
  bool StartObject() {
    if (depth_ == parts_depth_) {
      part_.clear();
      row_ = &part_;
    }
    if (depth_ == 0 || depth_ == parts_depth_ || key_ >= Field::envelope ||
        key_ == Field::service_tier) {
      ++wanted_depth_;
    }
    row_->has_usage_object |= key_ == Field::usage;
    has_envelope_ |= key_ == Field::envelope;
    return enter();
  }
  bool EndObject(rapidjson::SizeType /*members*/) {
    if (depth_ == parts_depth_ + 1) {
      line_.add_part(part_);
      row_ = &line_;
    }
    line_.is_batch |= has_batch_id_ && has_envelope_;
    return leave();
  }
  bool StartArray() {
    if (depth_ == 0) refuse("it is a list; a log has one object on each line");
    if (key_ == Field::hashes) hashes_depth_ = depth_ + 1;
    if (key_ == Field::usage && parts_depth_ == kNowhere) parts_depth_ = ++wanted_depth_;
    return enter();
  }
  bool EndArray(rapidjson::SizeType /*items*/) {
    if (in_hashes()) hashes_depth_ = kNowhere;
    if (depth_ == parts_depth_) parts_depth_ = kNowhere;
    return leave();
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  [[nodiscard]] bool in_hashes() const { return depth_ == hashes_depth_; }
  bool enter() {
    if (++depth_ > kDeepestRow) refuse("it is nested deeper than the limit of {}", kDeepestRow);
    opened_by_[depth_] = key_;
    key_.reset();
    return true;
  }
  bool leave() {
    if (depth_ == wanted_depth_) --wanted_depth_;
    --depth_;
    key_.reset();
    return true;
  }

  TraceRow& line_;
  TraceRow& part_;
  TraceRow* row_;  // one of those two
  std::optional<Field> key_;
  std::array<std::optional<Field>, kDeepestRow + 1> opened_by_;
  int depth_ = 0;
  int wanted_depth_ = 0;
  int hashes_depth_ = kNowhere;
  int parts_depth_ = kNowhere;
  bool has_batch_id_ = false;
  bool has_envelope_ = false;
};

}  // namespace

struct JsonRows::Parser {
  rapidjson::Reader reader;
  TraceRow part;
};

JsonRows::JsonRows() : parser_(std::make_unique<Parser>()) {}
JsonRows::~JsonRows() = default;

void JsonRows::read(char* line, TraceRow& row) {
  RowHandler handler(row, parser_->part);
  rapidjson::InsituStringStream stream(line);
  const rapidjson::ParseResult result =
      parser_->reader.Parse<rapidjson::kParseInsituFlag | rapidjson::kParseNanAndInfFlag>(stream,
                                                                                          handler);
  if (result.IsError()) {
    refuse("it is not one JSON object on one line (column {}: {})", result.Offset() + 1,
           rapidjson::GetParseError_En(result.Code()));
  }
}

}  // namespace attncost
