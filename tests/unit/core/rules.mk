$(call unit_test,core)
