# export_only(TARGET HEADER) limits a shared library's symbols to the functions that HEADER names.
# Hidden visibility is not enough: GCC still exports OpenMP's locks, and functions cloned per CPU.
function(export_only target header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "tg_[a-z0-9_]+\\(" functions "${text}")
  string(REPLACE "(" "" functions "${functions}")
  set(script ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: @functions@; local: *; };\n" @ONLY)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} PROPERTY LINK_DEPENDS ${script})
endfunction()
