# One target that carries every library textgraft links, and the same libraries as linker flags.

# Unlike make, pip installs no system package, so its user is told all that are missing at once.
if(SKBUILD)
  execute_process(COMMAND sh ${PROJECT_SOURCE_DIR}/scripts/setup.sh --check libraries)
endif()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PACKAGES REQUIRED IMPORTED_TARGET
                  jansson libcrypto libpcre2-8 libutf8proc libxxhash libzip zlib)

add_library(textgraft_dependencies INTERFACE)
target_link_libraries(textgraft_dependencies INTERFACE PkgConfig::PACKAGES OpenMP::OpenMP_C m)

# These are loaded at run time, for a download or to serve, so only their headers are needed here.
pkg_check_modules(LOADED REQUIRED libcurl libmicrohttpd)
target_include_directories(textgraft_dependencies SYSTEM INTERFACE ${LOADED_INCLUDE_DIRS})
target_link_libraries(textgraft_dependencies INTERFACE ${CMAKE_DL_LIBS})

# These ship no pkg-config file.
set(unlisted dnnl csv stemmer)
foreach(name ${unlisted})
  find_path(${name}_INCLUDE NAMES ${name}.h lib${name}.h REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_include_directories(textgraft_dependencies SYSTEM INTERFACE ${${name}_INCLUDE})
  target_link_libraries(textgraft_dependencies INTERFACE ${${name}_LIBRARY})
endforeach()

set(dependency_flags ${PACKAGES_LIBRARIES} ${unlisted} ${OpenMP_C_LIB_NAMES} m ${CMAKE_DL_LIBS})
list(TRANSFORM dependency_flags PREPEND -l)

# Some x86 builds of xxHash can choose AVX2 or AVX-512 at run time.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::PACKAGES)
check_symbol_exists(XXH3_64bits_update_dispatch xxh_x86dispatch.h HAVE_XXH_DISPATCH)
unset(CMAKE_REQUIRED_LIBRARIES)
if(HAVE_XXH_DISPATCH)
  target_compile_definitions(textgraft_dependencies INTERFACE TG_HAVE_XXH_DISPATCH)
endif()
