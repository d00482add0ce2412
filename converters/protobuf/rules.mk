$(call plugin,protobuf,$(call sources,converters/protobuf),culvert-registry culvert)
