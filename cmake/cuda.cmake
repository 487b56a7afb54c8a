# The CUDA back end is a module that the library loads by this name (src/kernel/cuda.c).
# tests/emulator makes another from the same sources.
function(add_cuda_module target)
  file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/kernel/cuda/*.cu)
  add_library(${target} SHARED ${kernels} ${PROJECT_SOURCE_DIR}/src/base/error.c ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include
                             ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME textgraft-cuda-${PROJECT_VERSION}
                        CUDA_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden
                        CUDA_STANDARD 17 CXX_STANDARD 17
                        EXPORT_COMPILE_COMMANDS OFF) # clang-tidy reads only the C
endfunction()

if(TEXTGRAFT_CUDA)
  # Later GPUs compile sm_90's PTX when they first load it.
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "The GPUs to compile for")
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  add_cuda_module(textgraft_cuda)
  target_compile_options(textgraft_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
  target_link_libraries(textgraft_cuda PRIVATE CUDA::cublasLt CUDA::cusparse)
  target_link_options(textgraft_cuda PRIVATE LINKER:--no-undefined)
  set_target_properties(textgraft_cuda PROPERTIES INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR}
                        BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS textgraft_cuda)

  # The programs find the module in the build folder, and once installed under the same prefix. A
  # path that CMake had to rewrite at installation would take in the working directory until then.
  set_target_properties(textgraft textgraft_shared PROPERTIES
                        INSTALL_RPATH "$ORIGIN;${CMAKE_INSTALL_FULL_LIBDIR}"
                        INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  list(APPEND CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR})
endif()
