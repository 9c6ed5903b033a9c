#include "d3d12/windows_compiler.hpp"

#include "d3d12/hlsl_text.hpp"
#include "d3d12/platform.hpp"

// After d3d12/api.hpp, which says how Windows' types are declared.
#include <d3dcompiler.h>

namespace weft::d3d12::windows {
namespace {

class Compiler final : public HlslCompiler {
 public:
  [[nodiscard]] std::string name() const override { return D3DCOMPILER_DLL_A; }

  [[nodiscard]] Result<std::string> compile(std::string hlsl, const char* profile) const override {
    // Unless it is strict about IEEE 754, it takes `isnan` and `isinf` to be false.
    const bool special = hlsl.find("isnan(") != std::string::npos || hlsl.find("isinf(") != std::string::npos;
    const UINT flags = D3DCOMPILE_ENABLE_UNBOUNDED_DESCRIPTOR_TABLES | (special ? D3DCOMPILE_IEEE_STRICTNESS : 0);
    ID3DBlob* made = nullptr;
    ID3DBlob* words = nullptr;
    const HRESULT result =
        D3DCompile(hlsl.data(), hlsl.size(), source_name, nullptr, nullptr, "main", profile, flags, 0, &made, &words);
    const Com<ID3DBlob> code(made);
    if (const Com<ID3DBlob> messages(words); FAILED(result) && messages) {
      return fail(ErrorCode::shader_compilation, "{}", first_error(text_in(*messages), hlsl));
    }
    WEFT_TRY(outcome(result, "D3DCompile"));
    return std::string(bytes_in(*code));
  }
};

}  // namespace

std::unique_ptr<HlslCompiler> open_compiler() { return std::make_unique<Compiler>(); }

}  // namespace weft::d3d12::windows
