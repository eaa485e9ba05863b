#include <unistd.h>

#include <array>
#include <thread>
#include <utility>

#include <zlib.h>

#include "input/format.h"
#include "input/reading.h"

namespace efda {
namespace {

class Pipe {
 public:
  Pipe() { EXPECT_EQ(pipe(ends_.data()), 0); }
  ~Pipe() {
    for (const int end : ends_) close(end);
  }

  [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(ends_[0]); }

  void Write(std::string_view text) const {
    EXPECT_EQ(write(ends_[1], text.data(), text.size()), std::ssize(text));
  }
  void Close() { close(std::exchange(ends_[1], -1)); }

 private:
  std::array<int, 2> ends_{};
};

std::string Gzip(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL,
               Z_DEFAULT_STRATEGY);

  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);

  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::vector<std::string> NextRows(EventReader& reader) {
  Chunk chunk;
  EXPECT_TRUE(reader.Read(chunk));

  Reading reading;
  reading.Add(chunk);
  return reading.rows;
}

// Longer than a sample, with records that straddle the reads.
std::string LongFile() {
  std::string text = "x,note,label\r\ntypo,,a\r\n";
  for (int row = 0; row < 30'000; ++row) {
    text += std::to_string(row) + ",\"" + std::string(row % 200, 'n') + "\r\nend\",b\r\n";
  }
  return text;
}

TEST(Stream, ALongFileKeepsItsRowsAndLineNumbers) {
  const Reading reading = ReadText(LongFile());
  ASSERT_THAT(reading.rows, SizeIs(30'000));
  EXPECT_EQ(reading.rows[29'801], "x=29801 note='n\nend' label:b");
  EXPECT_EQ(reading.chunks.back().lines.back(), 60'001);
}

TEST(Stream, AFastPipeReadsLikeItsFile) {
  const std::string text = LongFile();
  Pipe pipe;
  const std::jthread writer([&] {
    pipe.Write(text);
    pipe.Close();
  });

  const Reading piped = ReadPath(pipe.path());
  const Reading stored = ReadText(text);
  EXPECT_EQ(piped.rows, stored.rows);
  EXPECT_EQ(piped.errors, stored.errors);
}

TEST(Stream, ALivePipeHandsOverWhatItHas) {
  Pipe pipe;
  EventReader reader(pipe.path(), {});
  EXPECT_TRUE(reader.WouldWait());

  pipe.Write("x,label\n");
  EXPECT_TRUE(reader.WouldWait());

  pipe.Write("1,a\n\n2,");
  EXPECT_FALSE(reader.WouldWait());
  EXPECT_THAT(NextRows(reader), ElementsAre("x=1 label:a"));
  EXPECT_TRUE(reader.WouldWait());

  pipe.Write("b\r");
  EXPECT_THAT(NextRows(reader), ElementsAre("x=2 label:b"));

  pipe.Write("\n");
  pipe.Close();
  Chunk chunk;
  EXPECT_FALSE(reader.WouldWait());
  EXPECT_FALSE(reader.Read(chunk));
}

TEST(Stream, ALivePipeMayBeGzipAndBringANamedKeyLater) {
  Pipe pipe;
  EventReader reader(pipe.path(), {.label_column = "y"});

  pipe.Write(Gzip("{\"x\":1}\n"));
  EXPECT_THAT(NextRows(reader), ElementsAre("x=1"));
  pipe.Write(Gzip("{\"x\":2,\"y\":\"a\"}\n"));
  EXPECT_THAT(NextRows(reader), ElementsAre("x=2 label:a"));
}

TEST(Stream, GzipReadsLikeItsContent) {
  const std::string text = LongFile();
  EXPECT_EQ(ReadText(Gzip(text.substr(0, 999)) + Gzip(text.substr(999))).rows, ReadText(text).rows);
}

TEST(Stream, ZerosAfterGzipAreIgnored) {
  const Reading reading = ReadText(Gzip("x\n1\n") + std::string(100'000, '\0'));
  EXPECT_THAT(reading.rows, ElementsAre("x=1"));
  EXPECT_EQ(reading.failure, "");
}

TEST(Stream, MemoryReadsLikeAFile) {
  const std::string text = LongFile();
  EventReader reader("the body", text, {});
  Reading reading;
  for (Chunk chunk; reader.Read(chunk);) reading.Add(chunk);
  EXPECT_EQ(reading.rows, ReadText(text).rows);

  EXPECT_THAT([] { EventReader("the body", "", {}); },
              testing::ThrowsMessage<Error>(HasSubstr("the body: it is empty")));
}

TEST(Stream, BrokenGzipIsReported) {
  std::string packed = Gzip("x\n1\n");
  EXPECT_THAT(ReadText(packed.substr(0, packed.size() - 4)).failure, HasSubstr("cut short"));

  packed[packed.size() - 6] ^= 1;
  EXPECT_THAT(ReadText(packed).failure, HasSubstr("damaged"));
}

TEST(Stream, AnOverlongLineEndsTheFileAfterTheRowsBeforeIt) {
  const Reading reading = ReadText(LongFile() + std::string(2 * kRecordBytes, '7'));
  EXPECT_THAT(reading.rows, SizeIs(30'000));
  EXPECT_THAT(reading.failure, HasSubstr("line 60003 is longer than the limit of 16 MiB"));
}

TEST(Stream, AFileThatCannotBeReadIsNamed) {
  EXPECT_THAT(ReadPath("no/such.csv").failure, HasSubstr("no/such.csv: cannot open it"));
  EXPECT_THAT(ReadPath(testing::TempDir()).failure, HasSubstr("directory"));
}

}  // namespace
}  // namespace efda
