HTTP_PARSERS := $(addprefix connectors/http/,cursor.c instant.c page.c pairs.c pointer.c template.c)

$(call plugin,http,$(call sources,connectors/http),culvert-http culvert,libcrypto)
