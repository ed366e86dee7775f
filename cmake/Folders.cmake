# discobench_folder(FOLDER [USES folder...] [LINKS library...] [OBJECTS] [UNOPTIMISED] [NO_SCHEMA]) makes the
# sources directly in FOLDER, a path from the top, the target that has '_' for each '/'. They may include the
# headers of the folders that it USES and of those that these use, and the build refuses any other. A folder
# is declared after those that it uses, so there is no circle.
#
# Nearly all of a file's compile time goes on its headers. So a folder is compiled as one unit, and starts
# from one precompiled header. Names in unnamed namespaces must therefore differ within a folder.
#   OBJECTS      Linked whole, for files that nothing calls by name
#   UNOPTIMISED  For what needs no speed. Optimising CLI11 takes longer than any other file
#   NO_SCHEMA    Part of a test application, which has only protobuf-lite
if(CMAKE_SCRIPT_MODE_FILE)
  foreach(file IN LISTS FILES)
    file(STRINGS "${file}" lines REGEX "^#include \"[a-z0-9_/]+/[a-z0-9_]+\\.hpp\"")
    list(TRANSFORM lines REPLACE "^#include \"(.*)/[^/]*$" "\\1")
    list(REMOVE_ITEM lines proto ${ALLOWED})
    if(lines)
      message(FATAL_ERROR "${file} includes a header of ${lines}, which its folder does not use")
    endif()
  endforeach()
  file(TOUCH "${STAMP}")
  return()
endif()

# discobench_layer(FOLDER [folder...]) does only the check, for a folder whose sources are built in other ways.
function(discobench_layer folder)
  set(allowed ${folder})
  foreach(used IN LISTS ARGN)
    get_property(more GLOBAL PROPERTY DISCOBENCH_LAYER_${used})
    if(NOT more)
      message(FATAL_ERROR "${folder} uses ${used}, which is not declared before it")
    endif()
    list(APPEND allowed ${more})
  endforeach()
  list(REMOVE_DUPLICATES allowed)
  set_property(GLOBAL PROPERTY DISCOBENCH_LAYER_${folder} "${allowed}")

  string(REPLACE / _ target ${folder})
  file(GLOB files CONFIGURE_DEPENDS "${DISCOBENCH_ROOT}/${folder}/*.[ch]pp")
  list(REMOVE_ITEM files ${DISCOBENCH_ROOT}/monitor/main.cpp) # The program serves what its folder makes
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${target}.includes")
  add_custom_command(
    OUTPUT "${stamp}"
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${files}" "-DALLOWED=${allowed}" "-DSTAMP=${stamp}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${files}
    VERBATIM)
  add_custom_target(${target}_includes ALL DEPENDS "${stamp}")
endfunction()

function(discobench_folder folder)
  cmake_parse_arguments(arg "OBJECTS;UNOPTIMISED;NO_SCHEMA" "" "USES;LINKS" ${ARGN})
  discobench_layer(${folder} ${arg_USES})
  string(REPLACE / _ target ${folder})
  file(GLOB files CONFIGURE_DEPENDS "${DISCOBENCH_ROOT}/${folder}/*.[ch]pp")
  list(FILTER files EXCLUDE REGEX "/main.cpp$")
  if(arg_OBJECTS)
    add_library(${target} OBJECT ${files})
  else()
    add_library(${target} STATIC ${files})
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  list(TRANSFORM arg_USES REPLACE / _)
  target_link_libraries(${target} PUBLIC ${arg_USES} ${arg_LINKS})

  if(arg_UNOPTIMISED)
    target_compile_options(${target} PRIVATE -O0)
  elseif(NOT arg_NO_SCHEMA)
    target_link_libraries(${target} PUBLIC discobench_headers)
    target_precompile_headers(${target} REUSE_FROM discobench_headers)
  endif()
endfunction()

# discobench_program(NAME FOLDER LIBRARY...) builds and installs the program of FOLDER/main.cpp.
function(discobench_program name folder)
  add_executable(${name} "${DISCOBENCH_ROOT}/${folder}/main.cpp")
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARGN})
  install(TARGETS ${name})
endfunction()
