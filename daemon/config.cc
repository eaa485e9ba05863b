#include "daemon/config.h"

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/options.h"
#include "base/spelling.h"
#include "base/text.h"
#include "daemon/core/message_type.h"
#include "daemon/machine.h"
#include "engine/engine.h"
#include "input/file_columns.h"

namespace efda::daemon {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t kMostThreads = 1024;

class Reader {
 public:
  explicit Reader(const Path& path) : path_(path), folder_(absolute(path).parent_path()) {}

  Config Read() {
    try {
      root_ = toml::parse(ReadFile(path_));
    } catch (const toml::parse_error& error) {
      throw Fault(error.source().begin.line, Printable(error.description()));
    }

    try {
      return ReadRoot();
    } catch (const Error& error) {
      throw Fault(line_, error.what());
    }
  }

 private:
  [[nodiscard]] Error Fault(std::size_t line, std::string_view message) const {
    return {Cause::kInvalid, "{}, line {}: {}", Printable(path_.string()), line, message};
  }

  // The node as a T. Any error from here on is about its line.
  template <typename T>
  const auto& As(const toml::node& node, std::string_view expected) {
    line_ = node.source().begin.line;
    const auto* value = node.as<T>();
    if (value == nullptr) throw Error(Cause::kInvalid, "expected {}", expected);
    return *value;
  }

  std::string Text(const toml::node& node) { return *As<std::string>(node, "text in quotes"); }
  bool Flag(const toml::node& node) { return *As<bool>(node, "true or false"); }
  const toml::array& List(const toml::node& node) { return As<toml::array>(node, "a list"); }

  const toml::table& Section(const toml::node& node, std::vector<std::string_view> valid_keys) {
    const toml::table& table = As<toml::table>(node, "a table");
    for (const auto& [key, value] : table) {
      if (valid_keys.empty() || std::ranges::count(valid_keys, key.str()) > 0) continue;
      line_ = value.source().begin.line;
      throw Error(Cause::kInvalid, "no key {} here{}; the keys are: {}", Quoted(key.str()),
                  Hint(key.str(), valid_keys), fmt::join(valid_keys, ", "));
    }
    return table;
  }

  const toml::node& Required(const toml::table& table, std::string_view key) {
    line_ = table.source().begin.line;
    if (!table.contains(key)) throw Error(Cause::kInvalid, "this table needs {}", key);
    return table.at(key);
  }

  Config ReadRoot() {
    Section(root_, {"state_dir", "feed", "posteriors", "control", "log_level", "upstream",
                    "security", "models", "http", "http_token_file", "http_write_token_file",
                    "http_certificate_file", "http_key_file", "http_cleartext", "http_hosts",
                    "feed_format", "kafka", "memory", "threads"});
    Config config;
    for (const auto& [key, node] : root_) {
      if (key == "state_dir") config.state_dir = folder_ / Text(node);
      if (key == "feed") config.feed.emplace(Text(node));
      if (key == "posteriors") config.posteriors.emplace(Text(node));
      if (key == "control") config.control.emplace(Text(node));
      if (key == "log_level") config.log_level = LogLevel(Text(node));
      if (key == "security") config.security = ReadSecurity(node);
      if (key == "feed_format") config.feed_format = ReadFormat(node, /*has_model=*/true);
      if (key == "upstream") config.upstreams = ReadUpstreams(node);
      if (key == "memory") config.memory_bytes = MemoryBytes(Text(node));
      if (key == "threads") config.threads = Threads(*As<std::int64_t>(node, "a whole number"));
      if (key == "models") ReadModels(node, config);
      ReadHttp(key.str(), node, config.http);
    }
    if (root_.contains("kafka")) config.kafka = ReadKafka(root_.at("kafka"), config.models);
    return config;
  }

