$(call unit_test,http_source,$(HTTP_PARSERS),culvert-http,libcrypto)
