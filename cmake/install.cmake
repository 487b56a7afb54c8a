# What `make install` puts under the prefix, and the Debian package of the same files.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS textgraft)
install(TARGETS textgraft_shared textgraft_static EXPORT textgraft
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/textgraft.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

# For find_package(textgraft): the targets textgraft::textgraft and textgraft::static.
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/textgraft)
write_basic_package_version_file(textgraft-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT textgraft NAMESPACE textgraft:: FILE textgraft-targets.cmake
        DESTINATION ${cmake_folder})
install(FILES packaging/textgraft-config.cmake ${PROJECT_BINARY_DIR}/textgraft-config-version.cmake
        DESTINATION ${cmake_folder})

# For pkg-config. Its paths start from the file's own folder, so the installed tree may be moved.
file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN dependency_flags " " private_libraries)
configure_file(packaging/textgraft.pc.in textgraft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/textgraft.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The manual page and shell completion are written from the command's help as they are installed.
set(manuals ${PROJECT_BINARY_DIR}/manuals)
install(CODE "
  execute_process(COMMAND python3 -B \"${PROJECT_SOURCE_DIR}/packaging/manuals.py\"
                          \"$<TARGET_FILE:textgraft>\" \"${manuals}\" RESULT_VARIABLE failure)
  if(failure)
    message(FATAL_ERROR \"python3 could not write the manual page: \${failure}\")
  endif()")
set(data ${CMAKE_INSTALL_DATADIR})
set(zsh_folder site-functions)
if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version)
  set(zsh_folder vendor-completions)
endif()
install(FILES ${manuals}/textgraft.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${manuals}/textgraft.bash DESTINATION ${data}/bash-completion/completions
        RENAME textgraft)
install(FILES ${manuals}/textgraft.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES ${manuals}/textgraft.zsh DESTINATION ${data}/zsh/${zsh_folder} RENAME _textgraft)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The textgraft authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION text)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Train on a file of labelled texts, get one model file, and classify new text.
Holds the command, the C library and its header.")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is loaded at run time, which dpkg-shlibdeps cannot see.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "ca-certificates, libcurl4 | libcurl4t64, libmicrohttpd12 | libmicrohttpd12t64")
include(CPack)
