# Gives a target the headers of one module through an include root of its own, so that including
# a header of a module that is not linked fails to compile.
function(hteflow_expose_headers target module scope)
  set(root ${PROJECT_BINARY_DIR}/include/${module})
  file(MAKE_DIRECTORY ${root}/hteflow)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/hteflow/${module} ${root}/hteflow/${module} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()

# A static library of src/NAME with the public headers include/hteflow/NAME.
function(hteflow_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  add_library(${name} STATIC ${sources})
  hteflow_expose_headers(${name} ${name} PUBLIC)
  target_link_libraries(${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
endfunction()

# Compiles every file below the given folders into a target; base/resources.hpp reads them.
function(hteflow_embed target)
  list(TRANSFORM ARGN APPEND "/*")
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  foreach(name IN LISTS names)
    string(MAKE_C_IDENTIFIER "hteflow_${name}" id)
    list(APPEND paths ${PROJECT_SOURCE_DIR}/${name})
    string(APPEND blobs
      "asm(R\"(.pushsection .rodata\n${id}: .incbin \"${PROJECT_SOURCE_DIR}/${name}\"\n"
      "${id}_end: .popsection)\");\n"
      "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${id}[], ${id}_end[];\n")
    string(APPEND entries "      {\"${name}\", {${id}, ${id}_end}},\n")
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/embedded.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${paths}"
                              SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
