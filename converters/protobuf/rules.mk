$(call plugin,protobuf,$(call sources,converters/protobuf),culvert-registry culvert)

# What tests link: all that needs no worker.
PROTOBUF_CODEC := $(filter-out %/converter.c %/given.c,$(call sources,converters/protobuf))
