#pragma once

#include "conformance/conformance.hpp"

namespace weft::test {

/// Always has a frame open, which begins by writing to a lasting buffer, so that it shows if any of it is submitted.
class Misuse : public Conformance {
 protected:
  using Where = std::source_location;

  void SetUp() override {
    Conformance::SetUp();
    canary_ = gpu().buffer("canary", 4);
    words_ = gpu().buffer("words", 16);
    picture_ = gpu().image("picture", rgba8(4, 4));
    begin();
  }

  void TearDown() override {
    frame_.reset();
    canary_ = words_ = {};
    picture_ = {};
    Conformance::TearDown();
  }

  Frame& frame() { return *frame_; }

  /// Marks the line of the mistake: `faulty(frame()).copy(...)`.
  template <class T>
  T& faulty(T& object, Where where = Where::current()) {
    fault_ = where;
    return object;
  }
  Frame& faulty(Where where = Where::current()) { return faulty(frame(), where); }

  /// Submits the frame, which must fail at the marked line and have no effect. Then it begins the next.
  Error expect(ErrorCode code, std::string_view pass, std::string_view resource, std::string_view word = {},
               Where where = Where::current()) {
    const testing::ScopedTrace trace(where.file_name(), static_cast<int>(where.line()), "expected here");
    const std::uint64_t frames = stats().frames;
    const Status status = frame().submit();
    Error error = status ? Error{} : status.error();
    EXPECT_TRUE(fails_with(status, code, {pass, resource, word}));
    if (!status) {
      EXPECT_EQ(error.pass, pass) << error.text();
      EXPECT_EQ(error.resource, resource) << error.text();
      EXPECT_EQ(error.where.line(), fault_.line()) << error.text();
      EXPECT_STREQ(error.where.file_name(), fault_.file_name());
      EXPECT_EQ(stats().frames, frames);
      EXPECT_EQ(contents(canary_), Words{0});
    } else {
      canary_ = gpu().buffer("canary", 4);
    }
    begin();
    return error;
  }

  /// A transient that holds something.
  Image cleared(Name name, const ImageDesc& desc) {
    Image image = frame().image(name, desc);
    if (info(desc.format).depth) {
      frame().clear("clear", image, clear_depth());
    } else {
      frame().clear("clear", image);
    }
    return image;
  }

  struct Corner {
    Vec4 position;
  };

  /// A pipeline with one stream of `Corner`s.
  Pipeline from_corners() {
    return gpu().pipeline(
        {.vertex = glsl("layout(location = 0) in vec4 position; void main() { gl_Position = position; }"),
         .streams = {per_vertex<Corner>({{"position", &Corner::position}})}});
  }

  /// Imports of 16 bytes and of 4 by 4 texels, so that the passes that write them are live.
  Buffer words;
  Image picture;

 private:
  void begin() {
    frame_.emplace(gpu().frame());
    Buffer canary = frame().import(canary_);
    frame().clear("canary", canary, 1);
    words = frame().import(words_);
    picture = frame().import(picture_);
  }

  std::optional<Frame> frame_;
  Where fault_;
  LastingBuffer canary_;
  LastingBuffer words_;
  LastingImage picture_;
};

}  // namespace weft::test
