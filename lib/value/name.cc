#include "value/name.h"

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace efda {
namespace {

using Words = std::vector<std::string>;

class WordList {
 public:
  explicit WordList(const char* words) : words_(absl::StrSplit(words, ' ')) {}

  bool operator()(std::string_view word) const {
    return words_.contains(absl::string_view(word.data(), word.size()));
  }

 private:
  absl::flat_hash_set<absl::string_view> words_;
};

const WordList kIsCode(
    "id uid uuid guid pid code zip zipcode postcode postal sku mcc isbn ean upc gtin barcode ssn "
    "imei iban ip port phone asn hash identifier");

// Things that have codes.
const WordList kIsThing(
    "user merchant customer account client item product store shop device session seller vendor "
    "buyer supplier member visitor patient employee tenant advertiser publisher terminal");

// These have codes too, but alone they may name a quantity.
const WordList kIsNumbered(
    "order invoice card ticket flight part serial policy tracking model movie ad app site campaign "
    "category transaction event stock country status error");
const WordList kIsNumber("no nr num number key ref");

const WordList kIsQuantity(
    "count cnt n num number total sum avg mean median min max per of since age amount price rate "
    "ratio score length size days is has elapsed duration latency response cpu");

const WordList kIsTime(
    "time timestamp ts date datetime dt day epoch unixtime when created updated modified");

const WordList kIsText(
    "text message msg body comment comments description subject review query question note notes "
    "summary content tweet headline sentence utterance feedback prompt");

// In lower case, without digits. "HTTPStatus2" has the words "http" and "status".
Words WordsOf(std::string_view name) {
  const auto is_letter = [](char byte) { return absl::ascii_isalpha(byte) || (byte & 0x80) != 0; };

  Words words;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (!is_letter(name[i])) continue;

    const bool before_lower = i + 1 < name.size() && absl::ascii_islower(name[i + 1]);
    if (i == 0 || !is_letter(name[i - 1]) ||
        (absl::ascii_isupper(name[i]) && (absl::ascii_islower(name[i - 1]) || before_lower))) {
      words.emplace_back();
    }
    words.back() += absl::ascii_tolower(name[i]);
  }
  return words;
}

bool HasCodes(std::string_view word) { return kIsThing(word) || kIsNumbered(word); }

// As "userid" is.
bool IsJoinedCode(std::string_view word) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"id", "code"}, [word](auto end) {
        return word.ends_with(end) && HasCodes(word.substr(0, word.size() - end.size()));
      });
}

bool EndsInNumberOfThing(const Words& words) {
  if (words.size() < 2 || !kIsNumber(words.back())) return false;

  const std::string& thing = words[words.size() - 2];
  return HasCodes(thing) || kIsCode(thing);
}

}  // namespace

// The last word says what a value is, and those before it say whose. So in `order.total.user_id`
// the keys before the last do not matter, and `merchant_count` is a count.
NameHint HintOf(std::string_view name) {
  const Words words = WordsOf(name);
  if (words.empty()) return NameHint::kNone;

  const std::string& last = words.back();
  if (last == "id" || IsJoinedCode(last) || EndsInNumberOfThing(words)) return NameHint::kCode;
  if (kIsText(last)) return NameHint::kText;

  const Words own = WordsOf(name.substr(name.rfind('.') + 1));
  const auto any = [&own](const WordList& list) {
    return std::ranges::any_of(own, std::cref(list));
  };
  if (any(kIsQuantity)) return NameHint::kNone;
  if (kIsCode(last) || kIsThing(last) || (words.front() == "id" && HasCodes(last))) {
    return NameHint::kCode;
  }
  return any(kIsTime) || last == "at" || last == "on" ? NameHint::kTime : NameHint::kNone;
}

}  // namespace efda
