$(call unit_test,net,,culvert-net,libcrypto)
