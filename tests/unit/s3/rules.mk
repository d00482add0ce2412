$(call unit_test,s3,$(S3_FORMATS) $(patsubst %,connectors/s3/%.c,calendar projection spool aws/endpoint \
	aws/xml),culvert-http culvert-avro,libcrypto libzstd zlib,-lsnappy)
