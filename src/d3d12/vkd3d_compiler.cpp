#include "d3d12/vkd3d_compiler.hpp"

#include <vkd3d_shader.h>

#include <cstring>

#include "d3d12/hlsl_text.hpp"
#include "d3d12/vkd3d_hlsl.hpp"
#include "d3d12/vkd3d_library.hpp"

namespace weft::d3d12::vkd3d {
namespace {

class Compiler final : public HlslCompiler {
 public:
  Status open() {
    PFN_vkd3d_shader_get_version get_version = nullptr;
    WEFT_TRY(library_.load(get_version, "vkd3d_shader_get_version"));
    std::pair<unsigned, unsigned> version;
    name_ = get_version(&version.first, &version.second);
    if (version < std::pair(2U, 1U)) {
      return fail(ErrorCode::no_device, "Direct3D 12 needs vkd3d 2.1 here, but there is {}", name_);
    }
    WEFT_TRY(library_.load(compile_, "vkd3d_shader_compile"));
    WEFT_TRY(library_.load(parse_, "vkd3d_shader_parse_dxbc"));
    WEFT_TRY(library_.load(serialize_, "vkd3d_shader_serialize_dxbc"));
    WEFT_TRY(library_.load(free_container_, "vkd3d_shader_free_dxbc"));
    WEFT_TRY(library_.load(free_code_, "vkd3d_shader_free_shader_code"));
    return library_.load(free_messages_, "vkd3d_shader_free_messages");
  }

  [[nodiscard]] std::string name() const override { return name_; }

  [[nodiscard]] Result<std::vector<std::uint32_t>> prepare(std::vector<std::uint32_t> spirv) const override {
    return work_around(spirv);
  }

  [[nodiscard]] Result<std::string> compile(std::string hlsl, const char* profile) const override {
    const Placeholders placeholders = work_around(hlsl);
    const vkd3d_shader_hlsl_source_info source{
        .type = VKD3D_SHADER_STRUCTURE_TYPE_HLSL_SOURCE_INFO, .entry_point = "main", .profile = profile};
    const vkd3d_shader_compile_option version{VKD3D_SHADER_COMPILE_OPTION_API_VERSION, VKD3D_SHADER_API_VERSION_2_1};
    const vkd3d_shader_compile_info info{.type = VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO,
                                         .next = &source,
                                         .source = {hlsl.data(), hlsl.size()},
                                         .source_type = VKD3D_SHADER_SOURCE_HLSL,
                                         .target_type = VKD3D_SHADER_TARGET_DXBC_TPF,
                                         .options = &version,
                                         .option_count = 1,
                                         .log_level = VKD3D_SHADER_LOG_ERROR,
                                         .source_name = source_name};
    vkd3d_shader_code code{};
    char* words = nullptr;
    const int result = compile_(&info, &code, &words);
    const std::unique_ptr<char, PFN_vkd3d_shader_free_messages> messages(words, free_messages_);
    if (result < 0) {
      // No line is quoted: it also counts those of the intrinsic functions that it has expanded.
      return fail(ErrorCode::shader_compilation, "{}",
                  messages ? first_error(messages.get(), {}) : "it gave no reason");
    }
    const Code owner(&code, free_code_);
    return filled(code, placeholders);
  }

 private:
  using Code = std::unique_ptr<vkd3d_shader_code, PFN_vkd3d_shader_free_shader_code>;

  [[nodiscard]] Result<std::string> filled(const vkd3d_shader_code& code, const Placeholders& placeholders) const {
    vkd3d_shader_dxbc_desc container{};
    if (parse_(&code, 0, &container, nullptr) < 0) {
      return fail(ErrorCode::driver_error, "it cannot read its own bytecode");
    }
    const std::unique_ptr<vkd3d_shader_dxbc_desc, PFN_vkd3d_shader_free_dxbc> parsed(&container, free_container_);
    std::vector<vkd3d_shader_dxbc_section_desc> sections;
    std::vector<std::uint32_t> tokens;
    for (vkd3d_shader_dxbc_section_desc section : std::span(container.sections, container.section_count)) {
      const std::string_view tag(reinterpret_cast<const char*>(&section.tag), sizeof(section.tag));
      if (tag == "SHDR" || tag == "SHEX") {
        tokens.resize(section.data.size / sizeof(std::uint32_t));
        std::memcpy(tokens.data(), section.data.code, section.data.size);
        tokens = fill_placeholders(tokens, placeholders);
        section.data = {tokens.data(), std::span(tokens).size_bytes()};
      }
      // The reflection would list the placeholders.
      if (tag != "RDEF") {
        sections.push_back(section);
      }
    }
    vkd3d_shader_code result{};
    if (serialize_(sections.size(), sections.data(), &result, nullptr) < 0) {
      return fail(ErrorCode::out_of_memory, "it has no memory for the bytecode");
    }
    const Code owner(&result, free_code_);
    return std::string(static_cast<const char*>(result.code), result.size);
  }

  Library library_{"libvkd3d-shader.so.1"};
  std::string name_;
  PFN_vkd3d_shader_compile compile_ = nullptr;
  PFN_vkd3d_shader_parse_dxbc parse_ = nullptr;
  PFN_vkd3d_shader_serialize_dxbc serialize_ = nullptr;
  PFN_vkd3d_shader_free_dxbc free_container_ = nullptr;
  PFN_vkd3d_shader_free_shader_code free_code_ = nullptr;
  PFN_vkd3d_shader_free_messages free_messages_ = nullptr;
};

}  // namespace

Result<std::unique_ptr<HlslCompiler>> open_compiler() {
  auto compiler = std::make_unique<Compiler>();
  WEFT_TRY(compiler->open());
  return compiler;
}

}  // namespace weft::d3d12::vkd3d
