$(call unit_test,json,converters/json/envelope.c,,jansson)
