#include <unordered_map>

#include "base/failure.hpp"
#include "inspect/frame_data.hpp"
#include "inspect/frame_fields.hpp"

namespace weft {
namespace {

using namespace inspect;
using detail::FrameFileData;

constexpr auto last_version = static_cast<std::uint32_t>(Version::field_mask - 1);
constexpr std::uint32_t most_mips = 16;

ImageShape read_shape(Fields& fields) {
  ImageShape shape;
  shape.format = fields.choice<Format>(Key::format, format_names(), 1);
  const auto size = fields.list(Key::size, 2, 3, "[width, height] or [width, height, depth]");
  const auto side = [&](std::size_t i) {
    return static_cast<std::uint32_t>(i < size.size() ? fields.number(Key::size, size[i], 1, limits::image_size) : 1);
  };
  shape.size = {side(0), side(1), side(2)};
  shape.mips = fields.number(Key::mips, 1, most_mips);
  shape.layers = fields.number(Key::layers, 1, limits::layers);
  shape.samples = fields.number(Key::samples, 1, std::uint16_t{limits::samples});
  shape.kind = size.size() == 3 ? ImageKind::volume : ImageKind::flat;
  if (fields.flag(Key::cube)) {
    fields.only_for(size.size() != 3, "images without a depth", {Key::cube});
    shape.kind = ImageKind::cube;
  }
  return shape;
}

ResourceDecl read_resource(Fields& fields) {
  using enum Key;
  fields.require({name, type});
  ResourceDecl decl;
  decl.kind = fields.choice<ResourceKind>(type, resource_kind_names);
  decl.flags = fields.flags<ResourceFlags>(resource_flag_keys);
  const bool is_image = decl.kind == ResourceKind::image;
  const bool is_placeholder = any(decl.flags, ResourceFlags::placeholder);
  fields.only_for(is_image, "images", {format, size, mips, layers, samples, cube, acquired});
  fields.only_for(!is_image, "buffers", {bytes});
  fields.only_for(is_placeholder, "placeholders", {target});
  fields.only_for(fields.has(target), "placeholders with a \"target\"", {target_version});
  fields.only_for(any(decl.flags, ResourceFlags::imported), "imported resources",
                  {starts_empty, discarded, exclusive, manual, acquired, usage, exit, exit_stages});
  if (is_placeholder) {
    fields.only_for(!any(decl.flags, ResourceFlags::imported), "resources that are not placeholders", {imported});
  } else if (is_image) {
    fields.require({format, size});
  } else {
    fields.require({bytes});
  }
  if (is_image) {
    decl.shape = read_shape(fields);
  } else if (fields.has(bytes)) {
    decl.bytes = fields.number(bytes, 1, limits::resource_bytes);
  }
  if (fields.has(final_version)) {
    decl.final_version = fields.number(final_version, 0, last_version);
  }
  decl.allowed = fields.set<Usage>(usage, usage_names);
  decl.exit = fields.choice<Access>(exit, access_names());
  decl.exit_stages = fields.set<Stage>(exit_stages, stage_names);
  return decl;
}

/// `[first, count]` among at most `total`, with a count of 0 for all the rest.
std::pair<std::uint32_t, std::uint32_t> read_span(Fields& fields, Key key, std::uint32_t total) {
  const auto items = fields.list(key, 2, 2, "[first, count]");
  if (items.empty()) {
    return {0, 0};
  }
  const std::uint64_t first = fields.number(key, items[0], 0, total - 1);
  return {first, items[1].text == "rest" ? 0 : fields.number(key, items[1], 1, total)};
}

UseDecl read_use(Fields& fields) {
  fields.require({Key::resource, Key::access});
  UseDecl use;
  use.access = fields.choice<Access>(Key::access, access_names(), 1);
  const auto [first_mip, mips] = read_span(fields, Key::mips, most_mips);
  const auto [first_layer, layers] = read_span(fields, Key::layers, limits::layers);
  use.range = mip(first_mip, mips).layers(first_layer, layers);
  if (fields.flag(Key::clear)) {
    fields.only_for(use.access == Access::color_write || use.access == Access::depth_write,
                    "color_write and depth_write", {Key::clear});
    use.detail = UseDecl::cleared;
  }
  if (fields.has(Key::stages)) {
    fields.only_for(by_shaders(use.access), "accesses by shaders", {Key::stages});
    use.detail = fields.set<std::uint8_t>(Key::stages, std::span(stage_names).first(3));
  }
  if (fields.has(Key::resolves)) {
    fields.only_for(use.access == Access::resolve_write, "resolve_write", {Key::resolves});
    use.detail = static_cast<std::uint8_t>(1 + fields.number(Key::resolves, 0, limits::color_targets - 1));
  }
  return use;
}

/// Builds a frame from a file's records. After a mistake it reads on until it has the name of the pass at fault, and
/// the version, which may explain the mistake.
class Reader final : public RecordSink {
 public:
  Reader(std::string_view text, FrameFileData& data) : text_(text), data_(data) {}

