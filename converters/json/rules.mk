$(call plugin,json,$(call sources,converters/json),culvert)
