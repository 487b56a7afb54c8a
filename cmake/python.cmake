# The Python extension. It keeps to the stable ABI of CPython 3.10, so one build serves all later ones.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB extension_sources CONFIGURE_DEPENDS python/extension/*.c)
add_library(python_extension MODULE ${extension_sources})
set_target_properties(python_extension PROPERTIES PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so)
target_compile_definitions(python_extension PRIVATE Py_LIMITED_API=0x030A0000)
target_link_libraries(python_extension PRIVATE Python::Module command_objects)
target_link_options(python_extension PRIVATE LINKER:--exclude-libs,ALL)

install(TARGETS python_extension DESTINATION textgraft COMPONENT python EXCLUDE_FROM_ALL)
