opgate_library(publish PUBLIC opgate_model opgate_repo opgate_support
  PRIVATE opgate_report opgate_text CURL::libcurl OpenSSL::Crypto)
