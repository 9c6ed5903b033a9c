#ifndef INSTANCES_GLSL
#define INSTANCES_GLSL
layout(set = 1, binding = 0) readonly buffer Instances { uint at[]; } instances;
layout(set = 1, binding = 1) readonly buffer Transforms { mat4 at[]; } transforms;

mat4 instance_transform(uint first) { return transforms.at[instances.at[first + gl_InstanceIndex]]; }
#endif
