package dev.freshet.pipeline.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.pipeline.error.StartupException;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.store.value.Format;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * What a deployment's stored state depends on. The first instance writes it to the control topic, and an instance that
 * would misread that state refuses to start.
 */
record Manifest(int format, int partitions, List<String> definitions) {
    private static final byte[] KEY = "manifest".getBytes(UTF_8);
    private static final ObjectMapper JSON = new ObjectMapper();

    /** Checks this instance against the deployment, founding it if need be, and returns its number of partitions. */
    static int agree(Deployment deployment, Plan plan, @Nullable Integer partitions, int defaultPartitions) {
        Manifest stored = read(deployment);
        if (stored == null) {
            new Manifest(Format.VERSION, partitions == null ? defaultPartitions : partitions, plan.fingerprint())
                    .write(deployment);
            // Of two instances that start together, the first to write wins.
            stored = requireNonNull(read(deployment));
        }
        String deployed = "the deployment '" + deployment.name() + "'";
        if (partitions != null && partitions != stored.partitions()) {
            throw new StartupException(deployed + " has " + stored.partitions() + " partitions, which cannot change to "
                    + partitions + " since its keys are spread by that number");
        }
        if (!stored.definitions().equals(plan.fingerprint())) {
            throw new StartupException(
                    "the pipeline does not fit the state of " + deployed + ": it "
                            + difference(stored.definitions(), plan.fingerprint())
                            + "; start a new deployment with another --name, or on the embedded broker with another --data-dir");
        }
        return stored.partitions();
    }

    /** The first difference. Each line names its subject before a colon. */
    private static String difference(List<String> stored, List<String> now) {
        Map<String, String> before = bySubject(stored);
        for (Map.Entry<String, String> line : bySubject(now).entrySet()) {
            String old = before.remove(line.getKey());
            if (!line.getValue().equals(old)) {
                return old == null
                        ? "adds " + line.getKey()
                        : "changes " + line.getKey() + " from {" + old + "} to {" + line.getValue() + "}";
            }
        }
        return "removes " + String.join(", ", before.keySet());
    }

    private static Map<String, String> bySubject(List<String> lines) {
        Map<String, String> subjects = new LinkedHashMap<>();
        lines.stream().map(line -> line.split(": ", 2)).forEach(parts -> subjects.put(parts[0], parts[1]));
        return subjects;
    }

    private static @Nullable Manifest read(Deployment deployment) {
        List<byte[]> records = new ArrayList<>();
        try (TopicReader reader = new TopicReader(deployment, deployment.control())) {
            while (!reader.atEnd()) {
                records.addAll(reader.poll());
            }
        }
        try {
            if (records.isEmpty()) {
                return null;
            }
            JsonNode first = JSON.readTree(records.get(0));
            if (first.path("format").asInt() != Format.VERSION) {
                throw new StartupException("the deployment '" + deployment.name() + "' is stored in format version "
                        + first.path("format") + ", but this build of Freshet reads version " + Format.VERSION);
            }
            return JSON.treeToValue(first, Manifest.class);
        } catch (IOException foreign) {
            throw new StartupException(
                    "the topic '" + deployment.control() + "' holds something that Freshet did not write", foreign);
        }
    }

    private void write(Deployment deployment) {
        try (KafkaProducer<byte[], byte[]> producer = Producers.create(deployment, "manifest", Map.of())) {
            Futures.get(producer.send(new ProducerRecord<>(deployment.control(), KEY, JSON.writeValueAsBytes(this))));
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }
}
