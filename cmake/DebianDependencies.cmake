# Run by cpack, so that a build that makes no package needs no dpkg.
execute_process(COMMAND ${CPACK_TRACEJIT_PHP_CONFIG} --ini-dir OUTPUT_VARIABLE ini_dir)
if(NOT ini_dir MATCHES "^/etc/php/${CPACK_TRACEJIT_PHP_SERIES}/")
  message(FATAL_ERROR "The package is for Debian's own PHP, and ${CPACK_TRACEJIT_PHP_CONFIG} belongs to another. "
    "Use `cmake --install` for that one.")
endif()

# The module opens mimalloc at run time, which dpkg-shlibdeps cannot see.
execute_process(COMMAND dpkg-query --show "--showformat=\${Depends}" libmimalloc-dev OUTPUT_VARIABLE mimalloc_needs)
if(NOT mimalloc_needs MATCHES "libmimalloc[0-9.]+")
  message(FATAL_ERROR "The package needs Debian's own mimalloc. Install libmimalloc-dev, and build again.")
endif()
string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${CMAKE_MATCH_0}")
