#version 450
// Closes the gaps between the work groups' survivors. They keep their order, which an atomic counter would not
// ensure, so the picture is the same on every run.
#include "particles.glsl"

layout(local_size_x = threads) in;
layout(set = 1, binding = 0) readonly buffer Work { uvec3 groups; uint total; } work;
layout(set = 1, binding = 1) readonly buffer Moved { Particle at[]; } moved;
layout(set = 1, binding = 2) readonly buffer Counts { uint at[]; } counts;
layout(set = 1, binding = 3) buffer Pool { Particle at[]; } pool;
layout(set = 1, binding = 4) buffer Draw { uvec4 arguments; } draw;

shared uint sums[threads];

void main() {
  uint group = gl_WorkGroupID.x;
  uint thread = gl_LocalInvocationIndex;
  uint sum = 0;
  for (uint i = thread; i < group; i += threads) {
    sum += counts.at[i];
  }
  sums[thread] = sum;
  barrier();

  uint place = 0;
  for (uint i = 0; i < threads; ++i) {
    place += sums[i];
  }
  if (thread < counts.at[group]) {
    pool.at[place + thread] = moved.at[gl_GlobalInvocationID.x];
  }
  if (thread == 0u && group == work.groups.x - 1u) {
    draw.arguments = uvec4(4u, place + counts.at[group], 0u, 0u);
  }
}
