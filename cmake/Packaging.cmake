# What kernel authors get beside the headers, and the packages: `cpack` makes a .deb and a tarball.

add_subdirectory(lib/sdk/python)
add_subdirectory(lib/sdk/cmake)

install(DIRECTORY schemas DESTINATION share/opgate)
install(DIRECTORY docs examples DESTINATION share/doc/opgate
  PATTERN __pycache__ EXCLUDE PATTERN .opgate EXCLUDE)
install(FILES README.md LICENSE DESTINATION share/doc/opgate OPTIONAL)
install(FILES lib/scaffold/completions/opgate DESTINATION share/bash-completion/completions)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_VENDOR "The opgate project")
set(CPACK_PACKAGE_CONTACT "The opgate project")
set(CPACK_PACKAGE_DESCRIPTION
  "Fails a change that makes a CUDA, Triton, PyTorch or CPU kernel slower or\nless accurate, and passes one that does not.")
set(CPACK_PACKAGE_FILE_NAME opgate-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# Listed by hand, since dpkg-shlibdeps would add cuBLAS, and the package must install where there is no CUDA.
# tests/e2e/test_install.py holds the list against the programs.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE glibc)
string(REGEX MATCH "[0-9.]+" glibc "${glibc}")
set(libstdcxx libstdc++6)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  string(REGEX MATCH "^[0-9]+" gcc_major ${CMAKE_CXX_COMPILER_VERSION})
  string(APPEND libstdcxx " (>= ${gcc_major})")
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libc6 (>= ${glibc}), ${libstdcxx}, libgcc-s1, libcurl4, libsqlite3-0, libssl3, libopenblas0-pthread | libopenblas0")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, python3 (>= 3.10), python3-numpy")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++")
include(CPack)
