#include "cli/commands/arguments.h"

#include "base/error.h"
#include "base/text.h"

namespace efda::cli {
namespace {

client::Duration FromSeconds(double seconds) {
  return std::chrono::ceil<client::Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace

client::Target Arguments::Target(std::optional<double> wait_seconds) const {
  client::Target target{.state_dir = state_dir.value_or(""),
                        .timeout = FromSeconds(timeout_seconds)};
  if (control) target.control.emplace(*control);
  if (wait_seconds) {
    target.connect_timeout = std::max(FromSeconds(*wait_seconds), client::Duration(250));
  }

  if (key.has_value() != server_key.has_value()) {
    throw Error(Cause::kInvalid, "--key and --server-key go together");
  }
  if (key) target.keys = {net::ReadKeyPair(*key), net::ResolvePublicKey(*server_key)};
  return target;
}

DateOrder RowArguments::DateOrder() const {
  if (!date_order) return efda::DateOrder::kUnknown;
  if (date_order == "dmy") return efda::DateOrder::kDayFirst;
  if (date_order == "mdy") return efda::DateOrder::kMonthFirst;
  throw Error(Cause::kInvalid, "--date-order is dmy or mdy, got {}", Quoted(*date_order));
}

Spec TypedSpec::Parse() const {
  Spec spec{.kind = kind};
  for (const std::string& text : features) {
    auto [name, type] = SplitAssignment(text);
    spec.features.push_back({std::move(name), std::move(type)});
  }
  for (const std::string& text : settings) {
    const auto [entry, is_new] = spec.settings.insert(SplitAssignment(text));
    if (!is_new) throw Error(Cause::kInvalid, "{} is set twice", Quoted(entry->first));
  }
  return spec;
}

}  // namespace efda::cli
