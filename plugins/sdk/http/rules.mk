$(call library,culvert-http,$(call sources,plugins/sdk/http),culvert-net culvert,libcurl)
