find_package(Protobuf REQUIRED)

# discobench_proto_library(TARGET [LITE] [GRPC] FILES name...) compiles proto/<name>.proto.
function(discobench_proto_library target)
  cmake_parse_arguments(arg "LITE;GRPC" "" "FILES" ${ARGN})
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  file(MAKE_DIRECTORY "${out}")
  set(suffix pb)
  set(generator "--cpp_out=${out}")
  if(arg_LITE)
    set(generator "--cpp_out=lite:${out}")
  elseif(arg_GRPC)
    find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)
    set(suffix grpc.pb)
    set(generator "--grpc_out=${out}" "--plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN}")
  endif()
  if(Protobuf_VERSION VERSION_LESS 3.15) # As in Ubuntu 22.04
    list(APPEND generator --experimental_allow_proto3_optional)
  endif()

  add_library(${target} STATIC)
  foreach(name IN LISTS arg_FILES)
    set(source "${DISCOBENCH_ROOT}/proto/${name}.proto")
    set(outputs "${out}/proto/${name}.${suffix}.cc" "${out}/proto/${name}.${suffix}.h")
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND protobuf::protoc ${generator} "-I${DISCOBENCH_ROOT}" "${source}"
      DEPENDS "${source}"
      VERBATIM)
    target_sources(${target} PRIVATE ${outputs})
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC "${out}")
  target_compile_options(${target} PRIVATE -w)
  if(arg_LITE)
    discobench_prefer_static(protobuf-lite protobuf::libprotobuf-lite)
    target_link_libraries(${target} PUBLIC ${protobuf-lite})
  else()
    target_link_libraries(${target} PUBLIC protobuf::libprotobuf)
    # One unit, in which the two static arrays that every generated file has get names of their own.
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 UNITY_BUILD_UNIQUE_ID THIS_FILE
      UNITY_BUILD_CODE_BEFORE_INCLUDE "#include <google/protobuf/generated_message_reflection.h>
#define PASTE(a, b) a##b
#define OF_FILE(name, file) PASTE(name, file)
#define schemas OF_FILE(schemas, THIS_FILE)
#define file_default_instances OF_FILE(instances, THIS_FILE)")
  endif()
endfunction()
