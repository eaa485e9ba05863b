// CURVE keys, each as its 40 characters of Z85.
#pragma once

#include <string>

#include <zmq.hpp>

#include "base/file.h"

namespace efda::net {

struct KeyPair {
  std::string public_key;
  std::string secret_key;
};

// Writes STEM.key and STEM.pub, and returns the public key. Never overwrites.
std::string GenerateKeyFiles(const Path& stem);

// From a STEM.key file. Throws if others than its owner can read it.
KeyPair ReadKeyPair(const Path& path);

// `given` is a key, or the path of a STEM.pub file from `folder`.
std::string ResolvePublicKey(const std::string& given, const Path& folder = {});

// Before connecting: the socket proves `own`, and accepts only a server with `server_key`.
void SecureClient(zmq::socket_t& socket, const KeyPair& own, const std::string& server_key);

}  // namespace efda::net