  void ReadHttp(std::string_view key, const toml::node& node, Http& http) {
    if (key == "http") http.address = HttpAddress(Text(node));
    if (key == "http_token_file") http.token = ReadToken(folder_ / Text(node));
    if (key == "http_write_token_file") http.write_token = ReadToken(folder_ / Text(node));
    if (key == "http_certificate_file") http.certificate = folder_ / Text(node);
    if (key == "http_key_file") http.key = folder_ / Text(node);
    if (key == "http_cleartext") http.cleartext = Flag(node);
    if (key != "http_hosts") return;
    for (const toml::node& host : List(node)) http.hosts.push_back(Text(host));
  }

  EventFormat ReadFormat(const toml::node& node, bool has_model) {
    std::vector<std::string_view> keys{"id",     "label",          "time",    "weight",
                                       "ignore", "descriptor_set", "message", "always_labelled"};
    if (has_model) keys.emplace_back("model");
    const toml::table& table = Section(node, keys);

    EventFormat format;
    MessageType::Setup setup;
    for (const auto& [key, value] : table) {
      if (key == "id") format.columns.id_column = Text(value);
      if (key == "label") format.columns.label_column = Text(value);
      if (key == "time") format.columns.time_column = Text(value);
      if (key == "weight") format.columns.weight_column = Text(value);
      if (key == "model") format.model = Text(value);
      if (key == "always_labelled") setup.is_always_labelled = Flag(value);
      if (key != "ignore") continue;
      for (const toml::node& name : List(value))
        format.columns.ignored_columns.push_back(Text(name));
    }

    line_ = table.source().begin.line;
    ModelName(format.ModelFor("topic"));
    const FileColumns distinct(format.columns);
    if (!table.contains("descriptor_set") && !table.contains("message")) return format;

    setup.descriptor_set = folder_ / Text(Required(table, "descriptor_set"));
    setup.name = Text(Required(table, "message"));
    format.type = std::make_shared<MessageType>(setup, format.columns);
    return format;
  }

  Security ReadSecurity(const toml::node& node) {
    const toml::table& table = Section(node, {"key", "read", "write", "admin"});
    Security security{.keys = net::ReadKeyPair(folder_ / Text(Required(table, "key")))};

    for (const auto& [name, access] :
         {std::pair("read", Access::kRead), {"write", Access::kWrite}, {"admin", Access::kAdmin}}) {
      if (!table.contains(name)) continue;
      for (const toml::node& client : List(table.at(name))) {
        security.clients[net::ResolvePublicKey(Text(client), folder_)] = access;
      }
    }
    return security;
  }

  std::vector<Upstream> ReadUpstreams(const toml::node& node) {
    std::vector<Upstream> upstreams;
    for (const toml::node& entry : As<toml::array>(node, "[[upstream]], in double brackets")) {
      const toml::table& table =
          Section(entry, {"endpoint", "server_key", "cleartext", "topic", "format"});
      Upstream upstream{net::Endpoint(Text(Required(table, "endpoint")))};
      if (table.contains("server_key")) {
        upstream.server_key = net::ResolvePublicKey(Text(table.at("server_key")), folder_);
      }
      if (table.contains("cleartext")) upstream.cleartext = Flag(table.at("cleartext"));
      if (table.contains("topic")) upstream.topic = Text(table.at("topic"));
      if (table.contains("format"))
        upstream.format = ReadFormat(table.at("format"), /*has_model=*/true);
      upstreams.push_back(std::move(upstream));
    }
    return upstreams;
  }

  void ReadModels(const toml::node& node, Config& config) {
    for (const auto& [name, entry] : Section(node, {})) {
      Spec spec;
      for (const auto& [key, value] : Section(entry, {})) {
        if (key == "kind") {
          spec.kind = Text(value);
        } else if (key == "features") {
          for (const toml::node& feature : List(value)) {
            auto [feature_name, type] = SplitAssignment(Text(feature));
            spec.features.push_back({std::move(feature_name), std::move(type)});
          }
        } else {
          spec.settings[std::string(key.str())] =
              value.is_number() ? fmt::to_string(value.value_or(0.0)) : Text(value);
        }
      }

      line_ = entry.source().begin.line;
      if (!name.str().ends_with('*')) {
        config.models.emplace(ModelName(name.str()), Model(spec).spec());
        continue;
      }

      ModelName(name.str().substr(0, name.length() - 1));
      if (spec.settings.contains("shadow_of"))
        throw Error(Cause::kInvalid, "a template cannot be a shadow");
      config.templates.emplace(name.str(), Model(spec).spec());
    }
  }

