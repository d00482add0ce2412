$(call unit_test,kafka,$(call sources,worker/kafka) $(patsubst %,worker/base/%.c,config_json log secrets warnings),\
	culvert-net,rdkafka jansson openssl)
