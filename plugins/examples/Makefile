# Builds example.so. To start a plugin of your own, copy this folder anywhere and run
#
#   make CULVERT=/path/to/culvert
#
# Then add the folder to plugin.path in the worker's properties.

CULVERT ?= ../..
CULVERT_INCLUDE ?= $(CULVERT)/plugins/include
CULVERT_LIB ?= $(CULVERT)/build/lib/culvert

CFLAGS ?= -O2 -g
override CFLAGS += -std=c11 -fPIC -fvisibility=hidden -Wall -Wextra -Wno-unused-parameter

# No run path is needed: the worker has loaded libculvert before it loads a plugin.
example.so: example.c
	$(CC) $(CFLAGS) -I$(CULVERT_INCLUDE) -shared $^ -o $@ -Wl,-z,defs -L$(CULVERT_LIB) -lculvert

.PHONY: clean
clean:
	rm -f example.so
