# libFuzzer targets. tests/fuzz/NAME.c defines LLVMFuzzerTestOneInput (see support/fuzz.h), and
# tests/fuzz/corpus/NAME/ holds its seeds, a file each. A fixed crash belongs there too.
#
#   make replay-NAME            runs the seeds, as `make unit` does for every target
#   make fuzz-NAME SECONDS=60   fuzzes; finds go to build/libfuzzer/found/NAME
#
# fuzz_target takes: NAME, further sources, SDK libraries, pkg-config packages, further linker
# flags, and the bundled plugins that it loads. When fuzzing, all of these are instrumented.

SECONDS := 60
FUZZ_BUILD := build/libfuzzer
FUZZ_MAIN := $(if $(LIBFUZZER),,tests/fuzz/support/replay.c)

define fuzz_rules
$(call program_rules,fuzz/$(1),tests/fuzz/$(1).c $(FUZZ_MAIN) $(2),$(3) culvert,$(4),$(5) $(LIBFUZZER))
$(BUILD)/fuzz/$(1): | $(patsubst %,$(LIB)/plugins/%.so,$(6))
.PHONY: replay-$(1) fuzz-$(1)
replay-$(1): $(BUILD)/fuzz/$(1)
	@$$< tests/fuzz/corpus/$(1)/*
fuzz-$(1):
	@$$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=clang-19 CXX=clang++-19 \
		SAN=fuzzer-no-link,address,undefined LIBFUZZER='-fsanitize=fuzzer -fsanitize-link-c++-runtime' \
		$(FUZZ_BUILD)/fuzz/$(1)
	@mkdir -p $(FUZZ_BUILD)/found/$(1)/corpus
	$(FUZZ_BUILD)/fuzz/$(1) -max_total_time=$$(SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(FUZZ_BUILD)/found/$(1)/ $(FUZZ_BUILD)/found/$(1)/corpus tests/fuzz/corpus/$(1)
UNIT_TESTS += replay-$(1)
FUZZ_TARGETS += fuzz-$(1)
endef
fuzz_target = $(eval $(call fuzz_rules,$(1),$(2),$(3),$(4),$(5),$(6)))

# Each target is a line here, such as $(call fuzz_target,json).
$(call fuzz_target,text)
$(call fuzz_target,json,converters/json/envelope.c)
$(call fuzz_target,delimited,$(call sources,converters/delimited))
$(call fuzz_target,properties)
$(call fuzz_target,samples,worker/tools/samples.c worker/base/spelling.c,,jansson)
$(call fuzz_target,avro-schema,,culvert-avro)
$(call fuzz_target,avro-datum,plugins/sdk/registry/frame.c,culvert-avro)
$(call fuzz_target,protobuf-schema,$(PROTOBUF_CODEC))
$(call fuzz_target,protobuf-record,$(PROTOBUF_CODEC))
$(call fuzz_target,json-schema,,culvert-json-schema)
$(call fuzz_target,json-schema-record,,culvert-json-schema)
$(call fuzz_target,lines,connectors/file/lines.c)
$(call fuzz_target,mirror,$(patsubst %,connectors/mirror/%.c,history ledger wire))
$(call fuzz_target,spooldir,$(filter-out %/source.c,$(SPOOLDIR)),,zlib)
$(call fuzz_target,jaas,,culvert-net)
$(call fuzz_target,keystore,plugins/sdk/net/jks.c plugins/sdk/net/pem.c,,libcrypto)
$(call fuzz_target,offset_file,worker/storage/offset_file.c)
$(call fuzz_target,rest,$(patsubst %,worker/rest/%.c,body browsers exchange header_rules listener url) \
	$(patsubst %,worker/base/%.c,config_json secrets user_json),,jansson)
$(call fuzz_target,group,worker/cluster/protocol.c $(patsubst %,worker/group/%.c,replies scram wire),,jansson libcrypto)
$(call fuzz_target,date_format)
$(call fuzz_target,http-source,$(HTTP_PARSERS),culvert-http,libcrypto)
$(call fuzz_target,jdbc,$(JDBC_TEXT),culvert-postgres)
$(call fuzz_target,pgoutput,connectors/postgres-cdc/pgoutput.c)
$(call fuzz_target,cdc-values,$(CDC_VALUES) tests/unit/cdc/types.c,culvert-postgres,libcrypto)
$(call fuzz_target,s3,$(S3_FORMATS) $(patsubst %,connectors/s3/%.c,calendar aws/endpoint aws/local_sources \
	aws/xml),culvert-http culvert-avro,libcrypto libzstd zlib,-lsnappy)
$(call fuzz_target,field_path,$(patsubst %,plugins/transforms/%.c,path step))
$(call fuzz_target,apply_schema,$(APPLY_SCHEMA),$(APPLY_SCHEMA_SDK))
$(call fuzz_target,select,$(SELECT),,sqlite3)
