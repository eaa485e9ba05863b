#include "daemon/transport/http/row_replies.h"

namespace efda::daemon::http {
namespace {

constexpr std::string_view kUnscored = R"("predicted":null,"posterior":{})";

}  // namespace

RowReplies::RowReplies(const Chunk& chunk)
    : chunk_(chunk), objects_(chunk.lines.size() + chunk.errors.size()) {
  for (const LineError& error : chunk.errors) AddError(error.line, "", RefusalOf(error));
}

void RowReplies::AddObject(std::size_t line, std::string_view id, std::string_view fields) {
  objects_[line].first = text_.size();
  fmt::format_to(fmt::appender(text_), "{{{}{}}}",
                 id.empty() ? "" : R"("id":)" + JsonString(id) + ',', fields);
  objects_[line].end = text_.size();
}

void RowReplies::AddError(std::size_t line, std::string_view id, const v1::Refusal& refusal) {
  cause_ = static_cast<Cause>(refusal.cause());
  AddObject(line, id, R"("error":)" + ErrorJson(*cause_, refusal.message(), refusal.column()));
}

PosteriorSink RowReplies::Sink() {
  return [this](const v1::Posteriors& posteriors, std::span<const std::size_t> places) {
    rows_.ForEach(posteriors, [&](const PosteriorRow& row) {
      Range& object = objects_[chunk_.lines[places[row.index]]];
      object.first = text_.size();
      AddJson(row, {}, text_);
      object.end = text_.size();
    });
  };
}

void RowReplies::AddRefusal(const v1::Refusal& refusal) {
  AddError(chunk_.lines[refusal.row()], chunk_.batch.ids[refusal.row()], refusal);
}

void RowReplies::AddWaiting(std::size_t row) {
  AddObject(chunk_.lines[row], chunk_.batch.ids[row],
            fmt::format(R"({},"waiting":true)", kUnscored));
}

Response RowReplies::Finish(bool is_array) {
  for (std::size_t row = 0; const std::uint64_t line : chunk_.lines) {
    const std::string_view id = chunk_.batch.ids[row++];
    if (objects_[line].end > 0) continue;
    AddObject(line, id, chunk_.batch.retracts ? R"("retracted":true)" : kUnscored);
  }

  is_array |= objects_.size() != 1;
  std::string body = is_array ? "[" : "";
  body.reserve(text_.size() + objects_.size() + 3);
  for (const Range& object : objects_) {
    if (&object != objects_.data()) body += ',';
    body.append(text_.data() + object.first, object.end - object.first);
  }
  body += is_array ? "]\n" : "\n";

  if (!cause_) return JsonResponse(200, std::move(body));
  return JsonResponse(is_array ? 422 : StatusOf(*cause_), std::move(body));
}

}  // namespace efda::daemon::http
