# Tests link the objects themselves, to reach the parser and the printer.
PROTOBUF_CODEC := $(call sources,plugins/sdk/protobuf)
$(call library,culvert-protobuf,$(PROTOBUF_CODEC),culvert)
