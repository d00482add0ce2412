$(call unit_test,cli,worker/tools/samples.c worker/terminal/terminal.c worker/base/secrets.c \
	worker/base/spelling.c,,jansson)
