SPOOLDIR := $(call sources,connectors/spooldir)
$(call plugin,spooldir,$(SPOOLDIR),culvert,zlib)
