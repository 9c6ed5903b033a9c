#version 450
#include "sky.glsl"
#include "view.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
layout(set = 1, binding = 0) uniform texture2D clouds;
layout(set = 1, binding = 1) uniform sampler cloud_sampler;

float cloud_density(vec2 at) {
  float coarse = texture(sampler2D(clouds, cloud_sampler), at).r;
  float fine = texture(sampler2D(clouds, cloud_sampler), at * 4.3).g;
  return max(coarse + 0.22 * (fine - 0.5) - mix(0.8, 0.3, sky.cloud_cover), 0.0);
}

void main() {
  vec3 direction = normalize(ray(uv));
  float toward = dot(direction, sky.sun);
  vec3 clear_sky = sky_radiance(direction);
  float disc_and_halo = 30.0 * smoothstep(0.99992, 0.99996, toward) + 0.0003 * phase(toward, 0.975);
  vec3 color = clear_sky + sky.sun_color * disc_and_halo;

  // One curved layer of clouds. Where it is thinner towards the sun, it is lit.
  vec2 at = direction.xz / (max(direction.y, 0.0) + 0.12) * vec2(0.09, 0.14) + view.time * vec2(0.0008, 0.0003);
  float density = cloud_density(at);
  float light = exp(-9.0 * cloud_density(at + sky.sun.xz * 0.012) - 3.0 * density);
  vec3 cloud = clear_sky * 0.45 + sky_radiance(vec3(0.0, 1.0, 0.0)) * 0.2 +
               sky.sun_color * (0.012 + light * (0.15 + 0.03 * phase(toward, 0.6)));
  float cover = (1.0 - exp(-14.0 * density)) * smoothstep(0.01, 0.14, direction.y);
  // What lies below the horizon shows only through a wireframe, or from under the ground.
  result = vec4(mix(color, cloud, cover) * mix(0.02, 1.0, smoothstep(-0.08, -0.01, direction.y)), 1.0);
}
