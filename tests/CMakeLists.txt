pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(PYTHON python3 REQUIRED)

if(TEXTGRAFT_SANITIZE)
  set_source_files_properties(../src/base/memory.c TARGET_DIRECTORY library_objects
                              PROPERTIES COMPILE_DEFINITIONS TG_SANITIZED)
endif()
# With every check inline, the unrolled kernels take minutes to compile. They parse nothing.
if(TEXTGRAFT_SANITIZE MATCHES "fuzzer")
  foreach(isa ${isas})
    target_compile_options(simd_${isa} PRIVATE -gline-tables-only
                           -fno-sanitize=fuzzer-no-link,null,alignment,pointer-overflow,object-size
                           -fsanitize-address-outline-instrumentation)
  endforeach()
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ../src)
target_compile_definitions(test_support PUBLIC FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(test_support PUBLIC textgraft_static PkgConfig::CMOCKA)

# What sanitize.sh builds: all but the benchmarks and the emulated GPU.
add_custom_target(sanitized_programs DEPENDS textgraft failing_textgraft)

# unit/: cmocka programs. tools/: programs that Python tests and benchmarks drive.
file(GLOB programs CONFIGURE_DEPENDS unit/*.c tools/*.c ../bench/*.c ../examples/*.c)
foreach(source ${programs})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  if(NOT source MATCHES "/bench/[^/]*$")
    add_dependencies(sanitized_programs ${name})
  endif()
  if(source MATCHES "/unit/[^/]*$")
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()

# command/: unittest modules that run the built programs. They need only the standard library.
file(GLOB modules CONFIGURE_DEPENDS command/test_*.py)
foreach(source ${modules})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME command.${name} COMMAND ${PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/command)
  set_tests_properties(command.${name} PROPERTIES ENVIRONMENT TEXTGRAFT_BUILD=${CMAKE_BINARY_DIR})
endforeach()

add_subdirectory(fuzz)

# faults/: a copy of the command whose allocations can be made to fail.
add_executable(failing_textgraft faults/failing_allocations.c)
target_link_libraries(failing_textgraft PRIVATE command_objects)
foreach(name main calloc aligned_alloc realloc reallocarray free mmap munmap)
  target_link_options(failing_textgraft PRIVATE LINKER:--wrap=${name})
endforeach()
