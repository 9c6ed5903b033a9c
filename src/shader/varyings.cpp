#include "shader/varyings.hpp"

#include <algorithm>
#include <bit>

#include "base/failure.hpp"
#include "shader/names.hpp"
#include "shader/translate.hpp"
#include "shader/usage.hpp"

namespace weft::shader {
namespace {

bool is_unplaced(const Varying& varying) { return varying.location >= first_unplaced_location; }

void place(Binary& binary, Varying& varying, std::uint32_t location) {
  varying.location = location;
  binary.decorate(varying.variable, spv::DecorationLocation, location);
}

/// Gives the unplaced ones the first free locations, in the order of their declaration.
void place_in_order(Binary& binary, std::vector<Varying>& varyings) {
  std::ranges::stable_sort(varyings, {}, &Varying::location);
  for (Varying& varying : varyings) {
    if (!is_unplaced(varying)) {
      continue;
    }
    std::uint32_t location = 0;
    const auto is_in_the_way = [&](const Varying& other) {
      return !is_unplaced(other) && other.location < location + varying.locations &&
             location < other.location + other.locations;
    };
    while (std::ranges::any_of(varyings, is_in_the_way)) {
      ++location;
    }
    place(binary, varying, location);
  }
}

std::string describe(const Cell& cell) {
  const std::string_view kind = cell.scalar == Scalar::floating         ? "float"
                                : cell.scalar == Scalar::signed_integer ? "int"
                                                                        : "uint";
  return fmt::format("{} x {}{}", cell.components, kind, cell.bits);
}

std::string label(const Varying& varying) {
  return varying.name.empty() ? fmt::format("location {}", varying.location) : varying.name;
}

Failure not_given(const Reflection& producer, const Varying& input) {
  std::vector<std::string> names;
  names.reserve(producer.outputs.size());
  for (const Varying& output : producer.outputs) {
    names.push_back(label(output));
  }
  return fail(ErrorCode::pipeline_mismatch, "the fragment shader reads '{}'{}, but the {} shader's outputs are {}",
              label(input), is_unplaced(input) ? "" : fmt::format(" at location {}", input.location),
              stage_name(producer.stage), quoted_list(names));
}

Status check_cell(const Reflection& producer, const Varying& input, const Cell& cell) {
  const std::uint32_t location = input.location + cell.location;
  for (const Varying& output : producer.outputs) {
    for (const Cell& given : output.cells) {
      if (output.location + given.location != location || given.component != cell.component) {
        continue;
      }
      if (output.per_primitive != input.per_primitive) {
        return fail(ErrorCode::pipeline_mismatch, "'{}' is per primitive only in the {} shader", label(input),
                    stage_name(input.per_primitive ? Stages::fragment : producer.stage));
      }
      if (given.components == cell.components && given.scalar == cell.scalar && given.bits == cell.bits) {
        return {};
      }
      return fail(ErrorCode::pipeline_mismatch,
                  "at location {}, the fragment shader reads '{}' as {}, but the {} shader writes '{}' as {}", location,
                  label(input), describe(cell), stage_name(producer.stage), label(output), describe(given));
    }
  }
  return not_given(producer, input);
}

const Varying* find_named(const std::vector<Varying>& varyings, const std::string& name) {
  const auto found = std::ranges::find(varyings, name, &Varying::name);
  return found != varyings.end() ? &*found : nullptr;
}

Status place_by_semantic(const Reflection& producer, Reflection& fragment, Varying& input) {
  std::vector<std::string> semantics;
  for (const Varying& output : producer.outputs) {
    if (output.semantic == input.semantic) {
      place(fragment.binary, input, output.location);
      return {};
    }
    add_name(semantics, output.semantic);
  }
  return fail(ErrorCode::pipeline_mismatch,
              "the fragment shader reads '{}' as {}, but the {} shader's semantics are {}", label(input),
              input.semantic, stage_name(producer.stage), quoted_list(semantics));
}

Status connect(Reflection& producer, Reflection& fragment) {
  for (Varying& output : producer.outputs) {
    const Varying* input = find_named(fragment.inputs, output.name);
    if (is_unplaced(output) && input != nullptr && !is_unplaced(*input)) {
      place(producer.binary, output, input->location);
    }
  }
  place_in_order(producer.binary, producer.outputs);
  const bool has_semantics =
      std::ranges::any_of(producer.outputs, [](const Varying& output) { return !output.semantic.empty(); });
  for (Varying& input : fragment.inputs) {
    if (has_semantics && !input.semantic.empty()) {
      WEFT_TRY(place_by_semantic(producer, fragment, input));
    } else if (is_unplaced(input)) {
      const Varying* output = find_named(producer.outputs, input.name);
      if (output == nullptr) {
        return not_given(producer, input);
      }
      place(fragment.binary, input, output->location);
    }
    for (const Cell& cell : input.cells) {
      WEFT_TRY(check_cell(producer, input, cell));
    }
  }
  return {};
}

/// An attribute fills one location from its start, with numbers of up to 32 bits.
Status check_vertex_input(const Varying& input) {
  if (std::ranges::any_of(input.cells, [](const Cell& cell) { return cell.bits > 32 || cell.component != 0; })) {
    return fail(ErrorCode::unsupported,
                "the vertex input '{}' has 64-bit numbers or a component, which no attribute feeds", label(input));
  }
  return {};
}

/// What passes to and from a mesh shader beside its varyings. The stages are in the order in which they run.
Status check_mesh_stage(std::span<const Reflection> stages, const Reflection& mesh) {
  const bool has_task = stages[0].stage == Stages::task;
  if (const std::uint64_t given = has_task ? stages[0].payload_bytes : 0; mesh.payload_bytes > given) {
    return fail(ErrorCode::pipeline_mismatch, "the mesh shader reads a payload of {} bytes, but {}", mesh.payload_bytes,
                has_task ? fmt::format("the task shader writes one of {}", given)
                         : "there is no task shader; add one, or remove the read with a define or a constant");
  }
  if (has_task && uses_built_in(mesh.binary, spv::BuiltInDrawIndex)) {
    return fail(ErrorCode::pipeline_mismatch, "only the task shader may read gl_DrawID; pass it on in the payload");
  }
  if (stages.back().stage == Stages::fragment && uses_built_in(stages.back().binary, spv::BuiltInPrimitiveId) &&
      !uses_built_in(mesh.binary, spv::BuiltInPrimitiveId)) {
    return fail(ErrorCode::pipeline_mismatch,
                "the fragment shader reads gl_PrimitiveID, which the mesh shader must write");
  }
  if (uses_built_in(mesh.binary, spv::BuiltInPrimitivePointIndicesEXT) &&
      !uses_built_in(mesh.binary, spv::BuiltInPointSize)) {
    return fail(ErrorCode::pipeline_mismatch, "a mesh shader that gives points must write their gl_PointSize");
  }
  return {};
}

/// Where a module keeps a point's size: in a variable, in a member of one, or nowhere.
struct PointSize {
  Id variable = 0;
  std::optional<std::uint32_t> member;
};

PointSize find_point_size(const Binary& binary, const Instruction& entry) {
  constexpr std::uint32_t built_in = spv::BuiltInPointSize;
  for (const Id id : std::span(entry.operands).subspan(interface_start(entry))) {
    if (binary.decoration(id, spv::DecorationBuiltIn) == built_in) {
      return {id};
    }
    const Instruction& type = binary.element_type(binary.definition(id));
    for (std::uint32_t i = 0; type.op == spv::OpTypeStruct && i < type.operands.size(); ++i) {
      if (binary.member_decoration(type.result, i, spv::DecorationBuiltIn) == built_in) {
        return {id, i};
      }
    }
  }
  return {};
}

}  // namespace

Status connect_stages(std::span<Reflection> stages) {
  Reflection& last = stages.back();
  place_in_order(stages[0].binary, stages[0].inputs);
  if (stages[0].stage == Stages::vertex) {
    for (const Varying& input : stages[0].inputs) {
      WEFT_TRY(check_vertex_input(input));
    }
  }
  if (const auto mesh = std::ranges::find(stages, Stages::mesh, &Reflection::stage); mesh != stages.end()) {
    WEFT_TRY(check_mesh_stage(stages, *mesh));
  }
  place_in_order(last.binary, last.outputs);
  return last.stage == Stages::fragment && stages.size() > 1 ? connect(stages[stages.size() - 2], last) : Status();
}

std::vector<Location> locations_of(std::span<const Varying> varyings) {
  std::vector<Location> locations;
  for (const Varying& varying : varyings) {
    if (varying.used) {
      const Cell& first = varying.cells[0];
      locations.push_back(
          {varying.name, varying.location, varying.locations, first.component + first.components, first.scalar});
    }
  }
  std::ranges::sort(locations, {}, &Location::location);
  return locations;
}

void default_point_size(Binary& binary) {
  Instruction& entry = binary.entry();
  const PointSize size = find_point_size(binary, entry);
  // The store comes first in the shader, so one of the shader's own replaces it.
  const Instruction& start = binary.entry_start();
  const Id number = binary.type_id(spv::OpTypeFloat, {32});
  const Id pointer = binary.type_id(spv::OpTypePointer, {spv::StorageClassOutput, number});
  Id target = size.variable;
  if (target == 0) {
    target = binary.add_global(spv::OpVariable, pointer, {spv::StorageClassOutput});
    binary.decorate(target, spv::DecorationBuiltIn, spv::BuiltInPointSize);
    entry.operands.push_back(target);
  } else if (size.member) {
    const Id index = binary.add_global(spv::OpConstant, binary.type_id(spv::OpTypeInt, {32, 1}), {*size.member});
    target = binary.new_id();
    binary.insert(start, {spv::OpAccessChain, pointer, target, {size.variable, index}});
  }
  const Id one = binary.add_global(spv::OpConstant, number, {std::bit_cast<std::uint32_t>(1.0F)});
  binary.insert(start, {.op = spv::OpStore, .operands = {target, one}});
}

}  // namespace weft::shader
