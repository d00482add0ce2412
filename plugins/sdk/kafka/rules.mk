$(call library,culvert-kafka,$(call sources,plugins/sdk/kafka),culvert,rdkafka)
