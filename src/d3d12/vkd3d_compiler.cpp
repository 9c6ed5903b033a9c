#include "d3d12/vkd3d_compiler.hpp"

#include <vkd3d_shader.h>

#include <array>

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
    WEFT_TRY(library_.load(free_code_, "vkd3d_shader_free_shader_code"));
    return library_.load(free_messages_, "vkd3d_shader_free_messages");
  }

  [[nodiscard]] std::string name() const override { return name_; }

  [[nodiscard]] Result<std::string> compile(std::string hlsl, const char* profile) const override {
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
                                         .source_name = "hlsl"};
    vkd3d_shader_code code{};
    char* words = nullptr;
    const int result = compile_(&info, &code, &words);
    const std::unique_ptr<char, PFN_vkd3d_shader_free_messages> messages(words, free_messages_);
    if (result < 0) {
      return fail(ErrorCode::shader_compilation, "{}", messages ? messages.get() : "it gave no reason");
    }
    const std::unique_ptr<vkd3d_shader_code, PFN_vkd3d_shader_free_shader_code> owner(&code, free_code_);
    return std::string(static_cast<const char*>(code.code), code.size);
  }

 private:
  Library library_{"libvkd3d-shader.so.1"};
  std::string name_;
  PFN_vkd3d_shader_compile compile_ = nullptr;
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
