cmake_minimum_required(VERSION 3.18)
file(STRINGS include/textgraft.h version REGEX "define TG_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(textgraft VERSION ${version} DESCRIPTION "A text classifier for CPUs" LANGUAGES C)

option(TEXTGRAFT_TESTS "Build the tests and benchmarks" ON)
option(TEXTGRAFT_CUDA "Build the CUDA back end" OFF)
option(TEXTGRAFT_PYTHON "Build the Python extension" OFF)
set(TEXTGRAFT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -ftree-vectorize")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
set(c_options -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
              -Wno-missing-field-initializers -fno-math-errno)
if(TEXTGRAFT_SANITIZE)
  list(APPEND c_options -g -fsanitize=${TEXTGRAFT_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${TEXTGRAFT_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_options}>")

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/exports.cmake)
include(cmake/kernels.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/kernel/simd/")
add_library(library_objects OBJECT ${library_sources})
target_include_directories(library_objects PRIVATE include src)
target_link_libraries(library_objects PRIVATE textgraft_dependencies)

# Both libraries are made of the same objects.
add_library(textgraft_static STATIC $<TARGET_OBJECTS:library_objects> ${simd_objects})
set_target_properties(textgraft_static PROPERTIES OUTPUT_NAME textgraft EXPORT_NAME static)
target_include_directories(textgraft_static PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(textgraft_static PUBLIC $<BUILD_INTERFACE:textgraft_dependencies>
                      "$<INSTALL_INTERFACE:${dependency_flags}>")

# Before 1.0 a minor version may change the ABI, so it is part of the soname.
add_library(textgraft_shared SHARED $<TARGET_OBJECTS:library_objects> ${simd_objects})
set_target_properties(textgraft_shared PROPERTIES
                      OUTPUT_NAME textgraft EXPORT_NAME textgraft VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(textgraft_shared PRIVATE textgraft_dependencies)
export_only(textgraft_shared ${PROJECT_SOURCE_DIR}/include/textgraft.h)

# The command's objects also go into the Python extension.
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cli/*.c)
add_library(command_objects OBJECT ${command_sources})
target_link_libraries(command_objects PUBLIC textgraft_static)
embed_files(command_objects ${PROJECT_SOURCE_DIR}/cli)
add_executable(textgraft)
target_link_libraries(textgraft PRIVATE command_objects)

include(cmake/install.cmake)
include(cmake/cuda.cmake)

if(TEXTGRAFT_PYTHON)
  include(cmake/python.cmake)
endif()

if(TEXTGRAFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tests/emulator)
endif()
