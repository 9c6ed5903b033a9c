# The tutorial as a project of its own, on an installed Weft. Copy this folder to start from it.
cmake_minimum_required(VERSION 3.25)
project(tutorial LANGUAGES CXX)

find_package(weft 0.1 REQUIRED)
find_package(glfw3 REQUIRED)
find_package(glm REQUIRED)

add_executable(tutorial main.cpp tutorial.cpp)
target_link_libraries(tutorial PRIVATE weft::weft glfw glm::glm)
target_compile_definitions(tutorial PRIVATE SHADER_FOLDER="${PROJECT_SOURCE_DIR}" VERSION="${weft_VERSION}")
