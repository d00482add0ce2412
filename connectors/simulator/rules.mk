$(call plugin,simulator,$(call sources,connectors/simulator),culvert)
