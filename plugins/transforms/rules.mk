$(call plugin,transforms,$(call sources,plugins/transforms),culvert)