  Status read() {
    if (std::optional<Problem> fatal = scan_frame_file(text_, *this)) {
      problem_ = std::move(fatal);
    }
    if (!problem_) {
      link_placeholders();
      link_uses();
    }
    return problem_ ? Status(Failure(error_of(*problem_))) : Status();
  }

  bool take(const Record& record, const Record& frame) override {
    Fields fields(record, problem_);
    const Place& place = record.place;
    if (place.section == Section::use) {
      return problem_ || take_use(fields, place);
    }
    if (place.section == Section::resource && !settled_) {
      take_resource(fields, place);
    } else if (place.section == Section::pass && !settled_) {
      take_pass(fields, place);
    }
    settled_ = problem_.has_value();
    if (place.section == Section::frame || (settled_ && frame.has(Key::version))) {
      Fields top(frame, problem_);
      take_frame(top);
      return !problem_;
    }
    return true;
  }

  void complain(Problem problem) override {
    if (!problem_) {
      problem_ = std::move(problem);
    }
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  /// Names, and the indices of the resources that have them; `no_index` while they have only been mentioned.
  using Directory = std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>>;

  /// A mention of a resource, which may be defined further on.
  struct Link {
    const Directory::value_type* entry = nullptr;
    std::uint32_t version = no_index;  ///< If it is given.
    std::uint32_t offset = 0;
  };

  void take_frame(Fields& fields) {
    // Nothing else that is wrong with a newer file matters.
    std::optional<Problem> earlier = std::exchange(problem_, std::nullopt);
    if (const std::uint32_t version = fields.number(Key::version, 1, ~0U); version > FrameFile::format_version) {
      fields.complain(Key::version, "the file is of version {}, and this Weft reads up to version {}: use a newer Weft",
                      version, FrameFile::format_version);
    } else if (earlier) {
      problem_ = std::move(earlier);
    }
    fields.require({Key::version, Key::resources, Key::passes});
    fields.holds(Key::resources, Value::Type::list, "a list");
    fields.holds(Key::passes, Value::Type::list, "a list");
    data_.name = fields.text(Key::name);
  }

  bool take_use(Fields& fields, const Place& place) {
    data_.uses.push_back(read_use(fields));
    use_links_.push_back(link(fields, Key::resource, Key::version, place));
    return within(data_.uses.size(), limits::uses, "uses", place);
  }

  void take_resource(Fields& fields, const Place& place) {
    const std::uint32_t index = count_of(data_.resources);
    within(index + 1, limits::resources, "resources", place);
    data_.resources.push_back(read_resource(fields));
    data_.resource_names.add(fields.text(Key::name), fields.text(Key::source), line_at(place.offset));
    if (const std::uint32_t other = std::exchange(entry(fields.text(Key::name)).second, index); other != no_index) {
      fields.complain(Key::name, "resources[{}], on line {}, has this name too", other,
                      data_.resource_names.origin(other).line);
    }
    if (fields.has(Key::target)) {
      target_links_.emplace_back(index, link(fields, Key::target, Key::target_version, place));
    }
  }

  void take_pass(Fields& fields, const Place& place) {
    const std::uint32_t index = count_of(data_.passes);
    within(index + 1, limits::passes, "passes", place);
    fields.require({Key::name, Key::kind});
    fields.holds(Key::uses, Value::Type::list, "a list");
    data_.passes.push_back({.uses_end = count_of(data_.uses),
                            .kind = fields.choice<PassKind>(Key::kind, pass_kind_names()),
                            .flags = fields.flags<PassFlags>(pass_flag_keys),
                            .parts = fields.number(Key::parts, 1, std::uint16_t{0xFFFF})});
    data_.pass_names.add(fields.text(Key::name), fields.text(Key::source), line_at(place.offset));
    if (const auto [other, is_new] = passes_.emplace(data_.pass_names.name(index), index); !is_new) {
      fields.complain(Key::name, "passes[{}], on line {}, has this name too", other->second,
                      data_.pass_names.origin(other->second).line);
    }
  }

  bool within(std::size_t count, std::uint32_t limit, std::string_view things, const Place& place) {
    if (count > limit) {
      complain(
          {place, fmt::format("there are more than the limit of {} {}", limit, things), ErrorCode::limit_exceeded});
    }
    return count <= limit;
  }

  Directory::value_type& entry(std::string_view name) {
    const auto found = resources_.find(name);
    return found != resources_.end() ? *found : *resources_.emplace(name, no_index).first;
  }

  Link link(Fields& fields, Key name, Key version, const Place& place) {
    return {&entry(fields.text(name)), fields.has(version) ? fields.number(version, 0, last_version) : no_index,
            place.offset};
  }

  bool is_defined(const Link& link, const Place& place) {
    if (link.entry->second == no_index) {
      complain({place, fmt::format("there is no resource named {}", excerpt(link.entry->first))});
    }
    return !problem_;
  }

  void link_placeholders() {
    for (const auto& [resource, link] : target_links_) {
      if (!is_defined(link, {Section::resource, resource, 0, link.offset, Key::target})) {
        return;
      }
      data_.resources[resource].target = Version::of(link.entry->second, link.version == no_index ? 0 : link.version);
    }
  }

  void link_uses() {
    detail::ImpliedVersions implied(data_.resources.size());
    std::uint32_t i = 0;
    for (std::uint32_t pass = 0; pass < data_.passes.size(); ++pass) {
      for (const std::uint32_t first = i; i < data_.passes[pass].uses_end; ++i) {
        const Link& link = use_links_[i];
        const Place place{Section::use, pass, i - first, link.offset, Key::resource};
        if (!is_defined(link, place)) {
          return;
        }
        UseDecl& use = data_.uses[i];
        const std::uint32_t resource = link.entry->second;
        const std::uint32_t number = link.version != no_index ? link.version : implied.of(pass, resource);
        if (!within(number, last_version, "writes to one resource", place)) {
          return;
        }
        use.version = Version::of(resource, number);
        implied.note(pass, use);
      }
    }
  }

  /// It is quick for offsets that rise.
  std::uint32_t line_at(std::uint32_t offset) {
    if (offset < counted_) {
      counted_ = 0;
      line_ = 1;
    }
    line_ += static_cast<std::uint32_t>(std::count(text_.begin() + counted_, text_.begin() + offset, '\n'));
    counted_ = offset;
    return line_;
  }

  Error error_of(const Problem& problem) {
    const Place& place = problem.place;
    Error error{.code = problem.code};
    std::string path;
    std::string owner;
    if (place.section != Section::frame) {
      const bool is_resource = place.section == Section::resource;
      const detail::Names& names = is_resource ? data_.resource_names : data_.pass_names;
      path = fmt::format("{}[{}]", is_resource ? "resources" : "passes", place.index);
      if (place.index < names.labels().size() && !names.name(place.index).empty()) {
        (is_resource ? error.resource : error.pass) = names.name(place.index);
        owner = fmt::format(" ({} {})", is_resource ? "resource" : "pass", excerpt(names.name(place.index)));
      }
    }
    if (place.section == Section::use) {
      path += fmt::format(".uses[{}]", place.use);
    }
    if (place.key != Key::none) {
      path.append(path.empty() ? "" : ".").append(key_names[index_of(place.key)]);
    }
    // The parser has passed the last byte that it looked at.
    const std::uint32_t line = line_at(place.offset > 0 ? place.offset - 1 : 0);
    error.message =
        fmt::format("{}:{}: {}{}{}{}", data_.origin, line, path, owner, path.empty() ? "" : ": ", problem.cause);
    return error;
  }

  std::string_view text_;
  FrameFileData& data_;
  std::optional<Problem> problem_;
  bool settled_ = false;  ///< There is a problem, and the pass or the resource that it is in has ended.
  Directory resources_;
  std::unordered_map<std::string_view, std::uint32_t> passes_;
  std::vector<Link> use_links_;
  std::vector<std::pair<std::uint32_t, Link>> target_links_;
  std::uint32_t counted_ = 0;
  std::uint32_t line_ = 1;
};

}  // namespace

Result<FrameFile> FrameFile::parse(std::string_view text, std::string_view origin) {
  WEFT_TRY(detail::check_file_size(text.size(), origin));
  auto data = std::make_shared<FrameFileData>();
  data->origin = origin;
  WEFT_TRY(Reader(text, *data).read());
  return FrameFile(std::move(data));
}

}  // namespace weft
