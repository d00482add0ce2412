$(call unit_test,avro,,culvert-avro,avro-c)
