$(call unit_test,letters,worker/letters/spans.c)
