#version 450
#include "lighting.glsl"
#include "object.glsl"

layout(location = 0) out vec4 result;

// The light that leaves the surface, of which `cover` is there.
vec3 lit_color(vec3 base, float cover) {
  vec3 normal = mesh_normal();
  vec2 finish = metal_rough();
  float open = mix(1.0, read_map(occlusion_kind, occlusion_map, occlusion_sampler).r, material.occlusion_strength);
#ifndef BLENDS
  open = min(open, screen_occlusion(gl_FragCoord.xy, axis_distance(gl_FragCoord.z)));
#endif
  Surface surface =
      Surface(world_position, mapped_normal(normal), normal, base, finish.x, finish.y, open, material.translucency);
  Reflection light = shade(surface, gl_FragCoord.xy / view.size);
  vec3 glow = material.emissive * read_map(emissive_kind, emissive_map, emissive_sampler).rgb;
  vec3 color = light.diffuse * cover + (light.specular + glow) * (is_glass() ? 1.0 : cover);
  return behind_haze(color, cover, world_position);
}

void main() {
  vec4 base = base_color();
#ifdef BLENDS
  float cover = base.a;
#else
  float cover = 1.0;
#endif
  result = vec4(base.rgb * cover, cover);
#ifdef LIT
  if (!is_unlit()) {
    result.rgb = lit_color(base.rgb, cover);
  }
#endif
  discard_if_hidden(base.a);
}
