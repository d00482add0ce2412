$(call plugin,protobuf,$(call sources,converters/protobuf),culvert-protobuf culvert-registry culvert)
