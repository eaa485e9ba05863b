// The commands that administer: models, their files, and keys.
#include <fmt/format.h>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands/arguments.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "client/control.h"
#include "engine/engine.h"

namespace efda::cli {
namespace {

int Done(const Arguments& arguments, const char* verb, const std::vector<std::string>& models) {
  if (arguments.json) {
    PrintJson({{verb, models}});
  } else {
    Print("{} {}\n", verb, models.empty() ? "no models" : fmt::to_string(fmt::join(models, ", ")));
  }
  return 0;
}

std::string NamedModel(const Arguments& arguments) {
  return std::string(ModelName(arguments.model));
}

int ChangeClasses(const Arguments& arguments, const std::vector<std::string>& classes,
                  const std::string& target, bool joins) {
  ClassChanges changes{.joins = joins};
  for (const std::string& name : classes) changes.names[name] = target;
  client::Control control(arguments.Target());
  const bool exact = control.ChangeClasses(NamedModel(arguments), changes);

  if (joins || target.empty()) Say("the live metrics start anew");
  if (!exact) {
    const bool kind_is_exact = control.Summary(arguments.model).exact();
    Say("not exact: {}", kind_is_exact
                             ? "events that had no id, or are no longer remembered, still count in "
                               "what classes share, such as the pooled covariance"
                             : "this model depends on the order of its events");
  }
  if (!arguments.json) return Done(arguments, "changed", {NamedModel(arguments)});
  PrintJson({{"changed", {NamedModel(arguments)}}, {"exact", exact}});
  return 0;
}

const std::string& NewName(const Arguments& arguments) {
  if (arguments.new_name.empty()) throw Error(Cause::kInvalid, "a class cannot have an empty name");
  return arguments.new_name;
}

int WriteModels(const Arguments& arguments, const std::optional<std::string>& model) {
  const client::Response response = client::Control(arguments.Target()).Export(model);
  for (const std::string& name : response.reply.done().holding_rows()) {
    Say("the model {} holds some of its events as they came, and so does this file", name);
  }

  std::vector<std::string_view> pieces;
  pieces.reserve(response.attachments.size());
  for (const zmq::message_t& frame : response.attachments) pieces.push_back(frame.to_string_view());

  if (arguments.file == "-") {
    for (const std::string_view piece : pieces) Write(stdout, piece);
    return 0;
  }
  WriteFile(arguments.file, pieces, IfExists::kReplace);
  const auto& models = response.reply.done().models();
  return Done(arguments, "exported", {models.begin(), models.end()});
}

}  // namespace

int Create(const Arguments& arguments) {
  const std::string model = NamedModel(arguments);
  const Spec spec = Model(arguments.Spec()).spec();  // A mistake shows without a daemon, too.
  client::Control(arguments.Target()).Create(model, spec);
  return Done(arguments, "created", {model});
}

int Set(const Arguments& arguments) {
  client::Control control(arguments.Target());
  const std::vector<std::string> unseen =
      control.Set(NamedModel(arguments), arguments.Spec().settings);
  const v1::ModelReport report = unseen.empty() ? v1::ModelReport() : control.Show(arguments.model);
  for (const std::string& name : unseen) {
    Speller speller(name);
    for (const v1::ModelReport::Class& known : report.classes()) speller.Consider(known.name());
    Say("the model has not seen the class {} yet; check its spelling{}", Quoted(name),
        speller.Hint());
  }
  return Done(arguments, "changed", {NamedModel(arguments)});
}

int Reset(const Arguments& arguments) {
  client::Control(arguments.Target()).Reset(NamedModel(arguments));
  return Done(arguments, "reset", {NamedModel(arguments)});
}

int Delete(const Arguments& arguments) {
  client::Control(arguments.Target()).Delete(NamedModel(arguments));
  return Done(arguments, "deleted", {NamedModel(arguments)});
}

int AddFeature(const Arguments& arguments) {
  client::Control(arguments.Target()).AddFeatures(NamedModel(arguments), arguments.Spec().features);
  return Done(arguments, "changed", {NamedModel(arguments)});
}

int RenameClass(const Arguments& arguments) {
  return ChangeClasses(arguments, {arguments.word}, NewName(arguments), /*joins=*/false);
}

int MergeClasses(const Arguments& arguments) {
  return ChangeClasses(arguments, arguments.words, NewName(arguments), /*joins=*/true);
}

int DropClass(const Arguments& arguments) {
  return ChangeClasses(arguments, arguments.words, "", /*joins=*/false);
}

int Export(const Arguments& arguments) { return WriteModels(arguments, NamedModel(arguments)); }

int Backup(const Arguments& arguments) { return WriteModels(arguments, std::nullopt); }

int Import(const Arguments& arguments) {
  const std::string file = ReadFile(arguments.file);
  client::Control control(arguments.Target());
  try {
    return Done(arguments, "imported", control.Import(file, arguments.model, arguments.replace));
  } catch (const Error& error) {
    const char* advice =
        "; give --replace to overwrite it. Only a file of one model can take another name, with "
        "--model";
    throw Error(error.cause(), "{}: {}{}", Printable(arguments.file), error.what(),
                error.cause() == Cause::kAlreadyExists ? advice : "");
  }
}

int Merge(const Arguments& arguments) {
  client::Control control(arguments.Target());
  Merged total;
  for (const std::string& path : arguments.words) {
    const std::string file = ReadFile(path);
    try {
      const v1::Reply::Done done = control.Merge(NamedModel(arguments), file);
      total.added += done.added_shards();
      total.replaced += done.replaced_shards();
      total.skipped += done.skipped_shards();
      total.exact &= !done.approximate();
    } catch (const Error& error) {
      throw Error(error.cause(), "{}: {}", Printable(path), error.what());
    }
  }

  if (!total.exact)
    Say("not exact: the statistics add up, but this model also depends on the order of its events");
  if (arguments.json) {
    PrintJson({{"added", total.added},
               {"replaced", total.replaced},
               {"skipped", total.skipped},
               {"exact", total.exact}});
  } else {
    Print("shards in {}: {} added, {} replaced by a newer version, {} there already\n",
          NamedModel(arguments), total.added, total.replaced, total.skipped);
  }
  return 0;
}

int Keygen(const Arguments& arguments) {
  const std::string key = net::GenerateKeyFiles(arguments.file);
  if (arguments.json) {
    PrintJson({{"public_key", key},
               {"secret_file", arguments.file + ".key"},
               {"public_file", arguments.file + ".pub"}});
  } else {
    Say("wrote the secret key to {0}.key, and the public key to {0}.pub",
        Printable(arguments.file));
    Print("{}\n", key);
  }
  return 0;
}

}  // namespace efda::cli
