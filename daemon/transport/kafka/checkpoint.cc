#include "daemon/transport/kafka/checkpoint.h"

#include <numeric>
#include <utility>

#include "efda/v1/kafka.pb.h"
#include "kafka/pieces.h"
#include "wire/stored.h"

namespace efda::daemon {

std::string SealCheckpoint(Checkpoint checkpoint) {
  v1::KafkaCheckpoint stored;
  const Offsets& offsets = checkpoint.offsets;
  stored.set_offset(std::reduce(offsets.begin(), offsets.end()));
  if (offsets.size() > 1) stored.mutable_offsets()->Add(offsets.begin(), offsets.end());
  stored.set_model(wire::EncodeState({.state = std::move(checkpoint.state)}));
  stored.set_unix_nanoseconds(checkpoint.time.count());
  stored.set_page_pieces(checkpoint.page_pieces);
  return kafka::Seal(stored.SerializeAsString());
}

Checkpoint UnsealCheckpoint(std::string_view sealed, const Spec& spec) {
  const std::string_view body = kafka::Unseal(sealed);
  v1::KafkaCheckpoint stored;
  if (!stored.ParseFromArray(body.data(), static_cast<int>(body.size()))) {
    throw Error(Cause::kInvalid, "a checkpoint cannot be decoded");
  }

  ModelState state = wire::DecodeState(stored.model()).state;
  state.spec = spec;
  state.statistics.Trust();
  state.monitor.Trust();
  Offsets offsets(stored.offsets().begin(), stored.offsets().end());
  if (offsets.empty()) offsets.push_back(stored.offset());
  return {std::move(state), std::move(offsets), Time(stored.unix_nanoseconds()),
          stored.page_pieces()};
}

}  // namespace efda::daemon
