$(call library,culvert-net,$(call sources,plugins/sdk/net),culvert,libcrypto)
