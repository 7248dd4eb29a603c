opgate_library(publish PUBLIC opgate_model PRIVATE opgate_report CURL::libcurl OpenSSL::Crypto)
