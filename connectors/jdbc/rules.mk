# The parts that need no database, for the unit tests and the fuzzer.
JDBC_TEXT := $(patsubst %,connectors/jdbc/%.c,moment name url postgres/text sink/target \
	source/cells source/position)
$(call plugin,jdbc,$(call sources,connectors/jdbc $(addprefix connectors/jdbc/,sink source postgres sqlite)),culvert-postgres culvert,libpq sqlite3)
