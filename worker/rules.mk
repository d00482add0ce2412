WORKER_SOURCES := $(call sources,$(wildcard worker/*/))
$(call program,bin/culvert,$(subst //,/,$(WORKER_SOURCES)),culvert-http culvert-net culvert,\
	rdkafka libmicrohttpd gnutls jansson openssl krb5-gssapi,-lbacktrace)
PROGRAMS += $(BUILD)/bin/culvert
$(call objects,worker/rest/worker.c): worker/rest/openapi.json
$(call objects,worker/kit/new.c): $(wildcard plugins/templates/*)
$(call objects,worker/console/files.c): $(wildcard worker/console/web/*)

# Cyrus SASL opens every module in its folder. It gets these two, as it does not start with GSSAPI
# alone.
PROGRAMS += $(if $(DEPS),$(LIB)/deps/sasl2/libgssapiv2.so $(LIB)/deps/sasl2/libplain.so)
$(LIB)/deps/sasl2/%:
	@mkdir -p $(@D) && ln -sf $(DEPS)/lib/sasl2/$* $@
