$(call plugin,file,$(call sources,connectors/file),culvert)
