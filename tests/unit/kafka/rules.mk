$(call unit_test,kafka,$(call sources,worker/kafka) worker/base/log.c worker/base/secrets.c,\
	culvert-net,rdkafka jansson openssl)
