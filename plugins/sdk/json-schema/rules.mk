$(call library,culvert-json-schema,$(call sources,plugins/sdk/json-schema),culvert)
