$(call plugin,topic,$(call sources,connectors/topic),culvert,rdkafka)
