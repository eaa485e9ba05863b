#include "net/keys.h"

#include <array>

#include <absl/strings/ascii.h>

#include "base/error.h"
#include "base/text.h"

namespace efda::net {
namespace {

namespace fs = std::filesystem;

// Keeps a secret from being handed out in place of a public key, which looks the same.
constexpr std::string_view kSecretPrefix = "secret ";
constexpr std::size_t kKeyLength = 40;

using KeyBuffer = std::array<char, kKeyLength + 1>;

bool IsKey(const std::string& text) {
  std::array<std::uint8_t, 32> bytes{};
  const bool is_ascii = std::ranges::all_of(text, [](char c) { return c > ' ' && c < 0x7f; });
  return text.size() == kKeyLength && is_ascii &&
         zmq_z85_decode(bytes.data(), text.c_str()) != nullptr;
}

std::string ReadTrimmed(const Path& path) {
  return std::string(absl::StripAsciiWhitespace(ReadFile(path)));
}

}  // namespace

std::string GenerateKeyFiles(const Path& stem) {
  const Path secret_path = stem.string() + ".key";
  const Path public_path = stem.string() + ".pub";
  for (const Path& path : {secret_path, public_path}) {
    if (exists(path)) throw Error(Cause::kAlreadyExists, "{} exists", Printable(path.string()));
  }

  KeyBuffer public_key{};
  KeyBuffer secret_key{};
  if (zmq_curve_keypair(public_key.data(), secret_key.data()) != 0) throw zmq::error_t();

  using Pieces = std::vector<std::string_view>;
  WriteFile(secret_path, Pieces{kSecretPrefix, secret_key.data(), "\n"}, IfExists::kRefuse);
  WriteFile(public_path, Pieces{public_key.data(), "\n"}, IfExists::kRefuse);
  return public_key.data();
}

KeyPair ReadKeyPair(const Path& path) {
  const std::string text = ReadTrimmed(path);
  const std::string name = Printable(path.string());
  const std::string secret_key = text.substr(std::min(text.size(), kSecretPrefix.size()));
  if (!text.starts_with(kSecretPrefix) || !IsKey(secret_key)) {
    throw Error(Cause::kInvalid, "{} is not a secret key file from efda keygen", name);
  }
  if ((fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all)) !=
      fs::perms::none) {
    throw Error(Cause::kInvalid, "others can read the secret key {}; give it the mode 0600", name);
  }

  KeyBuffer public_key{};
  if (zmq_curve_public(public_key.data(), secret_key.c_str()) != 0) throw zmq::error_t();
  return {public_key.data(), secret_key};
}

std::string ResolvePublicKey(const std::string& given, const Path& folder) {
  // A path can be valid Z85.
  const Path path = folder / given;
  if (IsKey(given) && !given.ends_with(".pub") && !exists(path)) return given;
  if (given.starts_with(kSecretPrefix)) {
    throw Error(Cause::kInvalid, "a secret key was given in place of a public one");
  }

  std::string key = ReadTrimmed(path);
  if (IsKey(key)) return key;
  throw Error(Cause::kInvalid, "{} is not a public key file from efda keygen",
              Printable(path.string()));
}

void SecureClient(zmq::socket_t& socket, const KeyPair& own, const std::string& server_key) {
  socket.set(zmq::sockopt::curve_serverkey, server_key);
  socket.set(zmq::sockopt::curve_publickey, own.public_key);
  socket.set(zmq::sockopt::curve_secretkey, own.secret_key);
}

}  // namespace efda::net