  std::int32_t Count(const toml::node& node, std::int64_t most) {
    const std::int64_t count = *As<std::int64_t>(node, "a whole number");
    if (count < 1 || count > most) throw Error(Cause::kInvalid, "expected 1 to {}", most);
    return static_cast<std::int32_t>(count);
  }

  // TOML takes a name with dots, unless it is in quotes, for tables within tables.
  void ReadProperties(const toml::node& node, const std::string& prefix,
                      kafka::Properties& properties) {
    for (const auto& [key, value] : Section(node, {})) {
      const std::string name = prefix + std::string(key.str());
      if (value.is_table()) {
        ReadProperties(value, name + '.', properties);
      } else if (value.is_boolean()) {
        properties[name] = fmt::to_string(value.value_or(false));
      } else {
        properties[name] =
            value.is_integer() ? fmt::to_string(value.value_or(std::int64_t{0})) : Text(value);
      }
    }
  }

  // Adds the default model to `models`, if that is the group's and has no table.
  GroupConfig ReadKafka(const toml::node& node, std::map<std::string, Spec>& models) {
    const toml::table& table =
        Section(node, {"brokers", "group", "model", "events", "posteriors", "queries", "partitions",
                       "query_partitions", "commit_interval_ms", "properties", "properties_file",
                       "format", "skip_undecodable", "allow_compaction"});
    GroupConfig group{.cluster = {Text(Required(table, "brokers"))},
                      .events = Text(Required(table, "events")),
                      .posteriors = Text(Required(table, "posteriors"))};
    for (const auto& [key, value] : table) {
      if (key == "group") group.group = Text(value);
      if (key == "model") group.model = ModelName(Text(value));
      if (key == "queries") group.queries = Text(value);
      if (key == "partitions") group.partitions = Count(value, limits::kShards);
      if (key == "query_partitions") group.query_partitions = Count(value, limits::kShards);
      if (key == "commit_interval_ms") group.commit_interval = Count(value, 30'000) * 1ms;
      if (key == "format") group.format = ReadFormat(value, /*has_model=*/false);
      if (key == "skip_undecodable") group.skips_undecodable = Flag(value);
      if (key == "allow_compaction") group.allows_compaction = Flag(value);
      if (key == "properties") ReadProperties(value, "", group.cluster.properties);
      if (key != "properties_file") continue;
      group.cluster.properties.merge(kafka::ReadProperties(folder_ / Text(value)));
    }

    line_ = table.source().begin.line;
    if (group.model == kDefaultModel) models.emplace(group.model, Model(Spec()).spec());
    if (!models.contains(group.model)) {
      throw Error(Cause::kInvalid, "the group's model needs a table [models.{}]", group.model);
    }
    CheckGroupConfig(group, models.at(group.model));
    return group;
  }

  Path path_;
  Path folder_;
  toml::table root_;
  std::size_t line_ = 0;
};

void CheckHttp(const Http& http) {
  if (http.certificate.empty() != http.key.empty()) {
    throw Error(Cause::kInvalid, "TLS needs both --http-certificate-file and --http-key-file");
  }
  if (!http.address && !http.write_token.empty()) {
    throw Error(Cause::kInvalid, "a write token needs an address to serve at: give --http");
  }
  if (!http.token.empty() && http.token == http.write_token) {
    throw Error(Cause::kInvalid, "the write token must differ from the token that may only read");
  }
  if (!http.address || http.address->is_local()) return;

  if (http.token.empty() && http.write_token.empty()) {
    throw Error(Cause::kForbidden,
                "HTTP beyond loopback needs a token: give --http-token-file. See docs/http.md");
  }
  if (http.write_token.empty() || !http.certificate.empty() || http.cleartext) return;
  throw Error(
      Cause::kForbidden,
      "writing over HTTP beyond loopback needs TLS: give --http-certificate-file and "
      "--http-key-file or, behind a proxy that has TLS, --http-cleartext. See docs/http.md");
}

}  // namespace

Config ReadConfig(const Path& path) { return Reader(path).Read(); }

std::string LogLevel(const std::string& given) {
  return OneOf("log_level", given, {"debug", "info", "warning", "error"});
}

std::size_t MemoryBytes(const std::string& given) {
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, double>>({{"mib", 0x1p20},
                                                                              {"gib", 0x1p30},
                                                                              {"tib", 0x1p40},
                                                                              {"m", 0x1p20},
                                                                              {"g", 0x1p30},
                                                                              {"t", 0x1p40},
                                                                              {"mb", 1e6},
                                                                              {"gb", 1e9},
                                                                              {"tb", 1e12},
                                                                              {"", 1}});
  const std::size_t end = std::min(given.find_first_not_of("0123456789."), given.size());
  const std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(given.substr(end)));
  const auto* unit = std::ranges::find(kUnits, name, [](const auto& entry) { return entry.first; });
  double number = 0;
  if (unit != kUnits.end() && absl::SimpleAtod(given.substr(0, end), &number))
    number *= unit->second;
  if (number >= kLeastMemoryBytes && number < 0x1p60) return static_cast<std::size_t>(number);

