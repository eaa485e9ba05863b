// The commands that administer: models, their files, and keys.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/spelling.h"
#include "base/text.h"
#include "cli/commands/command_line.h"
#include "cli/output/console.h"
#include "cli/output/json.h"
#include "client/control.h"
#include "engine/engine.h"
#include "wire/model_file.h"

namespace efda::cli {
namespace {

struct SpecArguments : Arguments {
  TypedSpec spec;
};

struct ClassArguments : Arguments {
  std::vector<std::string> classes;
  std::string new_name;
};

struct RenameArguments : ClassArguments {
  std::string name;
};

struct FileArguments : Arguments {
  std::string file;
};

struct ImportArguments : FileArguments {
  bool replace = false;
};

struct MergeArguments : Arguments {
  std::vector<std::string> files;
};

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

const std::string& NewName(const ClassArguments& arguments) {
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

int WriteModels(const FileArguments& arguments, const std::optional<std::string>& model) {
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

int Create(const SpecArguments& arguments) {
  const std::string model = NamedModel(arguments);
  const Spec spec = Model(arguments.spec.Parse()).spec();  // A mistake shows without a daemon, too.
  client::Control(arguments.Target()).Create(model, spec);
  return Done(arguments, "created", {model});
}

int Set(const SpecArguments& arguments) {
  client::Control control(arguments.Target());
  const std::vector<std::string> unseen =
      control.Set(NamedModel(arguments), arguments.spec.Parse().settings);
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

int AddFeature(const SpecArguments& arguments) {
  client::Control(arguments.Target())
      .AddFeatures(NamedModel(arguments), arguments.spec.Parse().features);
  return Done(arguments, "changed", {NamedModel(arguments)});
}

int RenameClass(const RenameArguments& arguments) {
  return ChangeClasses(arguments, {arguments.name}, NewName(arguments), /*joins=*/false);
}

int MergeClasses(const ClassArguments& arguments) {
  return ChangeClasses(arguments, arguments.classes, NewName(arguments), /*joins=*/true);
}

int DropClass(const ClassArguments& arguments) {
  return ChangeClasses(arguments, arguments.classes, "", /*joins=*/false);
}

int Export(const FileArguments& arguments) { return WriteModels(arguments, NamedModel(arguments)); }

int Backup(const FileArguments& arguments) { return WriteModels(arguments, std::nullopt); }

int Import(const ImportArguments& arguments) {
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

int Merge(const MergeArguments& arguments) {
  client::Control control(arguments.Target());
  Merged total;
  for (const std::string& path : arguments.files) {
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

int Keygen(const FileArguments& arguments) {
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

}  // namespace

void AddModelCommands(CommandLine& line) {
  auto& create = line.Add("create", Create, "Create a model",
                          "wear --kind efda --feature 'hours=weibull(shape=3)'\n"
                          "cards --kind lda --set half_life=30d");
  line.Name().Spec(create.spec).Option("--kind", "KIND", &create.spec.kind, KindChoices());

  auto& set = line.Add("set", Set, "Change a live model's priors, decisions, outputs or memory",
                       "priors=ok:0.99,fraud:0.01 --model cards");
  line.Model().Positional("KEY=VALUE", &set.spec.settings, "An empty value takes a setting back");

  line.Add("reset", Reset, "Make a model forget all that it has learned", "wear");
  line.Name();

  line.Add("delete", Delete, "Delete a model", "wear");
  line.Name();

  auto& add = line.Add("add-feature", AddFeature, "Declare more features in a live model",
                       "'calls=poisson' --model wear");
  line.Model().Positional("NAME=TYPE", &add.spec.features, "As for create");

  auto& rename = line.Add("rename-class", RenameClass, "Give a class another name", "frad fraud");
  line.Model()
      .Positional("CLASS", &rename.name, "Its name now")
      .Positional("NAME", &rename.new_name, "Its new name");

  auto& merge = line.Add("merge-classes", MergeClasses, "Make several classes one",
                         "stolen phished --into fraud");
  line.Model()
      .Positional("CLASS", &merge.classes, "The classes")
      .Option("--into", "CLASS", &merge.new_name, "The class that they become, new or not")
      .Required();

  auto& drop = line.Add("drop-class", DropClass, "Unlearn classes and their events", "test");
  line.Model().Positional("CLASS", &drop.classes, "The classes");
}

void AddFileCommands(CommandLine& line) {
  const char* written = "Where to write; - is standard output";
  auto& one = line.Add("export", Export, "Write a model to a file", "wear.efda --model wear");
  line.Model().Positional("FILE", &one.file, written);

  auto& backup = line.Add("backup", Backup, "Write every model to a file", "all.efda");
  line.Positional("FILE", &backup.file, written);

  auto& restore =
      line.Add("import", Import, "Create models from an export or a backup", "all.efda");
  line.Model("A new name for the file's one model")
      .Positional("FILE", &restore.file, "What to read; - is standard input")
      .Flag("--replace", &restore.replace, "Replace models of the same name");

  auto& merge = line.Add("merge", Merge, "Add exported models' statistics to a model",
                         "east.efda west.efda --model all");
  line.Model().Positional("FILE", &merge.files, "Each is merged whole, or not at all");

  auto& keygen = line.Add("keygen", Keygen, "Make a pair of keys", "server");
  line.Positional("FILE", &keygen.file, "Writes FILE.key and FILE.pub");
}

}  // namespace efda::cli
