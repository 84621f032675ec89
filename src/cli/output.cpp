#include "attncost/cli/output.hpp"

#include <unistd.h>

#include <forward_list>

#include "attncost/load/files.hpp"
#include "attncost/load/output_file.hpp"
#include "attncost/render/ci_formats.hpp"
#include "attncost/render/escape.hpp"
#include "attncost/render/html.hpp"
#include "attncost/render/json.hpp"
#include "attncost/render/markdown.hpp"
#include "attncost/render/review_document.hpp"
#include "attncost/render/text.hpp"

namespace attncost {
namespace {

// All are written before any replaces what was there.
void write_markdown_review(const Report& report, const std::filesystem::path& file) {
  const MarkdownFiles rendered = render_markdown(review_document(report), file.stem().string());
  std::forward_list<OutputFile> drafts;
  const auto add_draft = [&](const std::filesystem::path& path, const std::string& text) {
    drafts.emplace_front(path).write(text);
    drafts.front().close();
  };
  add_draft(file, rendered.text);
  for (const auto& [name, svg] : rendered.charts) add_draft(file.parent_path() / name, svg);
  for (OutputFile& draft : drafts) draft.commit();
}

}  // namespace

void write_output(std::string_view text, const std::optional<std::filesystem::path>& file) {
  OutputFile output(file);
  output.write(text);
  output.commit();
}

void write_message(std::string_view text) {
  static_cast<void>(std::fputs(("attncost: " + printable(text) + "\n").c_str(), stderr));
}

bool stdout_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

void write_report(const Report& report, const Invocation& invocation) {
  const auto& file = invocation.output;
  switch (invocation.format) {
    case Format::json:
      return write_output(render_json(report), file);
    case Format::junit:
      return write_output(render_junit(report), file);
    case Format::github:
      return write_output(render_annotations(report), file);
    case Format::html:
      return write_output(render_html(review_document(report)), file);
    case Format::markdown:
      return report.command.empty() ? write_output(render_comment(report), file)
                                    : write_markdown_review(report, *file);
    default:
      break;
  }
  const bool colour =
      !file && stdout_is_terminal() && !environment("NO_COLOR") && environment("TERM") != "dumb";
  write_output(render_text(report, colour), file);
}

}  // namespace attncost
