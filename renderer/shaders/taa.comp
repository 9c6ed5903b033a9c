#version 450
#include "view.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Constants { float share; };  // Of this frame in the result.
layout(set = 1, binding = 0) uniform texture2D current;
layout(set = 1, binding = 1) uniform texture2D previous;
layout(set = 1, binding = 2) uniform texture2D depths;
layout(set = 1, binding = 3) uniform texture2D motion;
layout(set = 1, binding = 4, rgba16f) uniform writeonly image2D result;

// Colours are blended as the screen will show them, or one bright sample would outweigh all the others.
vec3 compress(vec3 color) { return color / (1.0 + max(color.r, max(color.g, color.b))); }
vec3 expand(vec3 color) { return color / max(1.0 - max(color.r, max(color.g, color.b)), 1e-3); }

// A Catmull-Rom filter without its corners. A linear one would blur the history a little more with each frame.
vec3 sharp_history(vec2 uv) {
  vec2 center = floor(uv * view.size - 0.5) + 0.5;
  vec2 f = uv * view.size - center;
  vec2 before = f * (f * (1.0 - 0.5 * f) - 0.5);
  vec2 after = f * f * (0.5 * f - 0.5);
  vec2 inner = 1.0 - before - after;
  vec2 middle = center + f * (0.5 + f * (2.0 - 1.5 * f)) / inner;
  vec4 sum = vec4(sample_smooth(previous, middle / view.size).rgb, 1.0) * inner.x * inner.y +
             vec4(sample_smooth(previous, vec2(center.x - 1.0, middle.y) / view.size).rgb, 1.0) * before.x * inner.y +
             vec4(sample_smooth(previous, vec2(center.x + 2.0, middle.y) / view.size).rgb, 1.0) * after.x * inner.y +
             vec4(sample_smooth(previous, vec2(middle.x, center.y - 1.0) / view.size).rgb, 1.0) * inner.x * before.y +
             vec4(sample_smooth(previous, vec2(middle.x, center.y + 2.0) / view.size).rgb, 1.0) * inner.x * after.y;
  return max(sum.rgb / sum.a, 0.0);
}

// How far the picture has moved at a pixel. An edge moves with the nearer of its two sides.
vec2 velocity(ivec2 pixel) {
  ivec2 nearest = pixel;
  float depth = texelFetch(depths, pixel, 0).r;
  for (int i = 0; i < 4; ++i) {
    ivec2 other = pixel + ivec2(i & 1, i >> 1) * 2 - 1;
    float other_depth = fetch_clamped(depths, other).r;
    nearest = other_depth > depth ? other : nearest;
    depth = max(depth, other_depth);
  }
  vec2 uv = (vec2(nearest) + 0.5) / view.size;
  vec4 before = view.previous_clip_from_world * vec4(view.eye + steady_ray(uv) * axis_distance(depth), 1.0);
  return before.w > 0.0 ? uv - uv_of(before) + fetch_clamped(motion, nearest).xy : vec2(2.0);
}

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(pixel, imageSize(result)))) {
    return;
  }
  vec3 color = compress(texelFetch(current, pixel, 0).rgb);
  vec2 moved = velocity(pixel);
  vec2 uv = (vec2(pixel) + 0.5) / view.size - moved;
  if (share < 1.0 && uv == clamp(uv, 0.0, 1.0)) {
    // History that is unlike anything nearby now shows something else, and would be a ghost.
    vec3 low = color;
    vec3 high = color;
    for (int i = 0; i < 9; ++i) {
      vec3 other = compress(fetch_clamped(current, pixel + ivec2(i % 3, i / 3) - 1).rgb);
      low = min(low, other);
      high = max(high, other);
    }
    // Moving history has been filtered again and again, so it counts for less.
    float haste = 0.25 * saturate(length(moved * view.size) / 2.0);
    color = mix(clamp(compress(sharp_history(uv)), low, high), color, max(share, haste));
  }
  imageStore(result, pixel, vec4(expand(color), 1.0));
}
