$(call plugin,delimited,$(call sources,converters/delimited),culvert)
