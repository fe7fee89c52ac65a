package dev.freshet.pipeline.kafka;

import dev.freshet.pipeline.error.Messages;
import dev.freshet.pipeline.error.StartupException;
import dev.freshet.pipeline.plan.Plan;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.plan.SourcePlan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Where a deployment lives in Kafka. Instances with the same brokers and name work together.
 *
 * @param name the prefix of its consumer group and of every topic that it owns
 * @param userTopics by topic, the sources that read it besides their inboxes */
public record Deployment(
        String bootstrapServers, String name, Map<String, List<String>> userTopics, KafkaSettings kafka) {
    /** The largest record on our own topics. It leaves room around the largest event. */
    public static final int LARGEST_RECORD = 8 << 20;

    public Deployment {
        if (!name.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,99}")) {
            throw new StartupException("the name " + Messages.quote(name)
                    + " must be up to 100 letters, digits, dots, dashes and underscores");
        }
        userTopics = Map.copyOf(userTopics);
    }

    /** One with the default settings, and one source for each topic. */
    public Deployment(String bootstrapServers, String name, Map<String, String> userTopics) {
        this(
                bootstrapServers,
                name,
                userTopics.entrySet().stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, topic -> List.of(topic.getValue()))),
                KafkaSettings.NONE);
    }

    public String inbox(SourcePlan source) {
        return name + "-inbox-" + source.name();
    }

    public String scores(ScorerPlan scorer) {
        return name + "-scores-" + scorer.name();
    }

    /** The topic of the answers that recorded Score calls were given. */
    public String decisions(ScorerPlan scorer) {
        return name + "-decisions-" + scorer.name();
    }

    public String published(String publication) {
        return name + "-published-" + publication;
    }

    /** The topic that Kafka Streams creates in front of a stage. */
    public String inputOf(String stage) {
        return name + "-to-" + stage + "-repartition";
    }

    /** The topics that Kafka Streams creates. */
    Stream<String> streamsTopics() {
        return Stream.of("admit", "keep", "score")
                .flatMap(stage -> Stream.of(inputOf(stage), name + "-" + stage + "-changelog"));
    }

    public String deadLetters() {
        return name + "-dead-letters";
    }

    /** The topic that remembers what the stored state depends on. */
    public String control() {
        return name + "-control";
    }

    /** Every topic that is read, with its sources. */
    public Map<String, List<SourcePlan>> sourceTopics(Plan plan) {
        Map<String, List<SourcePlan>> topics = new TreeMap<>();
        userTopics.forEach((topic, sources) ->
                topics.put(topic, sources.stream().map(plan::input).toList()));
        plan.inputs().forEach(source -> topics.put(inbox(source), List.of(source)));
        return topics;
    }

    /** Settings for a Kafka client that has the given role: its defaults, and over them the user's for its kind. */
    Map<String, Object> clientSettings(String role, KafkaSettings.Client kind, Map<String, Object> defaults) {
        Map<String, Object> settings = new HashMap<>(defaults);
        settings.putAll(kafka.of(kind));
        settings.putAll(Map.of("bootstrap.servers", bootstrapServers, "client.id", name + "-" + role));
        return settings;
    }
}
