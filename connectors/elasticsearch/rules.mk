$(call plugin,elasticsearch,$(call sources,connectors/elasticsearch),culvert-http culvert)
