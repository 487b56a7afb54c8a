# One target that carries every library textgraft links.
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(PACKAGES REQUIRED IMPORTED_TARGET
                  jansson libcurl libpcre2-8 libutf8proc libxxhash zlib)

add_library(textgraft_dependencies INTERFACE)
target_link_libraries(textgraft_dependencies INTERFACE PkgConfig::PACKAGES OpenMP::OpenMP_C m)

# These ship no pkg-config file.
foreach(name dnnl csv)
  find_path(${name}_INCLUDE ${name}.h REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_include_directories(textgraft_dependencies SYSTEM INTERFACE ${${name}_INCLUDE})
  target_link_libraries(textgraft_dependencies INTERFACE ${${name}_LIBRARY})
endforeach()
