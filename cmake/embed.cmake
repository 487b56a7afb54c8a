# embed_files(TARGET FOLDER) compiles the web files under FOLDER into TARGET. The generated header
# "embedded.h" declares FOLDER/html/page.css as `const char html_page_css[]`, ended by a NUL.
# Both files are written while configuring, so that the linter finds them before any build.
function(embed_files target folder)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE ${folder}
       ${folder}/*.html ${folder}/*.css ${folder}/*.js)
  set(header "#pragma once\n")
  set(source "#include \"embedded.h\"\n")
  foreach(path ${paths})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${path})
    string(MAKE_C_IDENTIFIER ${path} name)
    file(READ ${folder}/${path} bytes HEX)
    string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
    string(APPEND header "extern const char ${name}[];\n")
    string(APPEND source "const char ${name}[] = \"${bytes}\";\n")
  endforeach()

  set(generated ${CMAKE_CURRENT_BINARY_DIR}/embedded)
  file(CONFIGURE OUTPUT ${generated}/embedded.h CONTENT "@header@" @ONLY)
  file(CONFIGURE OUTPUT ${generated}/embedded.c CONTENT "@source@" @ONLY)
  target_sources(${target} PRIVATE ${generated}/embedded.c)
  target_include_directories(${target} PRIVATE ${generated})
endfunction()
