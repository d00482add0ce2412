$(call plugin,jdbc,$(call sources,connectors/jdbc $(addprefix connectors/jdbc/,sink source postgres sqlite)),culvert-postgres culvert,libpq sqlite3)
