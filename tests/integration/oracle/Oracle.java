// Oracle.java - runs records through Java Connect's own converters, transforms and predicates.
// The protocol is described in __init__.py.

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.apache.kafka.connect.transforms.Transformation;
import org.apache.kafka.connect.transforms.predicates.Predicate;

@SuppressWarnings({"rawtypes", "unchecked"})
public class Oracle {
    static final ObjectMapper JSON = new ObjectMapper();

    record Converters(Converter key, Converter value, HeaderConverter header) {}

    record Stage(String name, Transformation transform, Predicate predicate, boolean negate) {}

    final Map<String, String> config;
    final boolean sink;
    final Converters input, output;
    final List<Stage> stages = new ArrayList<>();
    String stage;

    Oracle(Map<String, String> config, boolean sink) throws ClassNotFoundException {
        this.config = config;
        this.sink = sink;
        input = converters("input.");
        output = converters("output.");
        for (String name : config.getOrDefault("transforms", "").split(",")) {
            if (!name.isBlank()) stages.add(stage("transforms." + name.trim()));
        }
    }

    Map<String, Object> under(String name) {
        return new HashMap<>(Utils.entriesWithPrefix(config, name + "."));
    }

    Converter converter(String name, boolean isKey) throws ClassNotFoundException {
        if (!config.containsKey(name)) return null;
        Converter converter = Utils.newInstance(config.get(name), Converter.class);
        converter.configure(under(name), isKey);
        return converter;
    }

    Converters converters(String side) throws ClassNotFoundException {
        String name = side + "header.converter";
        HeaderConverter header = null;
        if (config.containsKey(name)) {
            Map<String, Object> settings = under(name);
            settings.put("converter.type", "header");
            header = Utils.newInstance(config.get(name), HeaderConverter.class);
            header.configure(settings);
        }
        return new Converters(
                converter(side + "key.converter", true),
                converter(side + "value.converter", false),
                header);
    }

    Stage stage(String name) throws ClassNotFoundException {
        Map<String, Object> settings = under(name);
        Object alias = settings.remove("predicate");
        boolean negate = Boolean.parseBoolean((String) settings.remove("negate"));
        Transformation transform =
                Utils.newInstance(config.get(name + ".type"), Transformation.class);
        transform.configure(settings);
        if (alias == null) return new Stage(name, transform, null, false);
        Predicate predicate =
                Utils.newInstance(config.get("predicates." + alias + ".type"), Predicate.class);
        predicate.configure(under("predicates." + alias));
        return new Stage(name, transform, predicate, negate);
    }

    SchemaAndValue decode(Converter converter, JsonNode in, String part) throws IOException {
        stage = "input." + part + ".converter";
        if (converter == null) return SchemaAndValue.NULL;
        return converter.toConnectData(in.get("topic").asText(), in.get(part).binaryValue());
    }

    ConnectRecord decode(JsonNode in) throws IOException {
        String topic = in.get("topic").asText();
        SchemaAndValue key = decode(input.key, in, "key"), value = decode(input.value, in, "value");
        stage = "input.header.converter";
        ConnectHeaders headers = new ConnectHeaders();
        for (JsonNode header : in.get("headers")) {
            String name = header.get(0).asText();
            byte[] bytes = header.get(1).binaryValue();
            if (input.header == null) headers.addBytes(name, bytes);
            else headers.add(name, input.header.toConnectHeader(topic, name, bytes));
        }
        Integer partition = in.get("partition").isNull() ? null : in.get("partition").asInt();
        Long timestamp = in.get("timestamp").isNull() ? null : in.get("timestamp").asLong();
        if (!sink) {
            return new SourceRecord(Map.of(), Map.of(), topic, partition, key.schema(), key.value(),
                    value.schema(), value.value(), timestamp, headers);
        }
        return new SinkRecord(topic, partition, key.schema(), key.value(), value.schema(),
                value.value(), in.get("offset").asLong(), timestamp, TimestampType.CREATE_TIME,
                headers);
    }

    ObjectNode encode(ConnectRecord<?> record, JsonNode in) throws IOException {
        String topic = record.topic();
        ObjectNode out = JSON.createObjectNode().put("topic", topic);
        out.put("partition", record.kafkaPartition()).put("timestamp", record.timestamp());
        stage = "output.header.converter";
        ArrayNode headers = out.putArray("headers");
        for (Header header : record.headers()) {
            headers.addArray().add(header.key()).add(output.header == null
                    ? (byte[]) header.value()
                    : output.header.fromConnectHeader(
                            topic, header.key(), header.schema(), header.value()));
        }
        stage = "output.key.converter";
        out.put("key", output.key == null
                ? in.get("key").binaryValue()
                : output.key.fromConnectData(topic, record.keySchema(), record.key()));
        stage = "output.value.converter";
        return out.put("value", output.value == null
                ? in.get("value").binaryValue()
                : output.value.fromConnectData(topic, record.valueSchema(), record.value()));
    }

    JsonNode run(JsonNode in) throws IOException {
        try {
            ConnectRecord record = decode(in);
            for (Stage each : stages) {
                stage = each.name;
                if (each.predicate == null || each.predicate.test(record) != each.negate) {
                    record = each.transform.apply(record);
                }
                if (record == null) return JSON.nullNode();
            }
            return encode(record, in);
        } catch (RuntimeException | StackOverflowError fault) {
            return JSON.createObjectNode().set("rejected", describe("DATA", stage, fault));
        }
    }

    static ObjectNode describe(String status, String stage, Throwable fault) {
        StringBuilder message = new StringBuilder(fault.toString());
        for (Throwable cause = fault.getCause(); cause != null; cause = cause.getCause()) {
            message.append(": ").append(cause);
        }
        return JSON.createObjectNode()
                .put("status", status)
                .put("stage", stage)
                .put("message", message.toString());
    }

    public static void main(String[] arguments) throws IOException {
        PrintStream replies = System.out;
        System.setOut(System.err);
        var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        Oracle oracle = null;
        for (String line; (line = requests.readLine()) != null; ) {
            JsonNode request = JSON.readTree(line);
            ObjectNode reply = JSON.createObjectNode();
            if (request.has("config")) {
                try {
                    oracle = new Oracle(JSON.convertValue(request.get("config"), Map.class),
                            request.get("sink").asBoolean());
                } catch (RuntimeException | ClassNotFoundException fault) {
                    oracle = null;
                    reply.set("failed", describe("CONFIG", "", fault));
                }
            } else {
                ArrayNode results = reply.putArray("records");
                for (JsonNode record : request.get("records")) results.add(oracle.run(record));
            }
            replies.write(JSON.writeValueAsBytes(reply));
            replies.println();
            replies.flush();
        }
    }
}
