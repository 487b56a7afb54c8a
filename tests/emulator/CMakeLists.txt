# The CUDA back end, compiled for the CPU against the stand-ins in include/. With this folder on
# LD_LIBRARY_PATH, `--device cuda` runs on it. emulator.h says what it checks.
enable_language(CXX)
set(CMAKE_CXX_FLAGS_RELEASE -O1)
add_cuda_module(emulated_gpu libraries.cpp stream.cpp threads.cpp)
get_target_property(sources emulated_gpu SOURCES)
list(FILTER sources INCLUDE REGEX "\\.cu$")
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xc++)
target_include_directories(emulated_gpu BEFORE PRIVATE . include)
# A fortified longjmp refuses to change stacks.
target_compile_options(emulated_gpu PRIVATE -Wall -U_FORTIFY_SOURCE -fno-strict-aliasing)

add_executable(test_emulator test_emulator.c)
target_link_libraries(test_emulator PRIVATE test_support)
foreach(name test_emulator test_networks test_ops)
  add_test(NAME emulated.${name} COMMAND ${name} cuda)
  set_tests_properties(emulated.${name} PROPERTIES
                       ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR})
endforeach()
