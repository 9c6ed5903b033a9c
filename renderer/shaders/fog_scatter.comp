#version 450
// The light that each froxel scatters towards the eye, and the share of the light from behind that it takes.
#define SHADOW_FILTER_RADIUS 0
#include "froxels.glsl"
#include "lighting.glsl"

layout(local_size_x = 8, local_size_y = 5) in;
layout(push_constant) uniform Constants {
  float reach;
  float density;
  float height;
  float radius;
};
layout(set = 1, binding = 0, rgba16f) uniform writeonly image3D result;

// A froxel is far larger than a texel of the shadow map, so it looks for the sun at several points.
float sunlit_share(vec3 froxel, vec3 size) {
  vec3 points[4] = {vec3(3, 1, 1), vec3(5, 7, 3), vec3(1, 5, 5), vec3(7, 3, 7)};
  float sum = 0.0;
  for (int i = 0; i < 4; ++i) {
    vec3 place = (froxel + points[i] / 8.0) / size;
    sum += sun_visibility(view.eye + steady_ray(place.xy) * slice_distance(place.z, reach), vec3(0.0));
  }
  return sum / 4.0;
}

vec3 point_lights(vec3 position, uint first) {
  vec3 sum = vec3(0.0);
  for (uint word = 0; word < cluster_words; ++word) {
    for (uint bits = clusters.at[first + word]; bits != 0u; bits &= bits - 1u) {
      Light light = lights.at[word * 32u + uint(findLSB(bits))];
      // A sharper peak would flicker as it passes between froxels.
      light.radius = max(light.radius, 0.7);
      sum += light.color * falloff(light, position);
    }
  }
  return sum;
}

void main() {
  vec3 froxel = vec3(gl_GlobalInvocationID);
  vec3 size = vec3(imageSize(result));
  vec2 uv = (froxel.xy + 0.5) / size.xy;
  vec3 way = steady_ray(uv);
  float front = slice_distance(froxel.z / size.z, reach);
  float back = slice_distance((froxel.z + 1.0) / size.z, reach);
  vec3 position = view.eye + way * (front + back) / 2.0;

  float drift = sin(position.x * 0.11 + view.time * 0.13 + 2.0 * sin(position.z * 0.07));
  float local_density = density * exp(-max(position.y, 0.0) / height - square(square(length(position.xz) / radius))) *
                        (1.0 + 0.3 * drift);
  float taken = 1.0 - exp(-local_density * (back - front) * length(way));

  vec3 direct = sky.sun_color * sunlit_share(froxel, size) * phase(dot(normalize(way), sky.sun), 0.6) +
                point_lights(position, first_word_at(uv, (front + back) / 2.0));
  vec3 light = direct / (4.0 * pi) + sky_light(vec3(0.0, 1.0, 0.0), 1.0) * 0.15;
  imageStore(result, ivec3(gl_GlobalInvocationID), vec4(light * taken, taken));
}