  throw Error(Cause::kInvalid, "memory is a size such as 512MiB or 2GiB, of at least {}MiB; got {}",
              kLeastMemoryBytes / limits::kMebibyte, Quoted(given));
}

std::size_t Threads(std::int64_t given) {
  if (given >= 1 && given <= kMostThreads) return static_cast<std::size_t>(given);
  throw Error(Cause::kInvalid, "threads is from 1 to {}, got {}", kMostThreads, given);
}

net::Endpoint HttpAddress(const std::string& given) {
  try {
    return net::Endpoint("tcp://" + given);
  } catch (const Error&) {
    throw Error(Cause::kInvalid, "{} is not an address such as 127.0.0.1:8080", Quoted(given));
  }
}

std::string ReadToken(const Path& path) {
  using std::filesystem::perms;
  constexpr std::size_t kShortest = 16;
  const std::string name = Printable(path.string());

  std::string token(absl::StripAsciiWhitespace(ReadFile(path)));
  if ((status(path).permissions() & perms::others_read) != perms::none) {
    throw Error(Cause::kInvalid, "others can read the token {}; give it the mode 0600", name);
  }
  if (token.size() < kShortest || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    throw Error(Cause::kInvalid, "the token in {} must be {} or more ASCII characters, in one word",
                name, kShortest);
  }
  return token;
}

void CheckConfig(const Config& config) {
  CheckHttp(config.http);

  const bool has_allow_list = config.security && !config.security->clients.empty();
  for (const auto& endpoint : {config.feed, config.posteriors, config.control}) {
    if (!endpoint || endpoint->is_local() || has_allow_list) continue;
    throw Error(Cause::kForbidden,
                "{} is beyond ipc and loopback, so it needs authentication: a [security] table "
                "with a key and the clients' keys. See docs/security.md",
                Printable(endpoint->text()));
  }

  std::set<std::string> names;
  for (const Upstream& upstream : config.upstreams) {
    const std::string name = Printable(upstream.endpoint.text());
    if (!names.insert(name).second) {
      throw Error(Cause::kInvalid, "the upstream {} is given twice", name);
    }
    if (upstream.server_key && !config.security) {
      throw Error(Cause::kInvalid,
                  "the upstream {} has a server_key, so the daemon needs a key of "
                  "its own, in [security]",
                  name);
    }
    if (upstream.endpoint.is_local() || upstream.server_key || upstream.cleartext) continue;
    throw Error(Cause::kForbidden,
                "the upstream {} is beyond ipc and loopback, so it needs authentication: give its "
                "[[upstream]] table a server_key, or cleartext = true. See docs/security.md",
                name);
  }
}

}  // namespace efda::daemon
