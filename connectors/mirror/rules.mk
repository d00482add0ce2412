$(call plugin,mirror,$(call sources,connectors/mirror),culvert-kafka culvert,rdkafka)
