#include "daemon/core/transfers.h"

#include <future>

#include <absl/cleanup/cleanup.h>

#include "base/text.h"
#include "engine/engine.h"

namespace efda::daemon {
namespace {

constexpr std::size_t kPieceBytes = 4 * limits::kMebibyte;
constexpr std::size_t kMostTransfers = 20;
constexpr std::size_t kMostEnded = 4;
constexpr std::chrono::seconds kSilence(60);

Error WrongOffset(std::uint64_t expected, std::uint64_t given) {
  return {Cause::kOutOfOrder, "the transfer is at byte {}, and not at {}", expected, given};
}

}  // namespace

Upload::Upload(Service& all, const v1::Request& request)
    : service(all),
      reader(
          [this, merges = request.has_merge()](const std::shared_ptr<Blob>& segment) {
            merges ? segment->MoveTo({}) : next_.WriteSegment(segment, next_batch_);
          },
          [this, request](wire::NamedState named, LogContents log) {
            if (!names.insert(named.name).second || names.size() > limits::kModels) {
              throw Error(Cause::kInvalid, "the model {} is repeated, or one too many",
                          Quoted(named.name));
            }
            if (request.has_import())
              return Stage(std::move(named), std::move(log), request.import().model());

            named.state.log.reset();
            if (!merged || named.name == ModelName(request.merge().model())) {
              merged.emplace(std::move(named.state));
            }
          }),
      next_(all.storage.NewModel()) {}

Upload::~Upload() {
  WriteBatch batch;
  for (StoredModel& model : staged) model.store.Erase(batch);
  if (!staged.empty()) service.storage.committer().Submit(std::move(batch));
}

// Any error ends the transfer, so none may ask for its request to be sent again.
void Upload::Add(std::string_view piece) try {
  reader.Add(piece);
  offset += piece.size();
} catch (const Error& error) {
  if (error.cause() != Cause::kUnavailable) throw;
  throw Error(Cause::kLimit, "the daemon cannot store the file: {}", error.what());
}

// A backup under its own names goes on as the same shards. Anything else is a copy.
void Upload::Stage(wire::NamedState named, LogContents log, const std::string& new_name) {
  const std::string name = new_name.empty() ? named.name : new_name;
  const bool is_restored = named.state.log && name == named.name;
  Model model = wire::LoadChecked(std::move(named.state), std::move(log));
  is_restored ? model.Branch() : model.Fork();
  if (model.policy().shadow_of == name) model.Set({{"shadow_of", ""}});

  staged.push_back(service.storage.Stage(name, std::move(model),
                                         std::exchange(next_, service.storage.NewModel()),
                                         std::exchange(next_batch_, {})));
}

struct Transfers::Download {
  bool is_backup = false;
  std::deque<std::string> names;  // That are left.
  wire::ModelFileWriter writer;
  v1::Reply::Done done;

