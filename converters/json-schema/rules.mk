$(call plugin,json-schema,$(call sources,converters/json-schema),culvert-json-schema culvert-registry culvert)
