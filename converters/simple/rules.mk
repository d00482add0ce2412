$(call plugin,simple,$(call sources,converters/simple),culvert)
