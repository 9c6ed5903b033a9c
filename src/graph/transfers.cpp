// Declaring passes that copy, clear, upload and read back. Their arguments are checked when they are recorded, by the
// same code as a callback's; here, only as far as their sizes are needed.

#include "graph/imports.hpp"
#include "graph/passes.hpp"
#include "graph/regions.hpp"
#include "graph/targets.hpp"
#include "runtime/graph_state.hpp"
#include "runtime/readback.hpp"

namespace weft {

using detail::Declaration;
using detail::StoredRegion;
using Transfer = detail::TransferArguments;

namespace {

/// The declaring of one copy pass, which ends when this does.
class CopyPass {
 public:
  CopyPass(const Frame& owner, Name name, Transfer::Kind kind, detail::Where where)
      : frame_(detail::Internals::graph(owner).declaration), where_(where) {
    frame_.begin_pass(name, detail::Internals::stamp(owner), where);
    arguments.kind = kind;
  }
  CopyPass(const CopyPass&) = delete;
  CopyPass(CopyPass&&) = delete;
  CopyPass& operator=(const CopyPass&) = delete;
  CopyPass& operator=(CopyPass&&) = delete;
  ~CopyPass() {
    detail::Command& command = frame_.add_command(detail::Command::Kind::transfer, {sizeof(Transfer)});
    *command.at<Transfer>(command.arguments_at) = arguments;
    frame_.end_data_pass(PassKind::copy, PassFlags::none, &command);
  }

  void read(Mention source, Range range = {}) {
    arguments.source.kind = index_of(BufferRef::Kind::declared);
    arguments.source.bits = source.bits ^ frame_.stamp();
    frame_.add_use(source, Access::copy_src, range);
  }
  void write(Mention target, bool whole, Range range = {}) {
    arguments.target.bits = target.bits ^ frame_.stamp();
    frame_.add_use(target, whole ? Access::copy_dst : Access::copy_dst_part, range);
  }
  void write(Image& target, const Region& region) {
    arguments.to = StoredRegion(region);
    const ImageShape shape = frame_.shape_of(target.bits, where_);
    // A copy from a buffer leaves the stencil as it is.
    const bool all_aspects = arguments.kind != Transfer::Kind::copy_to_image || !info(shape.format).stencil;
    write(target, all_aspects && detail::covers_mip(region, shape), region.range);
  }

  /// The region spelled out; or nothing, and the frame has failed.
  std::optional<Region> resolve(Image image, const Region& region) {
    Result<Region> resolved = detail::resolve(region, frame_.shape_of(image.bits, where_));
    if (!resolved) {
      frame_.reject_resource(image.bits, std::move(resolved.error()), where_);
      return std::nullopt;
    }
    return *resolved;
  }

  /// Writes a buffer that the CPU reads afterwards.
  Readback write_readback(detail::GraphState& graph, const detail::Rows& rows, std::uint64_t bytes) {
    const auto ticket = std::make_shared<detail::ReadbackState>(graph.device, rows, bytes);
    frame_.readbacks.push_back(ticket);
    frame_.repeatable = false;
    const ImportOptions options{.exit = State{Access::host_read}};
    write(Buffer{detail::import(graph, ticket->buffer(), options, where_)}, true);
    return detail::Internals::own<Readback>(ticket);
  }

  Transfer arguments;

