$(call unit_test,elasticsearch,connectors/elasticsearch/mapping.c)
