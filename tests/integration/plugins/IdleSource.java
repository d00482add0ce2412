import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/** A connector that only a Java worker can run. Its tasks send nothing. */
public class IdleSource extends SourceConnector {
    @Override public String version() { return "1"; }
    @Override public ConfigDef config() { return new ConfigDef(); }
    @Override public Class<? extends Task> taskClass() { return Idler.class; }
    @Override public void start(Map<String, String> settings) {}
    @Override public void stop() {}

    @Override public List<Map<String, String>> taskConfigs(int max) {
        return Collections.nCopies(max, Map.of());
    }

    public static class Idler extends SourceTask {
        @Override public String version() { return "1"; }
        @Override public void start(Map<String, String> settings) {}
        @Override public void stop() {}

        @Override public List<SourceRecord> poll() throws InterruptedException {
            Thread.sleep(100);
            return null;
        }
    }
}
