include $(sort $(wildcard tests/integration/*/rules.mk))
