# A script for `cmake -P`. It writes OUTPUT, a C++ file that holds the SHA-256 of each file named in LIST.
# lib/repo/built_in_sources.cpp finds that text in the library.

file(STRINGS ${LIST} sources)
set(text "")
foreach(source IN LISTS sources)
  file(SHA256 ${source} digest)
  string(APPEND text "${digest}  ${source}\n")
endforeach()
file(WRITE ${OUTPUT} "[[gnu::used, gnu::retain]] static const char kernel_sources[] = R\"(opgate-kernel-sources\n${text})\";\n")
