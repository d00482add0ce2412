$(call unit_test,storage,$(call sources,worker/storage),,jansson)
