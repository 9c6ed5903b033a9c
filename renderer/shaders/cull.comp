#version 450
// A work group culls one batch. Its instances keep their order, which an atomic counter would not ensure, so the
// picture is the same on every run.
#include "bounds.glsl"

const uint threads = 32;
const uint groups_in_row = 65535;
layout(local_size_x = threads) in;

struct Draw {
  uint count;
  uint instances;
  uint first;
  int vertex_offset;
  uint first_instance;
};

layout(push_constant) uniform Constants {
  mat4 clip_from_world;
  vec3 eye;
  uint batch_count;
};
layout(set = 1, binding = 1) readonly buffer Batches { Draw at[]; } batches;
layout(set = 1, binding = 2) buffer Draws { Draw at[]; } draws;
layout(set = 1, binding = 3) buffer Instances { uint at[]; } instances;

shared uint kept[threads];

bool is_visible(uint instance) {
  Bounds sphere = bounds.at[instance];
  float away = distance(sphere.origin, eye);
  bool visible = away >= sphere.distances.x && away < sphere.distances.y;
  mat4 rows = transpose(clip_from_world);
  vec4 planes[6] = {rows[3] + rows[0], rows[3] - rows[0], rows[3] + rows[1], rows[3] - rows[1],
                    rows[3] - rows[2], rows[2]};
  for (int i = 0; i < 6; ++i) {
    visible = visible && dot(planes[i], vec4(sphere.center, 1.0)) >= -sphere.radius * length(planes[i].xyz);
  }
  return visible;
}

void main() {
  uint index = gl_WorkGroupID.y * groups_in_row + gl_WorkGroupID.x;
  uint thread = gl_LocalInvocationIndex;
  Draw batch = Draw(0, 0, 0, 0, 0);
  if (index < batch_count) {
    batch = batches.at[index];
  }

  // Each thread counts what it keeps of its share, then writes that behind what the threads before it keep.
  uint share = (batch.instances + threads - 1) / threads;
  uint begin = batch.first_instance + thread * share;
  uint end = min(begin + share, batch.first_instance + batch.instances);
  uint count = 0;
  for (uint i = begin; i < end; ++i) {
    count += is_visible(i) ? 1 : 0;
  }
  kept[thread] = count;
  barrier();

  uint place = 0;
  for (uint i = 0; i < thread; ++i) {
    place += kept[i];
  }
  for (uint i = begin; i < end; ++i) {
    if (is_visible(i)) {
      instances.at[batch.first_instance + place++] = i;
    }
  }
  // Not every API takes a first instance in an indirect draw, so vertex shaders are told it instead.
  if (thread == threads - 1 && index < batch_count) {
    draws.at[index] = Draw(batch.count, place, batch.first, batch.vertex_offset, 0);
  }
}
