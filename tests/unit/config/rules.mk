CONFIG_TEST_SOURCES := $(call sources,worker/base worker/catalog worker/config worker/kafka)
$(call unit_test,config,$(CONFIG_TEST_SOURCES),culvert-net,rdkafka libmicrohttpd gnutls openssl jansson)
$(BUILD)/unit/config: | $(patsubst %,$(LIB)/plugins/%.so,providers file topic json simple transforms)