 private:
  Declaration& frame_;
  detail::Where where_;
};

/// A ticket that has failed, for a frame that is not open.
[[gnu::cold]] Readback late_readback(detail::GraphState& graph, detail::Where where) {
  const auto ticket = std::make_shared<detail::ReadbackState>(graph.device, detail::Rows{}, 0);
  ticket->failed(detail::reject_late(graph.declaration, where));
  return detail::Internals::own<Readback>(ticket);
}

/// Whether fullscreen passes can filter this image, and make its texels.
bool check_filterable(Declaration& frame, Name pass, Image image, bool volumes, detail::Where where) {
  const ImageShape shape = frame.shape_of(image.bits, where);
  const std::string_view why = shape.samples != 1                              ? "multisampled"
                               : info(shape.format).scalar != Scalar::floating ? "of integers"
                               : shape.kind == ImageKind::volume && !volumes   ? "a volume"
                                                                               : "";
  if (!why.empty()) {
    frame.begin_pass(pass, frame.stamp(), where);
    frame.reject_resource(image.bits, make_error(ErrorCode::unsupported, "cannot be filtered, since it is {}", why),
                          where);
    frame.end_data_pass(PassKind::raster, PassFlags::none, nullptr);
  }
  return why.empty();
}

/// Fills one mip of a volume. Not every API draws to volumes, stores to every format or copies from a flat image to a
/// volume, so its slices are drawn one below the other, and go through a buffer.
void halve_volume(Frame& frame, Name name, Image& volume, std::uint32_t level, detail::Where where) {
  constexpr std::uint32_t least_target_height = 4096;
  detail::GraphState& graph = detail::Internals::graph(frame);
  const ImageShape shape = graph.declaration.shape_of(volume.bits, where);
  const Extent size = mip_extent(shape.size, level);
  const std::uint32_t most = std::max(least_target_height / size.height, 1U);
  for (std::uint32_t first = 0; first < size.depth; first += most) {
    const Region slab{
        mip(level).layers(0), {0, 0, first}, {size.width, size.height, std::min(most, size.depth - first)}};
    Image slices = frame.image("slices", {shape.format, {size.width, size.height * slab.size.depth}}, where);
    add_fullscreen(frame, name, graph.device.builtins().halve_volume(), slices,
                   {{"source", view(volume, mip(level - 1))}, {"first", first}}, where);
    const detail::Rows rows(slab, shape.format, graph.device.rhi().info().limits.row_alignment);
    Buffer texels = frame.buffer("slices", rows.buffer_bytes(), where);
    {
      CopyPass out(frame, name, Transfer::Kind::copy_to_buffer, where);
      out.arguments.from = StoredRegion(Region{});
      out.read(slices);
      out.write(texels, true);
    }
    CopyPass in(frame, name, Transfer::Kind::copy_to_image, where);
    in.read(texels);
    in.write(volume, slab);
  }
}

}  // namespace

void Frame::copy(Name name, Image source, Image& target, Where where) {
  CopyPass pass(*this, name, Transfer::Kind::copy_all_mips, where);
  pass.read(source);
  pass.write(target, true);
}

void Frame::copy(Name name, Image source, Image& target, const Region& from, const Region& to, Where where) {
  CopyPass pass(*this, name, Transfer::Kind::copy_image, where);
  const std::optional<Region> read = pass.resolve(source, from);
  if (!read) {
    return;
  }
  if (const std::optional<Region> written = pass.resolve(target, detail::matching_region(*read, to))) {
    pass.arguments.from = StoredRegion(*read);
    pass.read(source, read->range);
    pass.write(target, *written);
  }
}

void Frame::copy(Name name, Buffer source, Buffer& target, BufferCopy part, Where where) {
  CopyPass pass(*this, name, Transfer::Kind::copy_buffer, where);
  const std::uint64_t count = part.bytes == whole_size ? bytes(source, where) - part.from : part.bytes;
  pass.arguments.part = part;
  pass.read(source);
  pass.write(target, part.to == 0 && count == bytes(target, where));
}

void Frame::clear(Name name, Buffer& target, std::uint32_t value, Where where) {
  CopyPass pass(*this, name, Transfer::Kind::clear_buffer, where);
  pass.arguments.value.bits[0] = value;
  pass.write(target, true);
}

void Frame::clear(Name name, Image& target, ClearColor color, Range range, Where where) {
  CopyPass pass(*this, name, Transfer::Kind::clear_color, where);
  pass.arguments.value = detail::store(color);
  pass.arguments.to.range = range;
  pass.write(target, true, range);
}

void Frame::clear(Name name, Image& target, ClearDepth depth, Range range, Where where) {
  CopyPass pass(*this, name, Transfer::Kind::clear_depth, where);
  pass.arguments.value = detail::store(depth);
  pass.arguments.to.range = range;
  pass.write(target, true, range);
}

void Frame::blit(Name name, Image source, Image& target, Filter filter, Range from, Range to, Where where) {
  if (!check_filterable(graph_->declaration, name, source, false, where) ||
      !check_filterable(graph_->declaration, name, target, false, where)) {
    return;
  }
  const auto first = [](Range range) { return mip(range.first_mip).layers(range.first_layer); };
  add_fullscreen(*this, name, graph_->device.builtins().blit(), {target, first(to)},
                 {{"source", view(source, first(from))}, {"filtering", Sampler{filter, Filter::nearest}}}, where);
}

void Frame::generate_mips(Name name, Image& image, Where where) {
  if (!check_filterable(graph_->declaration, name, image, true, where)) {
    return;
  }
  const ImageShape shape = graph_->declaration.shape_of(image.bits, where);
  if (const Status valid = check_resource({.shape = shape}); !valid) {
    graph_->declaration.reject_resource(image.bits, valid.error(), where);
    return;
  }
  for (std::uint32_t level = 1; level < shape.mips; ++level) {
    if (shape.kind == ImageKind::volume) {
      halve_volume(*this, name, image, level, where);
      continue;
    }
    for (std::uint32_t slice = 0; slice < shape.layers; ++slice) {
      add_fullscreen(*this, name, graph_->device.builtins().halve(), {image, mip(level).layers(slice)},
                     {{"source", view(image, mip(level - 1).layers(slice))}}, where);
    }
  }
}

void Frame::upload(Name name, Buffer& target, Bytes bytes, std::uint64_t offset, Where where) {
  CopyPass pass(*this, name, Transfer::Kind::copy_buffer, where);
  pass.arguments.source = detail::store(data(bytes), graph_->declaration.stamp());
  pass.arguments.part = {0, offset, bytes.size()};
  pass.write(target, offset == 0 && bytes.size() == this->bytes(target, where));
}

void Frame::upload(Name name, Image& target, Bytes texels, const Region& region, Where where) {
  Declaration& frame = graph_->declaration;
  CopyPass pass(*this, name, Transfer::Kind::copy_to_image, where);
  const std::optional<Region> written = pass.resolve(target, region);
  if (!written) {
    return;
  }
  const detail::Rows rows(*written, frame.shape_of(target.bits, where).format,
                          graph_->device.rhi().info().limits.row_alignment);
  if (texels.size() != rows.packed_bytes()) {
    frame.reject_resource(target.bits,
                          make_error(ErrorCode::invalid_command, "takes {} bytes in that region, but was given {}",
                                     rows.packed_bytes(), texels.size()),
                          where);
    return;
  }
  const Data staged = allocate(rows.buffer_bytes());
  if (!staged.bytes.empty()) {
    rows.spread(texels.data(), staged.bytes.data());
  }
  pass.arguments.source = detail::store(staged, frame.stamp());
  pass.write(target, *written);
}

Readback Frame::readback(Name name, Buffer source, Where where) {
  if (!open_) [[unlikely]] {
    return late_readback(*graph_, where);
  }
  CopyPass pass(*this, name, Transfer::Kind::copy_buffer, where);
  const std::uint64_t size = bytes(source, where);
  pass.arguments.part.bytes = align_up<std::uint64_t>(size, 4);
  pass.read(source);
  return pass.write_readback(*graph_, {}, size);
}

Readback Frame::readback(Name name, Image source, const Region& region, Where where) {
  if (!open_) [[unlikely]] {
    return late_readback(*graph_, where);
  }
  CopyPass pass(*this, name, Transfer::Kind::copy_to_buffer, where);
  const Region read = pass.resolve(source, region).value_or(Region{});
  const detail::Rows rows(read, graph_->declaration.shape_of(source.bits, where).format,
                          graph_->device.rhi().info().limits.row_alignment);
  pass.arguments.from = StoredRegion(read);
  pass.read(source, read.range);
  return pass.write_readback(*graph_, rows, rows.buffer_bytes());
}

}  // namespace weft
