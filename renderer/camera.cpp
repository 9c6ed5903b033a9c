#include "renderer/camera.hpp"

#include <algorithm>
#include <cmath>
#include <glm/ext/matrix_transform.hpp>
#include <glm/matrix.hpp>

namespace renderer {

glm::vec3 Angles::direction() const {
  const float around = glm::radians(azimuth);
  const float above = glm::radians(elevation);
  return {std::sin(around) * std::cos(above), std::sin(above), -std::cos(around) * std::cos(above)};
}

glm::vec3 Camera::right() const { return Angles{angles.azimuth + 90, 0}.direction(); }

glm::vec3 Camera::up() const { return glm::cross(right(), forward()); }

glm::vec2 Camera::half_extent(float aspect) const {
  return glm::vec2(aspect, 1) / std::min(aspect, 1.0F) * std::tan(glm::radians(field_of_view) / 2);
}

glm::mat4 Camera::clip_from_world(float aspect, glm::vec2 jitter) const {
  const glm::vec2 half = half_extent(aspect);
  const glm::mat4 clip_from_view{
      {1 / half.x, 0, 0, 0}, {0, 1 / half.y, 0, 0}, {-jitter.x, -jitter.y, 0, -1}, {0, 0, near_plane, 0}};
  return clip_from_view * glm::translate(glm::mat4(glm::transpose(glm::mat3(right(), up(), -forward()))), -eye());
}

void Camera::aim(glm::vec3 from, glm::vec3 to) {
  const glm::vec3 way = to - from;
  angles = {glm::degrees(std::atan2(way.x, -way.z)), glm::degrees(std::atan2(way.y, std::hypot(way.x, way.z)))};
  distance = std::max(glm::length(way), near_plane);
  target = from + forward() * distance;
}

void Camera::orbit(Angles by) {
  angles.azimuth = std::remainder(angles.azimuth + by.azimuth, 360.0F);
  angles.elevation = std::clamp(angles.elevation + by.elevation, -89.0F, 89.0F);
}

void Camera::look(Angles by) {
  const glm::vec3 from = eye();
  orbit(by);
  target = from + forward() * distance;
}

void Camera::fly(glm::vec3 by) { target += right() * by.x + glm::vec3(0, by.y, 0) + forward() * by.z; }

}  // namespace renderer
