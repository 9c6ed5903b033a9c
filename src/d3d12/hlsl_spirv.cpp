#include "d3d12/hlsl_spirv.hpp"

#include <algorithm>
#include <bit>

#include "base/failure.hpp"
#include "shader/control_flow.hpp"
#include "shader/edits.hpp"
#include "shader/pieces.hpp"
#include "shader/reflect.hpp"
#include "shader/specialise.hpp"

namespace weft::d3d12 {
namespace {

using shader::Binary;
using shader::Id;
using shader::Instruction;
using shader::Words;

Id constant_of(Binary& binary, Id type, std::uint32_t value) {
  return binary.add_global(spv::OpConstant, type, {value});
}

/// SPIRV-Cross gives such a parameter GLSL's qualifiers, and a store through one crashes vkd3d's compiler.
bool passes_storage_images(const Binary& binary) {
  return std::ranges::any_of(binary.functions(), [&](const Instruction& parameter) {
    if (parameter.op != spv::OpFunctionParameter) {
      return false;
    }
    const bool pointer = binary.definition(parameter.type).op == spv::OpTypePointer;
    const Instruction& type = pointer ? binary.element_type(parameter) : binary.definition(parameter.type);
    return type.op == spv::OpTypeImage && type.operands[5] == 2;
  });
}

bool is_between_stages(Binary& binary, const Instruction& varying) {
  return (storage_of(varying) == spv::StorageClassOutput) == (binary.entry().operands[0] == spv::ExecutionModelVertex);
}

/// HLSL would give a matrix a semantic for each of its rows, and a struct may be known to one stage only.
void split_varyings(Binary& binary) {
  for (Instruction& variable : binary.instructions()) {
    if (is_located(binary, variable) && is_between_stages(binary, variable) &&
        !parts_of(binary, binary.definition(binary.definition(variable.type).operands[1])).empty()) {
      split_varying(binary, variable);
    }
  }
}

/// Semantics name whole locations, so a varying that starts in the middle of one gets a location of its own.
void place_varyings(Binary& binary) {
  constexpr std::uint32_t most_locations = 64;
  for (const Instruction& variable : binary.globals()) {
    if (variable.op != spv::OpVariable) {
      continue;
    }
    const Id id = variable.result;
    const bool output = storage_of(variable) == spv::StorageClassOutput;
    const auto location = binary.decoration(id, spv::DecorationLocation);
    const auto component = binary.decoration(id, spv::DecorationComponent);
    if (is_between_stages(binary, variable) && location && component) {
      binary.decorate(id, spv::DecorationLocation, *location + (*component * most_locations));
    } else if (output && binary.decoration(id, spv::DecorationBuiltIn) == std::uint32_t{spv::BuiltInLayer}) {
      binary.undecorate(id, spv::DecorationBuiltIn);
      binary.decorate(id, spv::DecorationLocation, layer_location);
    }
  }
}

bool is_storage_cube(const Instruction& type) {
  return type.op == spv::OpTypeImage && type.operands[1] == spv::DimCube && type.operands[5] == 2;
}

/// Has a query of a cube's size, or a cube array's, take the size of the array of its faces.
void measure_faces(Binary& binary, Instruction& query, bool arrayed) {
  const Id number = binary.definition(query.type).operands[0];
  const Id three = binary.type_id(spv::OpTypeVector, {number, 3});
  const Id size = emit(binary, query, spv::OpImageQuerySize, three, query.operands);
  if (arrayed) {
    const Id one = constant_of(binary, number, 1);
    query.op = spv::OpUDiv;
    query.operands = {size,
                      binary.add_global(spv::OpConstantComposite, three, {one, one, constant_of(binary, number, 6)})};
  } else {
    query.op = spv::OpVectorShuffle;
    query.operands = {size, size, 0, 1};
  }
}

/// HLSL has no writable cube. An array of faces has the same coordinates.
void unfold_cubes(Binary& binary) {
  for (Instruction& query : binary.instructions()) {
    if (query.op == spv::OpImageQuerySize) {
      if (const Instruction& image = binary.definition(binary.definition(query.operands[0]).type);
          is_storage_cube(image)) {
        measure_faces(binary, query, image.operands[3] != 0);
      }
    }
  }
  for (Instruction& type : binary.instructions()) {
    if (is_storage_cube(type)) {
      type.operands[1] = spv::Dim2D;
      type.operands[3] = 1;
    }
  }
}

/// An index of an access chain that picks a vector's component or a matrix's column, and is not a constant.
struct Choice {
  std::size_t operand = 0;
  std::uint32_t count = 0;
};

std::vector<Choice> choices_in(const Binary& binary, const Instruction& chain) {
  std::vector<Choice> choices;
  Id part = binary.definition(binary.definition(chain.operands[0]).type).operands[1];
  for (std::size_t i = 1; i < chain.operands.size(); ++i) {
    const Instruction& type = binary.definition(part);
    const auto index = binary.constant(chain.operands[i]);
    if (!index && (type.op == spv::OpTypeVector || type.op == spv::OpTypeMatrix)) {
      choices.push_back({i, type.operands[1]});
    }
    part = type.operands[type.op == spv::OpTypeStruct ? index.value_or(0) : 0];
  }
  return choices;
}

/// Stores to every place that `choices` allow: the new value to the chosen one, and to each other what it holds.
/// `chosen` is whether earlier choices lead here, or 0 if there were none.
void store_to_each(Binary& binary, const Instruction& store, Instruction chain, std::span<const Choice> choices,
                   Id chosen) {
  if (choices.empty()) {
    const Id pointer = emit(binary, store, spv::OpAccessChain, chain.type, chain.operands);
    const Id type = binary.definition(chain.type).operands[1];
    const Id old = emit(binary, store, spv::OpLoad, type, {pointer});
    binary.insert(store,
                  {.op = spv::OpStore,
                   .operands = {pointer, emit(binary, store, spv::OpSelect, type, {chosen, store.operands[1], old})}});
    return;
  }
  const Id boolean = binary.type_id(spv::OpTypeBool, {});
  Id& operand = chain.operands[choices[0].operand];
  const Id index = operand;
  for (std::uint32_t i = 0; i < choices[0].count; ++i) {
    operand = constant_of(binary, binary.definition(index).type, i);
    const Id equal = emit(binary, store, spv::OpIEqual, boolean, {index, operand});
    store_to_each(binary, store, chain, choices.subspan(1),
                  chosen != 0 ? emit(binary, store, spv::OpLogicalAnd, boolean, {chosen, equal}) : equal);
  }
}

/// Shader model 5 cannot store to a computed place in a vector or a matrix.
void spread_stores(Binary& binary) {
  for (Instruction& store : binary.instructions()) {
    if (store.op != spv::OpStore) {
      continue;
    }
    const Instruction& chain = binary.definition(store.operands[0]);
    if (!is_chain(chain)) {
      continue;
    }
    // In memory that other threads see, writing the neighbours would be a race.
    const spv::StorageClass storage = storage_of(binary.definition(chain.type));
    const bool own = storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate ||
                     storage == spv::StorageClassOutput;
    if (const auto choices = own ? choices_in(binary, chain) : std::vector<Choice>(); !choices.empty()) {
      store_to_each(binary, store, chain, choices, 0);
      store.op = spv::OpNop;
    }
  }
}

/// Loads from `pointer`, or stores `value` to it, one element of an array at a time. `access` is the whole one.
Id access_elements(Binary& binary, const Instruction& access, Id pointer, Id type, Id value) {
  const Instruction& array = binary.definition(type);
  if (array.op != spv::OpTypeArray && value == 0) {
    return emit(binary, access, spv::OpLoad, type, {pointer});
  }
  if (array.op != spv::OpTypeArray) {
    binary.insert(access, {.op = spv::OpStore, .operands = {pointer, value}});
    return 0;
  }
  const Id element = array.operands[0];
  const Id storage = binary.definition(binary.definition(access.operands[0]).type).operands[0];
  const Id element_pointer = binary.type_id(spv::OpTypePointer, {storage, element});
  Words loaded;
  for (std::uint32_t i = 0; i < binary.constant(array.operands[1]).value_or(0); ++i) {
    const Id index = constant_of(binary, binary.definition(array.operands[1]).type, i);
    const Id place = emit(binary, access, spv::OpAccessChain, element_pointer, {pointer, index});
    const Id part = value != 0 ? emit(binary, access, spv::OpCompositeExtract, element, {value, i}) : 0;
    loaded.push_back(access_elements(binary, access, place, element, part));
  }
  return value == 0 ? emit(binary, access, spv::OpCompositeConstruct, type, std::move(loaded)) : 0;
}

/// SPIRV-Cross 1.3.239 fails on the store of a whole array to a buffer, and gives its load the type of one element.
void split_array_accesses(Binary& binary) {
  for (Instruction& access : binary.instructions()) {
    const bool stores = access.op == spv::OpStore;
    if (!stores && access.op != spv::OpLoad) {
      continue;
    }
    const Instruction& pointer = binary.definition(binary.definition(access.operands[0]).type);
    if (is_buffer(pointer) && binary.definition(pointer.operands[1]).op == spv::OpTypeArray) {
      const Id loaded =
          access_elements(binary, access, access.operands[0], pointer.operands[1], stores ? access.operands[1] : 0);
      access = stores ? Instruction() : Instruction{spv::OpCopyObject, access.type, access.result, {loaded}};
    }
  }
}

/// HLSL gives a `uint` where it finds, counts or reverses the bits of an `int`, which SPIRV-Cross does not know.
void cast_bit_functions(Binary& binary) {
  constexpr std::uint32_t find_lowest = 73;
  constexpr std::uint32_t find_signed_highest = 74;
  for (Instruction& call : binary.instructions()) {
    if (call.op == spv::OpBitCount || call.op == spv::OpBitReverse ||
        (call.op == spv::OpExtInst && (call.operands[1] == find_lowest || call.operands[1] == find_signed_highest))) {
      pass_through_unsigned(binary, call);
    }
  }
}

/// HLSL's `sign` gives an `int` for a `float` too, so that one divided by another would be rounded.
void cast_signs(Binary& binary) {
  constexpr std::uint32_t sign_of_float = 6;
  for (Instruction& call : binary.instructions()) {
    if (call.op != spv::OpExtInst || call.operands[1] != sign_of_float) {
      continue;
    }
    if (const Instruction& scalar = scalar_of(binary, call.type);
        scalar.op == spv::OpTypeFloat && scalar.operands[0] == 32) {
      call.operands = {emit(binary, call, call.op, call.type, call.operands),
                       constant_of(binary, scalar.result, std::bit_cast<std::uint32_t>(1.0F))};
      call.op = scalar.result == call.type ? spv::OpFMul : spv::OpVectorTimesScalar;
    }
  }
}

/// SPIRV-Cross drops a gather's four offsets. Each texel is the last of a gather with one of them.
void split_gathers(Binary& binary) {
  for (Instruction& gather : binary.instructions()) {
    // The image, the coordinates and the component come ahead of the mask.
    if (gather.op != spv::OpImageGather || gather.operands.size() < 5 ||
        gather.operands[3] != spv::ImageOperandsConstOffsetsMask) {
      continue;
    }
    const Id scalar = scalar_of(binary, gather.type).result;
    const Instruction& offsets = binary.definition(gather.operands[4]);
    const Id offset_type = binary.definition(offsets.type).operands[0];
    Words single = gather.operands;
    single[3] = spv::ImageOperandsConstOffsetMask;
    Words texels;
    for (std::uint32_t i = 0; i < 4; ++i) {
      single[4] = offsets.op == spv::OpConstantComposite ? offsets.operands[i]
                                                         : binary.add_global(spv::OpConstantNull, offset_type, {});
      const Id four = emit(binary, gather, spv::OpImageGather, gather.type, single);
      texels.push_back(emit(binary, gather, spv::OpCompositeExtract, scalar, {four, 3}));
    }
    gather.op = spv::OpCompositeConstruct;
    gather.operands = std::move(texels);
  }
}

/// SPIRV-Cross repeats the last channel of a storage image in those that its format lacks, which should be 0, 0 and 1.
void fill_missing_channels(Binary& binary) {
  for (Instruction& read : binary.instructions()) {
    if (read.op != spv::OpImageRead || binary.definition(read.type).op != spv::OpTypeVector) {
      continue;
    }
    const Instruction& image = binary.definition(binary.definition(read.operands[0]).type);
    const std::uint32_t channels = info(shader::storage_format(image.operands[shader::format_operand])).channels;
    const Words& vector = binary.definition(read.type).operands;
    const bool floats = binary.definition(vector[0]).op == spv::OpTypeFloat;
    for (std::uint32_t i = channels; channels != 0 && i < vector[1]; ++i) {
      const std::uint32_t one = floats ? std::bit_cast<std::uint32_t>(1.0F) : 1;
      const Id texel = emit(binary, read, read.op, read.type, read.operands);
      read.op = spv::OpCompositeInsert;
      read.operands = {constant_of(binary, vector[0], i == 3 ? one : 0), texel, i};
    }
  }
}

/// Microsoft's compiler takes a promise about the depth only from a shader whose position is at the centroid.
void drop_depth_promises(Binary& binary) {
  for (Instruction& mode : binary.instructions()) {
    if (mode.op == spv::OpExecutionMode &&
        (mode.operands[1] == spv::ExecutionModeDepthGreater || mode.operands[1] == spv::ExecutionModeDepthLess)) {
      mode.op = spv::OpNop;
    }
  }
}

}  // namespace

void pass_through_unsigned(Binary& binary, Instruction& instruction) {
  const Instruction& scalar = scalar_of(binary, instruction.type);
  if (scalar.op != spv::OpTypeInt || scalar.operands[1] == 0) {
    return;
  }
  const Id type = with_sign(binary, instruction.type, false);
  instruction.operands = {emit(binary, instruction, instruction.op, type, instruction.operands)};
  instruction.op = spv::OpBitcast;
}

Result<Binary> inlined(const Binary& binary) {
  return shader::optimise(binary, {"--wrap-opkill", "--eliminate-dead-branches", "--merge-return",
                                   "--inline-entry-points-exhaustive", "--eliminate-dead-functions"});
}

Result<Fitted> fit_for_hlsl(std::span<const std::uint32_t> spirv) {
  WEFT_TRY_SET(Binary binary, Binary::parse(spirv));
  if (passes_storage_images(binary)) {
    WEFT_TRY_SET(binary, inlined(binary));
  }
  merge_twin_textures(binary);
  split_varyings(binary);
  WEFT_TRY_SET(binary, shader::plain_control_flow(std::move(binary)));
  place_varyings(binary);
  unfold_cubes(binary);
  spread_stores(binary);
  split_array_accesses(binary);
  cast_bit_functions(binary);
  cast_signs(binary);
  split_gathers(binary);
  fill_missing_channels(binary);
  drop_depth_promises(binary);
  return Fitted{binary.words(), picks_compared_mip(binary)};
}

}  // namespace weft::d3d12
