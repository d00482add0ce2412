$(call unit_test,file,$(addprefix connectors/file/,identity.c input.c lines.c rotated.c source.c))
