import java.time.Duration;
import java.util.Map;
import org.apache.kafka.connect.mirror.RemoteClusterUtils;

/** Prints a group's offsets after a failover, as Java's client library finds them. */
public class Translate {
    public static void main(String[] args) throws Exception {
        Map<String, Object> client = Map.of("bootstrap.servers", args[0]);
        RemoteClusterUtils.translateOffsets(client, args[1], args[2], Duration.ofSeconds(90))
            .forEach((partition, commit) ->
                System.out.println(partition + " " + commit.offset() + " " + commit.metadata()));
        System.out.println("hops " + RemoteClusterUtils.replicationHops(client, args[1]));
    }
}
