$(call plugin,topic,$(call sources,connectors/topic),culvert-kafka culvert)
