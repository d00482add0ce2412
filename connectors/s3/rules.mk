S3_FORMATS := $(call sources,connectors/s3/format)
$(call plugin,s3,$(call sources,connectors/s3 connectors/s3/aws) $(S3_FORMATS),culvert-http \
	culvert-avro culvert,libcrypto libzstd zlib,-lsnappy)
