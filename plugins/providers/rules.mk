$(call plugin,providers,$(call sources,plugins/providers),culvert)
