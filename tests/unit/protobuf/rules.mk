$(call unit_test,protobuf,$(PROTOBUF_CODEC),,libprotobuf-c)
