#include "net/state_dir.h"

#include <array>
#include <cstdlib>

#include <fmt/core.h>

#include "base/error.h"

namespace efda::net {
namespace {

constexpr std::string_view kNote = "control.endpoint";

std::optional<Path> FromEnvironment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace

Path DefaultStateDir() {
  if (const auto path = FromEnvironment("EFDA_STATE_DIR")) return *path;
  if (const auto path = FromEnvironment("XDG_STATE_HOME")) return *path / "efda";
  if (const auto path = FromEnvironment("HOME")) return *path / ".local/state/efda";
  throw Error(Cause::kInvalid, "no state directory: give --state-dir, or set EFDA_STATE_DIR");
}

Endpoint DefaultEndpoint(const Path& state_dir, std::string_view socket) {
  return Endpoint(fmt::format("ipc://{}.sock", (state_dir / socket).string()));
}

void NoteControl(const Path& state_dir, const Endpoint& control) {
  // On a full disk, a daemon can then start again as it was.
  const Path path = state_dir / kNote;
  if (exists(path) && ReadFile(path) == control.text()) return;
  WriteFile(path, std::array{std::string_view(control.text())}, IfExists::kReplace);
}

std::optional<Endpoint> NotedControl(const Path& state_dir) {
  if (!exists(state_dir / kNote)) return std::nullopt;
  const Endpoint bound(ReadFile(state_dir / kNote));
  return bound.SeenFrom(bound);
}

}  // namespace efda::net
