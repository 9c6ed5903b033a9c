#ifndef FROXELS_GLSL
#define FROXELS_GLSL
// The fog's slices deepen with distance. A `slice` goes from 0 at the eye to 1 at `reach` along the camera's axis.
const float froxel_growth = 6.0;

float slice_distance(float slice, float reach) {
  return reach * (exp2(slice * froxel_growth) - 1.0) / (exp2(froxel_growth) - 1.0);
}

float slice_at(float along_axis, float reach) {
  return log2(along_axis / reach * (exp2(froxel_growth) - 1.0) + 1.0) / froxel_growth;
}
#endif
