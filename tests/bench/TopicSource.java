package bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;
import org.apache.kafka.connect.storage.Converter;

/** As much of culvert.TopicSource as the benchmark uses: JSON values of one partition. */
public class TopicSource extends SourceConnector {
    private Map<String, String> settings;

    @Override public String version() { return "1"; }
    @Override public ConfigDef config() { return new ConfigDef(); }
    @Override public Class<? extends Task> taskClass() { return Reader.class; }
    @Override public void start(Map<String, String> settings) { this.settings = settings; }
    @Override public List<Map<String, String>> taskConfigs(int max) { return List.of(settings); }
    @Override public void stop() {}

    public static class Reader extends SourceTask {
        private final Converter converter = new JsonConverter();
        private KafkaConsumer<byte[], byte[]> consumer;
        private Map<String, ?> partition;
        private String topic;

        @Override public String version() { return "1"; }

        @Override public void start(Map<String, String> settings) {
            var config = new AbstractConfig(new ConfigDef(), settings, false);
            converter.configure(config.originalsWithPrefix("source.value.converter."), false);
            topic = settings.get("topic");
            partition = Map.of("topic", settings.get("source.topics"), "partition", 0);

            var client = new HashMap<>(config.originalsWithPrefix("source.consumer."));
            consumer = new KafkaConsumer<>(
                client, new ByteArrayDeserializer(), new ByteArrayDeserializer());
            var assignment = List.of(new TopicPartition(settings.get("source.topics"), 0));
            consumer.assign(assignment);
            consumer.seekToBeginning(assignment);
        }

        @Override public List<SourceRecord> poll() {
            var fetched = consumer.poll(Duration.ofMillis(500));
            var records = new ArrayList<SourceRecord>(fetched.count());
            for (ConsumerRecord<byte[], byte[]> record : fetched) {
                SchemaAndValue value = converter.toConnectData(record.topic(), record.value());
                records.add(new SourceRecord(partition, Map.of("offset", record.offset() + 1),
                    topic, null, null, null, value.schema(), value.value(), record.timestamp()));
            }
            return records;
        }

        @Override public void stop() { consumer.close(); }
    }
}
