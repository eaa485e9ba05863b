#include "daemon/core/host.h"

#include <boost/asio/bind_executor.hpp>
#include <boost/asio/defer.hpp>
#include <boost/asio/dispatch.hpp>

#include <spdlog/spdlog.h>

namespace efda::daemon {
namespace {

using namespace std::chrono_literals;

constexpr auto kFeedDelay = 50ms;
constexpr auto kPatientDelay = 3ms;

// Of logs: so much is flushed at once, and beyond the second further work waits for the disk.
constexpr std::size_t kFlushBytes = 8 * limits::kMebibyte;
constexpr std::size_t kMostUnstoredBytes = 32 * limits::kMebibyte;

// What a model that is made or loaded takes, at least.
constexpr std::size_t kLeastModelBytes = limits::kMebibyte / 4;

}  // namespace

Host::Host(Service& service, std::string name)
    : service_(service),
      name_(std::move(name)),
      strand_(service.io().get_executor()),
      timer_(service.io()) {}

void Host::Post(Job job) {
  boost::asio::defer(strand_, [self = shared_from_this(), job = std::move(job)] {
    self->TakeAdopted();
    job(*self);
  });
}

void Host::Submit(Job job) {
  Post([job = std::move(job)](Host& host) { host.Admit(job, ""); });
}

void Host::Visit(Service& service, const std::string& model, Loads loads, Job job) {
  const std::shared_ptr<Host> host = service.registry.HostOf(model);
  Job checked = [model, job = std::move(job), loads](Host& own) {
    if (own.service_.registry.HostOf(model).get() != &own) {
      return boost::asio::defer(own.service_.io(), [&all = own.service_, model, job, loads] {
        Visit(all, model, loads, job);
      });
    }
    own.TakeAdopted();
    job(own);
  };
  boost::asio::dispatch(host->strand_, [host, checked = std::move(checked), model, loads] {
    host->TakeAdopted();
    if (loads == Loads::kNothing) return checked(*host);
    host->Admit(checked, loads == Loads::kModel ? model : "");
  });
}

// Most jobs need so little that they need not ask.
MemoryBudget::Need Host::NeedOf(const std::string& only) const {
  MemoryBudget::Need need{.loading = models_.empty() && !name_.empty() ? kLeastModelBytes : 0};
  for (const auto& model : models_) {
    if (!only.empty() && model->name() != only) continue;
    if (!model->is_loaded()) {
      need.loading += kLeastModelBytes + model->view()->summary().memory_bytes();
    }
    if (model->working_bytes() > service_.budget.bytes() / 16) {
      need.working = std::max(need.working, model->working_bytes());
    }
  }
  return need;
}

// For a job on all of its models, or only on that one.
void Host::Admit(const Job& job, const std::string& only) {
  MemoryBudget& budget = service_.budget;
  if (UnstoredBytes() > std::min(kMostUnstoredBytes, budget.bytes() / 32) &&
      service_.storage.committer().error().empty()) {
    const auto timer = std::make_shared<boost::asio::steady_timer>(service_.io(), 1ms);
    FlushBy(Steady::now());
    return timer->async_wait([self = shared_from_this(), timer, job, only](auto) {
      self->Post([job, only](Host& host) { host.Admit(job, only); });
    });
  }

  const MemoryBudget::Need need = NeedOf(only);
  if (need.loading + need.working == 0) return Run(job);

  const Job reserved = [job, need](Host& host) {
    host.Run(job);
    host.service_.budget.Finish(need);
  };
  if (budget.TryReserve(need)) return reserved(*this);
  budget.WhenReserved(need, [self = shared_from_this(), reserved] { self->Post(reserved); });
}

void Host::Run(const Job& job) {
  if (holder_) holder_->last_use = Steady::now();
  job(*this);
  NoteUse();
  const bool was_unloading = std::exchange(unloading_, Unloading::kNo) != Unloading::kNo;
  if (!holder_) return;

  holder_->last_use = Steady::now();
  if (was_unloading) holder_->is_asked = false;
}

// Tells the budget what it holds.
void Host::NoteUse() {
  std::size_t bytes = 0;
  for (const auto& model : models_) {
    if (model->is_loaded())
      bytes += model->view()->summary().memory_bytes() + model->unstored_bytes() + 1;
  }
  if (bytes == 0) return holder_.reset();

  const bool is_new = !holder_;
  if (is_new) {
    holder_ = std::make_shared<MemoryBudget::Holder>();
    holder_->last_use = Steady::now();
    holder_->release = [weak = weak_from_this()](bool is_in_use) {
      if (const auto self = weak.lock())
        self->Post([is_in_use](Host& host) { host.Release(is_in_use); });
    };
  }
  holder_->bytes = bytes;
  if (is_new) service_.budget.Add(holder_);
}

// A large index that is growing would be loaded again at once, so it gives up some events instead.
void Host::Release(bool is_in_use) {
  bool has_shrunk = false;
  for (const auto& model : models_) has_shrunk |= is_in_use && model->ShrinkIndex();

  if (!has_shrunk && service_.storage.committer().error().empty()) return FlushToUnload();

  StoreSoon();
  NoteUse();
  if (holder_) holder_->is_asked = false;
}

void Host::FlushToUnload() {
  unloading_ = unfinished_flushes_ > 0 ? Unloading::kAfterNextFlush : Unloading::kAfterThisFlush;
  if (unfinished_flushes_ == 0) Flush(/*checkpoints=*/true);
}

bool Host::Enqueue(FeedRun run) {
  const std::scoped_lock lock(mutex_);
  inbox_.push_back(std::move(run));
  return !std::exchange(is_draining_, true);
}

std::list<FeedRun> Host::Dequeue(std::size_t most) {
  const std::scoped_lock lock(mutex_);
  std::list<FeedRun> taken;
  for (std::size_t rows = 0; rows < most && !inbox_.empty();) {
    rows += std::max<std::size_t>(inbox_.front().rows, 1);
    taken.splice(taken.end(), inbox_, inbox_.begin());
  }
  is_draining_ = !taken.empty();
  return taken;
}

void Host::ExpireSoon() {
  if (is_expiring_.exchange(true)) return;
  Submit([](Host& host) {
    try {
      for (const auto& model : host.models_) model->Expire();
      host.is_expiring_ = false;
    } catch (const Error& error) {
      spdlog::error("{}", error.what());
    }
    host.StoreSoon();
  });
}

void Host::Adopt(std::unique_ptr<HostedModel> model) {
  const std::scoped_lock lock(mutex_);
  if (!adopted_.emplace_back(std::move(model))->is_loaded()) return;
  Post([](Host& host) {
    host.NoteUse();
    host.StoreSoon();
  });
}

void Host::Disown(std::uint64_t id) {
  const std::scoped_lock lock(mutex_);
  disowned_.push_back(id);
  Post([](Host&) {});
}

void Host::TakeAdopted() {
  std::unique_lock lock(mutex_);
  std::ranges::move(std::exchange(adopted_, {}), std::back_inserter(models_));
  const std::vector<std::uint64_t> disowned = std::exchange(disowned_, {});
  lock.unlock();
  if (disowned.empty()) return;

  std::erase_if(models_, [&](const auto& model) {
    const bool is_gone = std::ranges::count(disowned, model->id()) > 0;
    if (is_gone) model->Erase(batch_);
    return is_gone;
  });
  NoteUse();
  FlushBy(Steady::now());
}

HostedModel* Host::Find(const std::string& model) {
  const auto found = std::ranges::find(models_, model, &HostedModel::name);
  return found == models_.end() ? nullptr : found->get();
}

HostedModel& Host::Get(const std::string& model) {
  if (HostedModel* found = Find(model)) return *found;
  throw service_.registry.NotFound(model);
}

std::vector<HostedModel*> Host::ShadowsOf(const std::string& model) {
  std::vector<HostedModel*> shadows;
  for (const auto& other : models_) {
    if (other->source() == model && other->name() != model) shadows.push_back(other.get());
  }
  return shadows;
}

Model Host::Unused(const std::string& model) const {
  if (const Spec* spec = service_.TemplateOf(model)) return Model(*spec);
  throw service_.registry.NotFound(model);
}

// Without a model the rows are still read, so that they can be counted as refused.
void Host::ReadJson(const std::string& model, std::string_view json, const ReaderOptions& options,
                    Chunk& chunk) {
  const std::size_t most_bytes = service_.most_batch_bytes();
  if (HostedModel* hosted = Find(model)) {
    return hosted->reader().Read(json, options, hosted->Read().schema(), most_bytes, chunk);
  }
  const Spec* spec = service_.TemplateOf(model);
  MessageReader().Read(json, options, spec != nullptr ? Model(*spec).schema() : Schema(),
                       most_bytes, chunk);
}

HostedModel& Host::Add(const std::string& name, Model model) {
  auto added = std::make_unique<HostedModel>(service_, name, std::move(model));
  service_.registry.Add(*added, shared_from_this());
  return *models_.emplace_back(std::move(added));
}

void Host::Reset(const std::string& model) {
  Get(model).Reset(batch_);
  gone_.insert(model);
}

void Host::Delete(const std::string& model) {
  HostedModel& hosted = Get(model);
  hosted.Erase(batch_);
  service_.registry.Remove(hosted);
  service_.listeners.on_delete(model);
  gone_.insert(model);
  std::erase_if(models_, [&](const auto& other) { return other.get() == &hosted; });
}

std::optional<std::string> Host::Pin(const std::string& producer) {
  std::optional<std::string> other = service_.storage.clients().Pin(producer, name_);
  if (!other) pinned_.insert(producer);
  return other;
}

void Host::NoteApplied(const PublisherOffsets::Hold& hold, std::size_t refused) {
  const bool is_first = holds_.try_emplace(hold.publisher, hold).second;
  service_.storage.publishers().Apply(hold, refused, /*is_covered=*/!is_first);
}

std::size_t Host::UnstoredBytes() const {
  std::size_t bytes = 0;
  for (const auto& model : models_) bytes += model->unstored_bytes();
  return bytes;
}

void Host::StoreSoon() {
  if (pinned_.empty() && holds_.empty() &&
      std::ranges::none_of(models_, &HostedModel::has_unstored_changes)) {
    return;
  }
  FlushBy(Steady::now() + (UnstoredBytes() < kFlushBytes ? kFeedDelay : 0ms));
}

void Host::WhenStored(std::function<void()> callback, bool can_wait) {
  batch_.on_stored.push_back(std::move(callback));
  FlushBy(Steady::now() + (can_wait ? kPatientDelay : 0ms));
}

// One flush is under way at a time, unless a command needs another. So a slow or failing disk gets
// fewer and larger ones.
void Host::FlushBy(Steady::time_point due) {
  if (due_ && *due_ <= due) return;
  due_ = due;
  if (unfinished_flushes_ > 0) return;
  if (due <= Steady::now()) return Flush();

  timer_.expires_at(due);
  timer_.async_wait(boost::asio::bind_executor(strand_, [self = shared_from_this()](auto error) {
    if (!error && self->due_ && self->unfinished_flushes_ == 0) self->Flush();
  }));
}

void Host::Flush(bool checkpoints, std::function<void()> on_stored) {
  due_.reset();
  if (on_stored) batch_.on_stored.push_back(std::move(on_stored));
  for (const auto& model : models_) model->Store(batch_, checkpoints);
  batch_.on_stored.emplace_back([self = shared_from_this()] { self->Post(&Host::OnStored); });
  ++unfinished_flushes_;

  Storage& storage = service_.storage;
  const auto ticket = storage.committer().Submit(std::exchange(batch_, {}), [&](WriteBatch& batch) {
    if (!gone_.empty()) storage.clients().Detach(std::exchange(gone_, {}), batch);
    for (const std::string& producer : std::exchange(pinned_, {}))
      storage.clients().Unpin(producer, batch);
    for (const auto& [publisher, hold] : std::exchange(holds_, {}))
      storage.publishers().Release(hold, batch);
  });

  // A model that has become a shadow, or ceased to be one, changes hosts with nothing left to
  // store.
  for (std::unique_ptr<HostedModel>& model : models_) {
    model->NoteSubmitted(ticket);
    if (model->source() != name_) service_.registry.Move(model);
  }
  std::erase(models_, nullptr);
}

void Host::OnStored() {
  if (--unfinished_flushes_ > 0) return;

  if (unloading_ == Unloading::kAfterNextFlush) return FlushToUnload();
  if (std::exchange(unloading_, Unloading::kNo) == Unloading::kAfterThisFlush) {
    for (const auto& model : models_) model->Unload();
    NoteUse();
    if (holder_) holder_->is_asked = false;
  }
  if (const auto due = std::exchange(due_, {})) FlushBy(*due);
}

}  // namespace efda::daemon
