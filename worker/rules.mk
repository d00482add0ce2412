WORKER_SOURCES := $(call sources,$(wildcard worker/*/))
$(call program,bin/culvert,$(subst //,/,$(WORKER_SOURCES)),culvert-http culvert-net culvert,\
	rdkafka libmicrohttpd gnutls jansson openssl krb5-gssapi,-lbacktrace)
PROGRAMS += $(BUILD)/bin/culvert
$(call objects,worker/rest/worker.c): worker/rest/openapi.json
$(call objects,worker/kit/new.c): $(wildcard plugins/templates/*)
$(call objects,worker/console/files.c): $(wildcard worker/console/web/*)
