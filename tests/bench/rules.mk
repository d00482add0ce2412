$(call program,bench/bare,tests/bench/bare.c,,rdkafka)

$(BUILD)/bench/classes/bench/TopicSource.class: tests/bench/TopicSource.java
	$(call quiet,JAVAC,$<) javac -proc:none -cp "$$(scripts/java-kafka/java-kafka classpath)" \
		-d $(BUILD)/bench/classes $<
	@mkdir -p $(@D)/../META-INF/services
	@echo bench.TopicSource >$(@D)/../META-INF/services/org.apache.kafka.connect.source.SourceConnector

BENCH_PARTS := $(BUILD)/bench/bare $(BUILD)/bench/classes/bench/TopicSource.class

$(call program,bench/convert,tests/bench/convert.c,culvert)

.PHONY: bench-converters
bench-converters: plugins $(BUILD)/bench/convert ## Time each converter on one record; ARGS picks some
	@CULVERT_BUILD=$(BUILD) PYTHONPATH=tests/integration $(PYTHON) tests/bench/converters.py $(ARGS)

.PHONY: bench-database bench-failover bench-latency bench-scaling
bench-database: ## Write a topic to PostgreSQL, beside psql's COPY of the same rows
bench-failover: ## Time failover and creating connectors, beside a Java cluster
bench-latency: ## Time records at a steady rate, beside Java Connect
bench-scaling: ## Show the cost of ten times the records, fields, partitions and so on
bench-database bench-failover bench-latency bench-scaling: bench-%: all $(BENCH_PARTS)
	@CULVERT_BUILD=$(BUILD) PYTHONPATH=tests/integration $(PYTHON) tests/bench/$*.py $(ARGS)

.PHONY: bench-mirroring
bench-mirroring: all $(BENCH_PARTS) ## Mirror a topic, beside Java's MirrorSourceConnector
	@CULVERT_BUILD=$(BUILD) PYTHONPATH=tests/integration $(PYTHON) tests/bench/mirroring.py $(ARGS)

.PHONY: bench-cdc
bench-cdc: all ## Capture a PostgreSQL table and its changes, beside Debezium
	@CULVERT_BUILD=$(BUILD) PYTHONPATH=tests/integration $(PYTHON) tests/bench/capture.py $(ARGS)
