# discobench_embed(TARGET FUNCTION FILE...) builds files into a target, so that its program needs
# none at run time. The target's code declares, in namespace discobench,
#   std::string_view FUNCTION(std::string_view file_name);
# which gives a file's bytes by its name without the folder, and nothing for an unknown name.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(discobench_embed target function)
    set(output "${CMAKE_CURRENT_BINARY_DIR}/${function}.cc")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${output}" "-DFUNCTION=${function}" "-DFILES=${ARGN}"
              -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      DEPENDS ${ARGN} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      VERBATIM)
    target_sources(${target} PRIVATE "${output}")
    set_source_files_properties("${output}" PROPERTIES COMPILE_OPTIONS -w SKIP_UNITY_BUILD_INCLUSION ON
                                SKIP_PRECOMPILE_HEADERS ON)
  endfunction()
  return()
endif()

set(code "#include <string_view>\nnamespace discobench {\n")
string(APPEND code "std::string_view ${FUNCTION}(std::string_view name) {\n")
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  file(SIZE "${path}" size)
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND code "  if (name == \"${name}\") return {\"${bytes}\", ${size}};\n")
endforeach()
file(WRITE "${OUTPUT}" "${code}  return {};\n}\n}\n")