  // The latest reply's.
  std::uint64_t offset = 0;
  std::uint64_t end = 0;
  std::vector<std::string> pieces;
};

void Transfers::Post(std::function<void()> job) {
  thread_ ? boost::asio::post(*thread_, std::move(job))
          : boost::asio::post(service_.io(), std::move(job));
}

void Transfers::Stop() {
  if (!thread_) return;
  thread_->stop();
  thread_->join();
}

void Transfers::Tend() {
  Post([this] {
    std::erase_if(transfers_, [](const auto& entry) {
      return Host::Steady::now() - entry.second.last_use > kSilence;
    });
  });
}

// A few that have ended are kept, in case their last requests come again.
void Transfers::MakeRoom() {
  const auto has_ended = [](const auto& entry) { return entry.second.has_ended; };
  if (std::cmp_greater_equal(std::ranges::count_if(transfers_, has_ended), kMostEnded)) {
    transfers_.erase(std::ranges::min_element(transfers_, {}, [](const auto& entry) {
      return std::pair(!entry.second.has_ended, entry.second.last_use);
    }));
  }
  if (transfers_.size() < kMostTransfers) return;
  throw Error(Cause::kUnavailable, "too many model files are being transferred");
}

Transfers::Transfer& Transfers::Find(const v1::Request& request) {
  const v1::Request::Transfer& given = request.transfer();
  if (!request.has_transfer()) transfers_.erase(given.id());
  if (!transfers_.contains(given.id())) {
    if (given.offset() > 0) {
      throw Error(
          Cause::kNotFound,
          "the transfer broke off, at a restart of the daemon or a long pause; start it again");
    }
    MakeRoom();
  }
  return transfers_[given.id()];
}

// A model that has been deleted since the start of a backup is left out.
void Transfers::AddModel(Download& download) {
  const std::string name = std::move(download.names.front());
  download.names.pop_front();

  const auto add = std::make_shared<std::packaged_task<void(Host&)>>([&](Host& host) {
    HostedModel* model = host.Find(name);
    if (model == nullptr && download.is_backup) return;

    download.done.add_models(name);
    if (model == nullptr)
      return download.writer.Add(name, host.Unused(name), Model::Extent::kWithoutLog);

    auto [state, log] = model->Export(download.is_backup);
    download.writer.Add(std::move(state), std::move(log));
    const v1::ModelSummary& summary = model->view()->summary();
    if (summary.holds_rows() || (download.is_backup && summary.remembered().bytes() > 0)) {
      download.done.add_holding_rows(name);
    }
  });
  std::future<void> added = add->get_future();
  Host::Visit(service_, name, download.is_backup ? Host::Loads::kNothing : Host::Loads::kModel,
              [add](Host& host) { (*add)(host); });
  while (!thread_ && added.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    service_.io().poll_one();
  }
  added.get();
}

void Transfers::NextPieces(Download& download, std::size_t bytes) {
  download.pieces.clear();
  for (download.offset = download.end;
       download.done.more() && download.end - download.offset < bytes;) {
    if (!download.writer.empty()) {
      download.end += download.pieces.emplace_back(download.writer.Next()).size();
    } else if (!download.names.empty()) {
      AddModel(download);
    } else {
      download.writer.Finish();
      download.end += download.pieces.emplace_back(download.writer.Next()).size();
      download.done.set_more(false);
    }
  }
}

void Transfers::Send(Exchange& exchange) {
  const v1::Request& request = exchange.request;
  Transfer& transfer = Find(request);
  absl::Cleanup end = [&] { transfers_.erase(request.transfer().id()); };
  if (!transfer.download) {
    transfer.download = std::make_shared<Download>(Download{request.export_().all_models()});
    transfer.download->done.set_more(true);
    if (!request.export_().all_models()) transfer.download->names.push_back(exchange.model);
    for (const SharedView& model :
         service_.registry.List("", "", request.export_().all_models() ? SIZE_MAX : 0)) {
      transfer.download->names.push_back(model->summary().name());
    }
  }

  Download& download = *transfer.download;
  if (request.transfer().offset() == download.end) {
    NextPieces(download, request.has_transfer() ? kPieceBytes : service_.budget.bytes() / 4);
  } else if (request.transfer().offset() != download.offset) {
    throw WrongOffset(download.end, request.transfer().offset());
  }
  if (download.done.more() && !request.has_transfer()) {
    throw Error(Cause::kLimit,
                "the file is over a quarter of the daemon's memory; ask for it with a transfer");
  }

  exchange.reply.mutable_done()->set_more(true);
  if (!download.done.more()) *exchange.reply.mutable_done() = download.done;
  exchange.attachments = request.has_transfer() ? download.pieces : std::move(download.pieces);
  transfer.has_ended = !download.done.more();
  transfer.last_use = Host::Steady::now();
  if (request.has_transfer()) std::move(end).Cancel();
}

bool Transfers::Receive(Exchange& exchange) {
  const v1::Request& request = exchange.request;
  if (request.has_origin() && service_.storage.clients().AppliedBefore(request.origin()) > 0)
    return true;

  Transfer& transfer = Find(request);
  absl::Cleanup end = [&] { transfers_.erase(request.transfer().id()); };
  if (!transfer.upload) transfer.upload = std::make_shared<Upload>(service_, request);

  Upload& upload = *transfer.upload;
  if (request.transfer().offset() > upload.offset)
    throw WrongOffset(upload.offset, request.transfer().offset());
  if (request.transfer().offset() == upload.offset && !upload.is_whole) {
    for (const std::string_view piece : exchange.file) upload.Add(piece);
  }
  transfer.last_use = Host::Steady::now();
  if (!request.transfer().more()) {
    upload.reader.Finish();
    if (!upload.is_whole) service_.storage.committer().Sync();
    upload.is_whole = transfer.has_ended = true;
    exchange.upload = transfer.upload;
  }

  if (request.has_transfer()) std::move(end).Cancel();
  return exchange.upload != nullptr;
}

}  // namespace efda::daemon
