$(call plugin,avro,$(call sources,converters/avro),culvert-avro culvert-registry culvert)
