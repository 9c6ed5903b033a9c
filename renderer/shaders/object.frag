#version 450
#include "lighting.glsl"
#include "object.glsl"

layout(location = 0) out vec4 result;

void main() {
  vec4 base = base_color();
#ifdef BLENDS
  float cover = base.a;
#else
  float cover = 1.0;
#endif

#ifdef LIT
  vec3 normal = mesh_normal();
  vec2 finish = metal_rough();
  float baked = mix(1.0, read_map(occlusion_kind, occlusion_map, occlusion_sampler).r, material.occlusion_strength);
#ifndef BLENDS
  baked = min(baked, screen_occlusion(gl_FragCoord.xy, axis_distance(gl_FragCoord.z)));
#endif
  Surface surface = Surface(world_position, mapped_normal(normal), normal, base.rgb, finish.x, finish.y, baked,
                            material.translucency);
  Reflection light = shade(surface, gl_FragCoord.xy / view.size);
  vec3 glow = material.emissive * read_map(emissive_kind, emissive_map, emissive_sampler).rgb;
  vec3 color = light.diffuse * cover + (light.specular + glow) * (is_glass() ? 1.0 : cover);
  result = vec4(behind_haze(is_unlit() ? base.rgb * cover : color, cover, world_position), cover);
#else
  result = vec4(base.rgb * cover, cover);
#endif
  discard_if_hidden(base.a);
}
