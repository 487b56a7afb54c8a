# One libFuzzer program for each file here. run.py drives them.
file(GLOB harnesses CONFIGURE_DEPENDS *.c)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)

# Any other build only lists the sources, for the linter.
if(NOT TEXTGRAFT_SANITIZE MATCHES "fuzzer")
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${harnesses} ${support_sources})
  target_link_libraries(fuzz_sources PRIVATE test_support)
  return()
endif()

# The command goes in too, with its main function under another name.
set(command_main ${PROJECT_SOURCE_DIR}/cli/main.c)
set_source_files_properties(${command_main} PROPERTIES
                            COMPILE_OPTIONS "-Dmain=command_main;-Wno-missing-prototypes")
add_library(fuzz_support STATIC ${support_sources} ${command_main}
            $<FILTER:$<TARGET_OBJECTS:command_objects>,EXCLUDE,/cli/main\\.c>)
target_link_libraries(fuzz_support PUBLIC test_support)
target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer
                    LINKER:--wrap=tg_file_map,--wrap=tg_file_unmap)

foreach(source ${harnesses})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  add_dependencies(sanitized_programs fuzz_${name})
endforeach()
foreach(name model checkpoint)
  target_link_options(fuzz_${name} PRIVATE LINKER:--wrap=tg_model_file_open)
endforeach()
