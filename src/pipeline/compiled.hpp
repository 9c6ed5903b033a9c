#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <source_location>
#include <vector>

#include "pipeline/library.hpp"
#include "pipeline/workers.hpp"
#include "shader/compiler.hpp"

namespace weft::detail {

/// What all pipelines of a device are built with.
struct Workshop {
  rhi::Device& device;
  shader::Compiler compiler;
  std::atomic<std::uint64_t> pipelines_built = 0;
  Workers workers{};
};

/// What the user asked for. A kernel's defines and constants are in `desc` too.
struct Recipe {
  PipelineDesc desc;
  std::optional<Shader> kernel;
  std::source_location where;
  /// The working directory at that time. It may change before a worker or a reload reads the files.
  std::string folder = shader::absolute_path({});
};

/// A build with its variants.
class Compiled final : public Build {
 public:
  /// `seen` gains the files that the result depends on, also when that is a failure.
  static Result<std::shared_ptr<const Compiled>> make(Workshop& workshop, std::shared_ptr<const Recipe> recipe,
                                                      shader::Dependencies& seen);

  Compiled(Workshop& workshop, std::shared_ptr<const Recipe> recipe);

  [[nodiscard]] Result<const rhi::Pipeline*> variant(const Variant& variant) const override;
  /// The variant's pipeline if it has been built. It takes no lock.
  [[nodiscard]] const rhi::Pipeline* find(const Variant& variant) const;
  [[nodiscard]] std::vector<Variant> built_variants() const;

 private:
  /// One variant, in a list that only grows at its head.
  struct Node {
    Variant variant;
    Node* next = nullptr;
    std::atomic<const rhi::Pipeline*> ready = nullptr;
    std::mutex building;
    std::unique_ptr<rhi::Pipeline> pipeline;
  };

  Status compile(shader::Dependencies& seen);
  Status create_native();
  [[nodiscard]] Node* find_node(const Variant& variant) const;
  [[nodiscard]] Result<const rhi::Pipeline*> build_variant(const Variant& variant) const;
  void count(const rhi::Pipeline& pipeline) const;
  [[nodiscard]] Error located(Error error) const;

  Workshop& workshop_;
  std::shared_ptr<const Recipe> recipe_;
  std::vector<rhi::VertexInput> inputs_;
  mutable std::atomic<Node*> head_ = nullptr;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Node>> nodes_;
};

}  // namespace weft::detail
