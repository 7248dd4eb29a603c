opgate_library(support PUBLIC fmt::fmt-header-only nlohmann_json::nlohmann_json PRIVATE OpenSSL::Crypto)
target_compile_definitions(opgate_support PRIVATE
  OPGATE_VERSION="${PROJECT_VERSION}" OPGATE_RUNTIME_SUBDIR="${OPGATE_RUNTIME_SUBDIR}")
