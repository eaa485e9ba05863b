// A user's own protobuf message, known by its descriptor. It is read by way of JSON, so that nested
// messages, lists and maps become features as they do there.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor_database.h>
#include <google/protobuf/dynamic_message.h>

#include "base/file.h"
#include "input/event_reader.h"

namespace efda::daemon {

// Safe for any threads.
class MessageType {
 public:
  struct Setup {
    Path descriptor_set;
    std::string name;
    bool is_always_labelled = false;  // A label of false or 0 is one, though it cannot be unset.
  };

  // Throws if the type, or a field that `columns` names, is not there.
  MessageType(const Setup& setup, const ReaderOptions& columns);

  // Throws if the bytes are no such message.
  [[nodiscard]] std::string ToJson(std::string_view bytes) const;

  [[nodiscard]] const google::protobuf::Descriptor& descriptor() const {
    return *prototype_->GetDescriptor();
  }

 private:
  using Field = const google::protobuf::FieldDescriptor*;

  Field Claim(const std::string& path, bool is_required);
  [[nodiscard]] bool HasFeature(const google::protobuf::Message& message) const;

  google::protobuf::SimpleDescriptorDatabase given_;
  google::protobuf::DescriptorPoolDatabase built_in_;
  google::protobuf::MergedDescriptorDatabase files_{&given_, &built_in_};
  google::protobuf::DescriptorPool pool_{&files_};
  google::protobuf::DynamicMessageFactory factory_;
  const google::protobuf::Message* prototype_ = nullptr;

  std::set<Field> claimed_;   // They are no features.
  std::set<Field> parents_;   // Of those.
  std::set<Field> optional_;  // Their default value means none.
  bool is_always_labelled_;
};

}  // namespace efda::daemon
