$(call library,culvert-registry,$(call sources,plugins/sdk/registry),culvert-http culvert-net culvert,jansson)
