#version 450
#include "sky.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 1, binding = 0, rgba16f) uniform writeonly image3D result;

const int samples = 64;

void main() {
  ivec3 texel = ivec3(gl_GlobalInvocationID);
  vec3 size = vec3(imageSize(result));
  vec3 axis = environment_direction((vec2(texel.xy) + 0.5) / size.xy);
  vec3 side = normalize(cross(axis, vec3(0.0, 1.0, 0.0)));
  float spread = square(float(texel.z) / (size.z - 1.0));
  vec3 ground = sky.ground_color * (sky.sun_color * saturate(sky.sun.y) / pi + sky_radiance(vec3(0.0, 1.0, 0.0)));
  vec3 clouds = sky.sun_color * 0.035 + sky_radiance(vec3(0.0, 1.0, 0.0)).g * 0.7;

  // A spiral of directions around the axis. At the widest spread it is the cosine lobe of diffuse light.
  vec3 sum = vec3(0.0);
  for (int i = 0; i < samples; ++i) {
    float part = (float(i) + 0.5) / float(samples);
    float turn = float(i) * 2.39996;
    vec3 offset = (side * cos(turn) + cross(axis, side) * sin(turn)) * spread * sqrt(part / (1.0 - part));
    vec3 direction = normalize(axis + offset);
    vec3 above = mix(sky_radiance(direction), clouds, 0.5 * sky.cloud_cover);
    sum += mix(ground, above, smoothstep(-0.05, 0.05, direction.y));
  }
  imageStore(result, texel, vec4(sum / float(samples), 1.0));
}
