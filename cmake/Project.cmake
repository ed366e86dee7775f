# What the whole project and a test application built on its own have in common.
include_guard(GLOBAL)

get_filename_component(DISCOBENCH_ROOT "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
set(DISCOBENCH_VERSION 0.2.0)

option(DISCOBENCH_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(DISCOBENCH_PROGRAMS "${CMAKE_BINARY_DIR}/bin" CACHE PATH "Where the programs are built")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${DISCOBENCH_PROGRAMS}")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<BOOL:${DISCOBENCH_WERROR}>:-Werror>)
# GCC 12 reports overlapping copies in plain std::string code (GCC bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)
endif()
# GCC takes the sources of a unity build for headers.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# Clang reports that GCC 12's own std::stable_sort uses what is deprecated.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_compile_options(-Wno-deprecated-declarations)
endif()
add_link_options(LINKER:--as-needed)
include_directories("${DISCOBENCH_ROOT}")

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(fmt REQUIRED)
find_package(pugixml REQUIRED)
include("${CMAKE_CURRENT_LIST_DIR}/Protobuf.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/Folders.cmake")

# discobench_prefer_static(NAME TARGET) sets the variable NAME to libNAME.a if there is one, and otherwise
# to TARGET. Loading shared libraries is half of a test application's start.
function(discobench_prefer_static name target)
  find_library(${name}_archive lib${name}.a)
  set(${name} ${target} PARENT_SCOPE)
  if(${name}_archive)
    add_library(discobench::${name} STATIC IMPORTED GLOBAL)
    set_target_properties(discobench::${name} PROPERTIES IMPORTED_LOCATION "${${name}_archive}"
      INTERFACE_INCLUDE_DIRECTORIES $<TARGET_PROPERTY:${target},INTERFACE_INCLUDE_DIRECTORIES>)
    set(${name} discobench::${name} PARENT_SCOPE)
  endif()
endfunction()

# What runs while participants are timed is optimised further than the rest.
function(discobench_optimise_fully)
  if(NOT DISCOBENCH_SANITIZED)
    add_compile_options($<$<CONFIG:Release>:-O2>)
  endif()
endfunction()
