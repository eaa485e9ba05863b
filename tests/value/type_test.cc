#include "value/type.h"

#include <string>
#include <vector>

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace efda {
namespace {

using enum ValueType;
using Texts = std::vector<std::string>;

ValueType TypeOf(std::string_view name, const Texts& values) {
  return InferType(name, std::vector<std::string_view>(values.begin(), values.end()), true);
}

// The same whether they come as numbers or as text.
ValueType TypeOfNumbers(std::string_view name, const std::vector<double>& values) {
  Texts texts;
  for (const double value : values) texts.push_back(fmt::format("{}", value));
  EXPECT_EQ(InferType(name, values), TypeOf(name, texts)) << name;
  return InferType(name, values);
}

Texts Cycle(const char* format, int distinct) {
  Texts texts;
  for (int i = 0; i < 1000; ++i) texts.push_back(fmt::format(fmt::runtime(format), i % distinct));
  return texts;
}

TEST(Type, OneValueIsEnough) {
  for (const char* text :
       {"my card is late", "Why not?", "Где моя карта?", "我的卡还没有到请帮我查一下",
        "บัตรของฉันยังมาไม่ถึงเลย", "カードがまだ届いていません", "لم تصل بطاقتي حتى الآن",
        "WIN A FREE PRIZE CALL US NOW"}) {
    EXPECT_EQ(TypeOf("x", {text}), kText) << text;
  }
  for (const char* text :
       {"New York City", "United States of America", "Acme Inc.", "北京市", "red", "UA1545",
        "14:30", "3:1", "12 kg", "192.168.100.200", "13/03/2024", "host:8080", "09:00 17:00"}) {
    EXPECT_EQ(TypeOf("x", {text}), kCategory) << text;
  }
  EXPECT_EQ(TypeOf("message", {"hi"}), kText);
  EXPECT_EQ(TypeOf("x", {"2024-03-01"}), kTime);
  EXPECT_EQ(TypeOf("x", {"01.03.2024"}), kTime);
  EXPECT_EQ(TypeOf("x", {"3:1 17:2"}), kSparse);
  EXPECT_EQ(TypeOf("x", {"17:0.5"}), kSparse);
}

TEST(Type, AVocabularyRepeatsAndTextDoesNot) {
  EXPECT_EQ(TypeOf("description", Cycle("the pump {} does not start at all", 8)), kCategory);
  EXPECT_EQ(TypeOf("x", Cycle("Senior Engineer L{}", 300)), kCategory);
  EXPECT_EQ(TypeOf("x", Cycle("the pump {} does not start at all", 300)), kText);
  EXPECT_EQ(TypeOf("x", Cycle("cheap w{}", 1000)), kText);
  EXPECT_EQ(TypeOf("x", Cycle("u{}", 1000)), kCategory);
}

TEST(Type, CodesShowInTheirDigits) {
  for (const Texts& codes : {Texts{"10001", "02134"}, Texts{"1234567890123456700"},
                             Texts{"1234", "1235", "A17"}, Texts{"85123", "85124", "85123A"}}) {
    EXPECT_EQ(TypeOf("x", codes), kCategory) << codes.back();
  }
  for (const Texts& numbers :
       {Texts{"0", "0.5"}, Texts{"1", "2", "1O"}, Texts{"1", "2", "12x"},
        Texts{"0.12345678901234567"}, Texts{"1.5", "2", "A17"}, Texts{"-", "2"}}) {
    EXPECT_EQ(TypeOf("x", numbers), kNumber) << numbers.back();
  }
  EXPECT_EQ(TypeOfNumbers("x", {4111111111111111, 4111111111111112}), kCategory);
  EXPECT_EQ(TypeOfNumbers("x", {1e100, 2}), kNumber);
}

TEST(Type, CodesShowInTheirNames) {
  for (const char* name :
       {"user_id", "userId", "UserID", "userid", "merchant", "card.zip", "SKU", "Zip Code",
        "account_number", "InvoiceNo", "id_customer", "total.user"}) {
    EXPECT_EQ(TypeOfNumbers(name, {7, 12}), kCategory) << name;
    EXPECT_EQ(TypeOfNumbers(name, {7, 1.5}), kNumber) << name;
  }
  for (const char* name : {"paid", "grid", "user_age", "merchant_count", "num_users", "campaign",
                           "orders_per_user", "lines_of_code", "user.age", "row_no", "x0", ""}) {
    EXPECT_EQ(TypeOfNumbers(name, {7, 12}), kNumber) << name;
  }
}

TEST(Type, NumbersAreTimesByNameAndSize) {
  for (const double time : {1.7e9, 1.7e12, 1.7e15, 1.7e18, 20240301.0}) {
    EXPECT_EQ(TypeOfNumbers("created_at", {time, time + 1, 0}), kTime) << time;
  }
  EXPECT_EQ(TypeOfNumbers("x", {1.7e9}), kNumber);
  EXPECT_EQ(TypeOfNumbers("date", {0, 0.25}), kNumber);
  EXPECT_EQ(TypeOfNumbers("time", {3, 86400}), kNumber);
  EXPECT_EQ(TypeOfNumbers("response_time_ns", {1.7e9}), kNumber);
}

}  // namespace
}  // namespace efda
