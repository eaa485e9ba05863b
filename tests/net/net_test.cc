// Endpoints as text, and key files. No socket is opened.
#include "net/keys.h"
#include "net/state_dir.h"
#include "testing/errors.h"
#include "testing/folder.h"

namespace efda::test {
namespace {

using net::Endpoint;

TEST(Endpoint, IsSpeltOut) {
  EXPECT_EQ(Endpoint("tcp://localhost:5555").text(), "tcp://127.0.0.1:5555");
  EXPECT_EQ(Endpoint("ipc://feed").ipc_path(), std::filesystem::current_path() / "feed");
  EXPECT_TRUE(Endpoint("tcp://[::1]:*").is_ipv6());
}

TEST(Endpoint, OtherSortsAreRefused) {
  for (const char* text : {"", "feed", "udp://127.0.0.1:1", "inproc://a", "ipc://", "ipc://@a",
                           "ipc://*", "tcp://", "tcp://host", "tcp://:1", "tcp://host:",
                           "tcp://host:65536", "tcp://host:-1", "tcp://host:1e3", "tcp://[::1]"}) {
    EXPECT_THAT([&] { const Endpoint endpoint(text); }, Fails(Cause::kInvalid)) << text;
  }
}

TEST(Endpoint, APathHolds107Bytes) {
  const std::string longest = "ipc:///" + std::string(106, 'a');
  EXPECT_EQ(Endpoint(longest).text(), longest);
  EXPECT_THAT([&] { Endpoint(longest + 'a'); }, Fails(Cause::kInvalid, "107"));
}

TEST(Endpoint, APathIsUtf8) {
  EXPECT_THAT([] { Endpoint("ipc:///caf\xe9"); }, Fails(Cause::kInvalid, "UTF-8"));
}

TEST(Endpoint, OnlyIpcAndLoopbackAreLocal) {
  for (const char* text : {"ipc:///a", "tcp://127.9.9.9:1", "tcp://localhost:1", "tcp://[::1]:1"}) {
    EXPECT_TRUE(Endpoint(text).is_local()) << text;
  }
  for (const char* text : {"tcp://*:1", "tcp://0.0.0.0:1", "tcp://[::]:1", "tcp://192.0.2.1:1",
                           "tcp://127.0.0.1.example:1", "tcp://127.0.0.1:0;192.0.2.1:1"}) {
    EXPECT_FALSE(Endpoint(text).is_local()) << text;
  }
}

TEST(Endpoint, AWildcardIsFoundWhereControlWas) {
  const Endpoint any("tcp://0.0.0.0:7");
  const Endpoint remote("tcp://host.example:1");
  EXPECT_EQ(any.SeenFrom(remote).text(), "tcp://host.example:7");
  EXPECT_EQ(any.SeenFrom(Endpoint("ipc:///a")).text(), "tcp://127.0.0.1:7");
  EXPECT_EQ(remote.SeenFrom(any).text(), remote.text());
}

TEST(StateDir, HoldsTheLatestControlEndpoint) {
  const Folder folder;
  EXPECT_FALSE(net::NotedControl(folder.path()));
  net::NoteControl(folder.path(), Endpoint("ipc:///a"));
  net::NoteControl(folder.path(), Endpoint("tcp://0.0.0.0:7"));
  EXPECT_EQ(net::NotedControl(folder.path())->text(), "tcp://127.0.0.1:7");
}

class Keys : public testing::Test {
 protected:
  const Folder folder_;
  const std::string public_key_ = net::GenerateKeyFiles(folder_ / "a");
};

TEST_F(Keys, BothFilesGiveThePublicKey) {
  EXPECT_EQ(net::ReadKeyPair(folder_ / "a.key").public_key, public_key_);
  EXPECT_EQ(net::ResolvePublicKey("a.pub", folder_.path()), public_key_);
  EXPECT_EQ(net::ResolvePublicKey(public_key_, folder_.path()), public_key_);
  EXPECT_NE(net::GenerateKeyFiles(folder_ / "b"), public_key_);
}

TEST_F(Keys, AreNeverOverwritten) {
  const Files before = folder_.files();
  EXPECT_THAT([&] { net::GenerateKeyFiles(folder_ / "a"); }, Fails(Cause::kAlreadyExists));
  EXPECT_EQ(folder_.files(), before);
}

TEST_F(Keys, ASecretMustBePrivate) {
  EXPECT_EQ(status(folder_ / "a.key").permissions(), std::filesystem::perms(0600));
  permissions(folder_ / "a.key", std::filesystem::perms(0640));
  EXPECT_THAT([&] { net::ReadKeyPair(folder_ / "a.key"); }, Fails(Cause::kInvalid, "0600"));
}

TEST_F(Keys, OneSortIsNotTakenForTheOtherAndNoErrorShowsASecret) {
  EXPECT_THAT([&] { net::ReadKeyPair(folder_ / "a.pub"); }, Fails(Cause::kInvalid, "a.pub"));

  const std::string secret = net::ReadKeyPair(folder_ / "a.key").secret_key;
  for (const std::string& given : {std::string("a.key"), "secret " + secret}) {
    EXPECT_THAT([&] { net::ResolvePublicKey(given, folder_.path()); },
                testing::ThrowsMessage<Error>(testing::Not(testing::HasSubstr(secret))));
  }
}

}  // namespace
}  // namespace efda::test
