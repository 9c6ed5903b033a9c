#ifndef LIGHTING_GLSL
#define LIGHTING_GLSL
// The light that a surface reflects from the sun, the sky and point lights.
#include "lights.glsl"
#include "occlusion.glsl"
#include "shadows.glsl"
#include "sky.glsl"

layout(set = 0, binding = 3) uniform texture3D environment;
layout(set = 0, binding = 8) readonly buffer Clusters { uint at[]; } clusters;

struct Surface {
  vec3 position;
  vec3 normal;
  vec3 mesh_normal;
  vec3 color;
  float metallic;
  float roughness;
  float occlusion;
  float translucency;
};

struct Reflection {
  vec3 diffuse;
  vec3 specular;
};

vec3 sky_light(vec3 direction, float roughness) {
  float slices = float(textureSize(environment, 0).z);
  vec3 place = vec3(environment_uv(direction), (roughness * (slices - 1.0) + 0.5) / slices);
  return textureLod(sampler3D(environment, smooth_sampler), place, 0.0).rgb;
}

float grazing(float cosine) { return square(square(1.0 - cosine)) * (1.0 - cosine); }

// Lambert's diffuse term and a GGX highlight, as glTF describes them.
void add_light(inout Reflection sum, Surface surface, vec3 to_eye, vec3 to_light, vec3 light) {
  vec3 halfway = normalize(to_eye + to_light * 1.0001);
  float lit = saturate(dot(surface.normal, to_light));
  float seen = max(dot(surface.normal, to_eye), 0.01);
  float alpha = square(max(surface.roughness, 0.12));
  float facets = square(alpha) / (pi * square(square(dot(surface.normal, halfway)) * (square(alpha) - 1.0) + 1.0));
  float unshadowed = 0.5 / mix(2.0 * lit * seen, lit + seen, alpha);
  vec3 head_on = mix(vec3(0.04), surface.color, surface.metallic);
  vec3 fresnel = mix(head_on, vec3(1.0 - 0.8 * alpha), grazing(saturate(dot(halfway, to_eye))));
  sum.specular += light * min(lit * facets * unshadowed, 8.0) * fresnel;
  sum.diffuse += light * (lit + surface.translucency * 0.5 * phase(-dot(to_eye, to_light), 0.4)) / pi;
}

Reflection shade(Surface surface, vec2 uv) {
  vec3 to_eye = normalize(view.eye - surface.position);
  vec3 head_on = mix(vec3(0.04), surface.color, surface.metallic);
  float edge = grazing(saturate(dot(surface.normal, to_eye))) * square(1.0 - surface.roughness);
  vec3 mirrored = normalize(mix(reflect(-to_eye, surface.normal), surface.normal, 0.9 * square(surface.roughness)));
  vec3 reflected = sky_light(mirrored, surface.roughness) * mix(head_on, vec3(1.0), edge);
  Reflection sum = Reflection(sky_light(surface.normal, 1.0) * surface.occlusion, reflected * surface.occlusion);

  // A normal map must not catch the sun on a side that faces away from it.
  float facing = dot(surface.mesh_normal, sky.sun);
  float sun = surface.translucency > 0.0 ? 1.0 : saturate(facing * 16.0);
  if (sun > 0.0) {
    sun *= sun_visibility(surface.position, facing < 0.0 ? -surface.mesh_normal : surface.mesh_normal);
    add_light(sum, surface, to_eye, sky.sun, sky.sun_color * sun);
  }

  uint first = first_word_at(uv, dot(surface.position - view.eye, view.forward));
  for (uint word = 0; word < cluster_words; ++word) {
    for (uint bits = clusters.at[first + word]; bits != 0u; bits &= bits - 1u) {
      Light light = lights.at[word * 32u + uint(findLSB(bits))];
      add_light(sum, surface, to_eye, normalize(light.position - surface.position),
                light.color * falloff(light, surface.position) * sqrt(surface.occlusion));
    }
  }
  sum.diffuse *= surface.color * (1.0 - surface.metallic);
  return sum;
}

// Far things take on the colour of the sky, low ones sooner than high ones. `color` is premultiplied by `cover`.
vec3 behind_haze(vec3 color, float cover, vec3 position) {
  vec3 way = position - view.eye;
  float depth = length(way) * sky.haze_density / (1.0 + max(position.y, 0.0) / 160.0);
  vec3 kept = exp(-depth * vec3(0.8, 0.95, 1.3));
  // The air near the ground is partly in shade, so only what is lost in it entirely is as bright as the sky.
  vec3 haze = sky_radiance(normalize(way)) * mix(vec3(1.0), vec3(0.14, 0.38, 0.62), kept.g);
  // One pixel that a 16-bit float cannot hold would spread over the whole picture, through bloom and exposure.
  return min(max(color * kept + haze * (1.0 - kept) * cover, 0.0), 1000.0);
}
#endif
