opgate_library(support PUBLIC ${OPGATE_FMT} nlohmann_json::nlohmann_json PRIVATE OpenSSL::Crypto)
target_compile_definitions(opgate_support PRIVATE
  OPGATE_VERSION="${PROJECT_VERSION}" OPGATE_RUNTIME_SUBDIR="${OPGATE_RUNTIME_SUBDIR}")
