package dev.freshet.kafka.topic;

import static java.util.Objects.requireNonNull;

import dev.freshet.definition.PublicationSpec;
import dev.freshet.engine.control.Version;
import dev.freshet.error.Messages;
import dev.freshet.error.StartupException;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Where a deployment lives in Kafka. Instances with the same brokers, name and version work together.
 *
 * @param name the prefix of its consumer group and of every topic that it owns
 * @param userTopics by topic, the sources that read it besides their inboxes
 * @param version of the pipeline. Each has its own state and dead letters, and all share the other topics.
 */
public record Deployment(
        String bootstrapServers,
        String name,
        Map<String, List<String>> userTopics,
        KafkaSettings kafka,
        String version,
        RuntimeTiming timing) {
    /** The version of a pipeline that is started without {@code --pipeline-version}. */
    public static final String FIRST_VERSION = "1";

    public static final int DEFAULT_PARTITIONS = 4;

    /** The stages that have an input topic and a changelog. */
    static final List<String> STAGES = List.of("admit", "keep", "score");

    public Deployment {
        if (!name.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,99}")) {
            throw new StartupException("the name " + Messages.quote(name)
                    + " must be up to 100 letters, digits, dots, dashes and underscores");
        }
        if (!version.matches("[A-Za-z0-9][A-Za-z0-9.]{0,39}")) {
            throw new StartupException(
                    "the version " + Messages.quote(version) + " must be up to 40 letters, digits and dots");
        }
        userTopics = Map.copyOf(userTopics);
    }

    /** One with the default timing, but for what {@link TimingProperties} change. */
    public Deployment(
            String bootstrapServers,
            String name,
            Map<String, List<String>> userTopics,
            KafkaSettings kafka,
            String version) {
        this(bootstrapServers, name, userTopics, kafka, version, TimingProperties.parse(System.getProperties()));
    }

    /** Its first version. */
    public Deployment(String bootstrapServers, String name, Map<String, List<String>> userTopics, KafkaSettings kafka) {
        this(bootstrapServers, name, userTopics, kafka, FIRST_VERSION);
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

    /** Another version of the same deployment. */
    public Deployment inVersion(String other) {
        return new Deployment(bootstrapServers, name, userTopics, kafka, other, timing);
    }

    /** The same deployment, reading other topics of the user's. */
    public Deployment reading(Map<String, List<String>> topics) {
        return new Deployment(bootstrapServers, name, topics, kafka, version, timing);
    }

    /** The same deployment, also reading the archives that a version is backfilled from. */
    public Deployment withArchives(Version built) {
        Map<String, List<String>> topics = new HashMap<>(userTopics);
        userTopics.forEach((topic, sources) -> {
            if (requireNonNull(built.topics().get(topic)).usesArchive()) {
                topics.put(archiveOf(topic), sources);
            }
        });
        return reading(topics);
    }

    /** The version's consumer group, and the prefix of its own topics. */
    public String applicationId() {
        return version.equals(FIRST_VERSION) ? name : name + "-version-" + version;
    }

    /** The application of a user's own topology. Versions share it, since they share the inbox that it writes. */
    public String feedOf(String source) {
        return name + "-feed-" + source;
    }

    public String archiveOf(String userTopic) {
        return name + "-archive-" + userTopic;
    }

    /** The topic of the models' files. */
    public String models() {
        return name + "-models";
    }

    /** The topic of the changes to policies and lists. */
    public String policies() {
        return name + "-policies";
    }

    /** The topic of a scorer's labels, which users may write too. */
    public String labels(String scorer) {
        return name + "-labels-" + scorer;
    }

    /** The topics that all versions of a plan write to. */
    public List<String> sharedTopics(Plan plan) {
        return Stream.of(
                        plan.topicSources().stream().map(this::inbox).distinct(),
                        plan.publications().stream()
                                .map(PublicationSpec::name)
                                .filter(plan::isConnected)
                                .map(this::publishedForConnect),
                        plan.scorers().stream()
                                .map(ScorerPlan::name)
                                .filter(plan::isConnected)
                                .map(this::scoresForConnect),
                        plan.publications().stream().map(publication -> published(publication.name())),
                        plan.scorers().stream()
                                .filter(ScorerPlan::hasEvents)
                                .flatMap(scorer -> Stream.of(scores(scorer), decisions(scorer))))
                .flatMap(topics -> topics)
                .toList();
    }

    public String inbox(SourcePlan source) {
        return name + "-inbox-" + source.name();
    }

    public String scores(ScorerPlan scorer) {
        return name + "-scores-" + scorer.name();
    }

    /** The topic of the answers to recorded Score calls, and of prompt decisions. */
    public String decisions(ScorerPlan scorer) {
        return name + "-decisions-" + scorer.name();
    }

    public String published(String publication) {
        return name + "-published-" + publication;
    }

    /** The topic of a scorer's results for Kafka Connect. */
    public String scoresForConnect(String scorer) {
        return name + "-connect-scores-" + scorer;
    }

    /** The topic of a publication's results for Kafka Connect. */
    public String publishedForConnect(String publication) {
        return name + "-connect-published-" + publication;
    }

    /** The topic that Kafka Streams expects in front of a stage. */
    public String inputOf(String stage) {
        return applicationId() + "-to-" + stage + "-repartition";
    }

    public String changelogOf(String stage) {
        return applicationId() + "-" + stage + "-changelog";
    }

    /** The repartition topics and changelogs, whose names Kafka Streams chooses. */
    public Stream<String> streamsTopics() {
        return STAGES.stream().flatMap(stage -> Stream.of(inputOf(stage), changelogOf(stage)));
    }

    /** The topic of the progress log, through which a version's stages know what may still come. */
    public String progress() {
        return applicationId() + "-progress";
    }

    public String deadLetters() {
        return applicationId() + "-dead-letters";
    }

    /** The topic of the control records, through which instances and versions agree. */
    public String control() {
        return name + "-control";
    }

    /** Every topic that is read, with its sources. */
    public Map<String, List<SourcePlan>> sourceTopics(Plan plan) {
        Map<String, List<SourcePlan>> topics = new TreeMap<>();
        userTopics.forEach((topic, sources) ->
                topics.put(topic, sources.stream().map(plan::liveSource).toList()));
        plan.topicSources().forEach(source -> topics.put(inbox(source), List.of(source)));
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
