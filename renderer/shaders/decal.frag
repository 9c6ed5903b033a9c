#version 450
#include "decal.glsl"
#include "lighting.glsl"
#include "surfaces.glsl"

layout(set = 1, binding = 1) uniform texture2D depths;
layout(set = 1, binding = 2) uniform texture2D normals;
layout(set = 1, binding = 3) uniform texture2D picture;
layout(location = 0) out vec4 result;

void main() {
  vec2 uv = gl_FragCoord.xy / view.size;
  float along_axis = axis_distance(texelFetch(depths, ivec2(gl_FragCoord.xy), 0).r);
  vec4 stored = texelFetch(normals, ivec2(gl_FragCoord.xy), 0);
  vec3 position = view.eye + ray(uv) * along_axis;
  vec3 in_box = (box_from_world * vec4(position, 1.0)).xyz;
  if (stored.a == 0.0 || any(greaterThan(abs(in_box), vec3(1.0)))) {
    discard;
  }

  // Derivatives jump at the edges of objects, so the mip follows from the pixel's size in the world.
  float slant = max(abs(dot(normalize(ray(uv)), normalize(world_from_box[2].xyz))), 0.05);
  float pixel_width = along_axis * 2.0 * length(view.up) / view.size.y / pow(slant, 0.6);
  float texel_width = 2.0 * length(world_from_box[0].xyz) / float(textureSize(picture, 0).x);
  vec2 place = in_box.xy * vec2(0.5, -0.5) + 0.5;
  vec4 texel = textureLod(sampler2D(picture, smooth_sampler), place, log2(pixel_width / texel_width));

  vec3 normal = unpack_normal(stored);
  float facing = smoothstep(0.15, 0.45, dot(normal, normalize(world_from_box[2].xyz)));
  float cover = texel.a * tint.a * facing * saturate(4.0 - 4.0 * abs(in_box.z));
  Surface surface = Surface(position, normal, normal, texel.rgb * tint.rgb, 0.0, 0.9,
                            screen_occlusion(gl_FragCoord.xy, along_axis), 0.0);
  Reflection light = shade(surface, uv);
  result = vec4(behind_haze((light.diffuse + light.specular + texel.rgb * glow) * cover, cover, position), cover);
}
