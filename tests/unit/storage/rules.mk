$(call unit_test,storage,$(addprefix worker/storage/,locked_file.c offset_file.c offset_store.c),,jansson)
