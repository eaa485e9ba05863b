// efda_native.engine: Embedded, for Python. Every call lets go of the GIL while it works.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <spdlog/spdlog.h>

#include "daemon/transport/python/embedded.h"

namespace efda::daemon {
namespace {

namespace nb = nanobind;

auto WithoutGil(auto work) {
  const nb::gil_scoped_release release;
  return work();
}

nb::bytes BytesOf(std::string_view text) { return nb::bytes(text.data(), text.size()); }

// Nothing for a subclass, such as an enumeration, and for a text that is not valid.
std::optional<std::string_view> PlainText(nb::handle value) {
  if (!value.type().is(&PyUnicode_Type)) return std::nullopt;

  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (bytes != nullptr) return std::string_view(bytes, static_cast<std::size_t>(size));
  PyErr_Clear();
  return std::nullopt;
}

// Nothing for an integer that a double would round.
std::optional<double> PlainNumber(nb::handle value) {
  constexpr std::int64_t kExact = std::int64_t{1} << 53;
  if (value.is_none()) return NAN;
  if (nb::isinstance<nb::float_>(value)) return PyFloat_AsDouble(value.ptr());
  if (!nb::isinstance<nb::int_>(value)) return std::nullopt;

  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow != 0 || number >= kExact || number <= -kExact) return std::nullopt;
  return static_cast<double>(number);
}

// Nothing unless it is a dictionary of plain numbers and texts. Python's reader takes all others.
std::optional<Batch> RowOf(nb::handle features) {
  if (!nb::isinstance<nb::dict>(features) || nb::len(features) > limits::kFeatures)
    return std::nullopt;

  Batch row{.rows = 1};
  std::vector<double> numbers;
  numbers.reserve(nb::len(features));
  row.names.reserve(numbers.capacity());
  for (const auto [key, value] : nb::borrow<nb::dict>(features)) {
    const std::optional<std::string_view> name = PlainText(key);
    if (!name) return std::nullopt;

    if (const std::optional<double> number = PlainNumber(value)) {
      if (std::isnan(*number)) continue;
      row.names.emplace_back(*name);
      numbers.push_back(*number);
    } else if (const std::optional<std::string_view> text = PlainText(value)) {
      if (text->empty()) continue;
      row.categories.push_back(
          {std::string(*name), {std::string(*text)}, {0}, TextColumn::Type::kAny});
    } else {
      return std::nullopt;
    }
  }
  row.numbers.Assign(numbers);
  return row;
}

nb::list CallFromPython(Embedded& engine, const std::vector<nb::bytes>& frames) {
  std::vector<std::string_view> views;
  views.reserve(frames.size());
  for (const nb::bytes& frame : frames) views.emplace_back(frame.c_str(), frame.size());
  if (views.empty()) throw nb::value_error("a call needs its request");

  nb::list reply;
  for (const std::string& frame : WithoutGil([&] { return engine.Call(std::move(views)); })) {
    reply.append(BytesOf(frame));
  }
  return reply;
}

nb::object LearnFromPython(Embedded& engine, const std::string& model, nb::handle features,
                           nb::handle label, std::optional<double> weight) {
  std::optional<Batch> row = RowOf(features);
  const std::optional<std::string_view> text = PlainText(label);
  if (!row || !text) return nb::none();

  row->labels.Add(*text);
  if (weight) row->weights.push_back(*weight);
  const std::optional<v1::Reply> reply = WithoutGil([&] { return engine.LearnOne(model, *row); });
  return BytesOf(reply ? reply->SerializeAsString() : "");
}

nb::object PredictFromPython(Embedded& engine, const std::string& model, nb::handle features) {
  const std::optional<Batch> row = RowOf(features);
  if (!row) return nb::none();

  const auto posterior = WithoutGil([&] { return engine.PredictOne(model, *row); });
  if (!posterior) return nb::none();
  return nb::make_tuple(posterior->classes, posterior->probabilities, posterior->decision);
}

nb::list PublishedToPython(Embedded& engine) {
  nb::list all;
  for (const auto& [topic, message, rows] : WithoutGil([&] { return engine.TakePublished(); })) {
    all.append(nb::make_tuple(topic, BytesOf(message), rows));
  }
  return all;
}

}  // namespace
}  // namespace efda::daemon

// NOLINTBEGIN(performance-unnecessary-value-param): the macro declares it.
NB_MODULE(engine, module) {
  using namespace efda::daemon;
  using namespace nanobind::literals;

  spdlog::set_level(spdlog::level::off);
  nanobind::set_leak_warnings(false);  // An engine may well last until the interpreter ends.

  nanobind::class_<Embedded>(module, "Engine")
      .def(nanobind::init<>())
      .def("call", &CallFromPython)
      .def("learn_one", &LearnFromPython, "model"_a, "x"_a.none(), "label"_a, "weight"_a.none())
      .def("predict_one", &PredictFromPython, "model"_a, "x"_a.none())
      .def("listen", &Embedded::Listen)
      .def("take_published", &PublishedToPython);
}
// NOLINTEND(performance-unnecessary-value-param)
