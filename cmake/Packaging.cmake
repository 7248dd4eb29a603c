# What kernel authors get beside the headers, and the packages: `cpack` makes a .deb and a tarball.

add_subdirectory(lib/sdk/python)
add_subdirectory(lib/sdk/cmake)

install(DIRECTORY schemas DESTINATION share/opgate OPTIONAL)
install(DIRECTORY docs examples DESTINATION share/doc/opgate OPTIONAL
  PATTERN __pycache__ EXCLUDE PATTERN .opgate EXCLUDE)
install(FILES README.md LICENSE DESTINATION share/doc/opgate OPTIONAL)
install(FILES lib/scaffold/completions/opgate DESTINATION share/bash-completion/completions OPTIONAL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_VENDOR "The opgate project")
set(CPACK_PACKAGE_CONTACT "The opgate project")
set(CPACK_PACKAGE_DESCRIPTION
  "Fails a change that makes a CUDA, Triton, PyTorch or CPU kernel slower or\nless accurate, and passes one that does not.")
set(CPACK_PACKAGE_FILE_NAME opgate-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, python3 (>= 3.10), python3-numpy")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++")
include(CPack)
