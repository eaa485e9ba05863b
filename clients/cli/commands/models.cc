// The commands that administer: models, their files, and keys.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands/arguments.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "client/control.h"
#include "engine/engine.h"
#include "wire/model_file.h"

namespace efda::cli {
namespace {

constexpr int kNamedModels = 20;  // A message counts any more.

int Done(const Arguments& arguments, const char* verb, const std::vector<std::string>& models) {
  if (arguments.json) {
    PrintJson({{verb, models}});
  } else if (std::ssize(models) > kNamedModels) {
    Print("{} {} models\n", verb, models.size());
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

client::ByteSource SourceOf(FileReader& file) {
  return [&file](std::size_t bytes) { return file.Read(bytes); };
}

void CheckReplaceable(const Path& path) {
  if (std::error_code ignored; !is_regular_file(path, ignored)) return;
  const std::string start = FileReader(path).Read(wire::kModelFileMagic.size());
  if (start.empty() || start == wire::kModelFileMagic) return;
  throw Error(Cause::kAlreadyExists, "{} exists and is not a model file, so it is left as it is",
              Printable(path.string()));
}

int WriteModels(const Arguments& arguments, const std::optional<std::string>& model) {
  client::Control control(arguments.Target());
  v1::Reply::Done done;
  if (arguments.file == "-") {
    done = control.Export(model, [](std::string_view piece) { Write(stdout, piece); });
  } else {
    CheckReplaceable(arguments.file);
    const auto fill = [&](const File& file) {
      done = control.Export(model, [&file](std::string_view piece) { file.Write(piece); });
    };
    FillFile(arguments.file, fill, IfExists::kReplace);
  }

  const auto& holding = done.holding_rows();
  if (holding.size() > kNamedModels) {
    Say("{} models hold some of their events as they came, and so does this file", holding.size());
  } else {
    for (const std::string& name : holding) {
      Say("the model {} holds some of its events as they came, and so does this file", name);
    }
  }
  if (arguments.file == "-") return 0;
  return Done(arguments, "exported", {done.models().begin(), done.models().end()});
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
  FileReader file(arguments.file);
  client::Control control(arguments.Target());
  try {
    return Done(arguments, "imported",
                control.Import(SourceOf(file), arguments.model, arguments.replace));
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
    FileReader file(path);
    try {
      const v1::Reply::Done done = control.Merge(NamedModel(arguments), SourceOf(file));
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
