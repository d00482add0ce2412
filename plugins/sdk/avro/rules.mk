$(call library,culvert-avro,$(call sources,plugins/sdk/avro),culvert,jansson)
