# Installing and packaging. Each library is a component with a file of its own, so that find_package looks for the
# dependencies of only those that are asked for.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weft)

# Writes what weft-config.cmake must find before it can load a component. The package of NAME::TARGET is NAME, unless
# it is listed here.
function(weft_write_needs name file)
  set(package_of_tl::expected tl-expected)
  set(package_of_SPIRV-Tools-opt SPIRV-Tools-opt)
  set(package_of_spirv-cross-core spirv_cross_core)
  set(package_of_spirv-cross-glsl spirv_cross_glsl)
  set(package_of_spirv-cross-hlsl spirv_cross_hlsl)
  # Some builds of glslang link the optimiser without finding it.
  set(package_of_glslang::SPIRV SPIRV-Tools-opt glslang)

  get_target_property(libraries weft_${name} INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM libraries REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1")
  foreach(list components packages modules)
    set(${list} "")
  endforeach()
  foreach(library ${libraries})
    if(DEFINED package_of_${library})
      list(APPEND packages ${package_of_${library}})
    elseif(library MATCHES "^weft(_|::)(.+)")
      list(APPEND components ${CMAKE_MATCH_2})
    elseif(library MATCHES "^PkgConfig::(.+)")
      list(APPEND packages PkgConfig)
      list(APPEND modules ${CMAKE_MATCH_1})
    elseif(library MATCHES "^([^:$]+)::")
      list(APPEND packages ${CMAKE_MATCH_1})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES packages)
  file(CONFIGURE OUTPUT ${file} CONTENT [[
set(components "@components@")
set(packages "@packages@")
set(modules "@modules@")
]])
endfunction()

function(weft_install_component name)
  target_include_directories(weft_${name} INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_property(TARGET weft_${name} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  install(TARGETS weft_${name} EXPORT weft-${name}-targets)
  install(EXPORT weft-${name}-targets NAMESPACE weft:: DESTINATION ${package_folder})
  weft_write_needs(${name} package/weft-${name}-needs.cmake)
  install(FILES ${PROJECT_BINARY_DIR}/package/weft-${name}-needs.cmake DESTINATION ${package_folder})
endfunction()

# No distribution packages wgpu-native, so the copy that Weft was built with goes along.
if(TARGET weft_webgpu)
  get_target_property(wgpu_library wgpu::native IMPORTED_LOCATION)
  get_target_property(wgpu_headers wgpu::native INTERFACE_INCLUDE_DIRECTORIES)
  get_filename_component(wgpu_name ${wgpu_library} NAME)
  install(FILES ${wgpu_library} TYPE LIB)
  install(DIRECTORY ${wgpu_headers}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weft/wgpu)
  target_include_directories(weft_webgpu SYSTEM INTERFACE
                             $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_INCLUDEDIR}/weft/wgpu>)
  target_link_libraries(weft_webgpu INTERFACE
                        $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/${wgpu_name}>)
endif()

get_property(components GLOBAL PROPERTY WEFT_COMPONENTS)
foreach(component ${components})
  weft_install_component(${component})
endforeach()

file(RELATIVE_PATH libraries_from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(program weft weft-demo)
  if(WEFT_PROGRAMS AND TARGET ${program})
    set_property(TARGET ${program} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${libraries_from_programs})
    install(TARGETS ${program})
  endif()
endforeach()

write_basic_package_version_file(package/weft-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/weft-config.cmake ${PROJECT_BINARY_DIR}/package/weft-config-version.cmake
        DESTINATION ${package_folder})
install(DIRECTORY include/weft TYPE INCLUDE)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/weft)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/weft RENAME copyright)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The Weft authors")
  set(CPACK_PACKAGE_VENDOR "The Weft authors")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git" "/build[^/]*/")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libexpected-dev, libvulkan-dev")
  if(NOT BUILD_SHARED_LIBS)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS
           ", libfmt-dev, glslang-dev, glslang-tools, spirv-tools, libspirv-cross-c-shared-dev, nlohmann-json3-dev")
  endif()
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mesa-vulkan-drivers | vulkan-icd")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libglfw3-dev, libimgui-dev")
  include(CPack)
endif()
