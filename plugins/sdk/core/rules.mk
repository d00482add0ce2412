$(call library,culvert,$(call sources,plugins/sdk/core plugins/sdk/json),,libpcre2-8 simdjson,-lstdc++)
