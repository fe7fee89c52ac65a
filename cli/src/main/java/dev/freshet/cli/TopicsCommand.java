package dev.freshet.cli;

import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.OwnTopic;
import dev.freshet.kafka.topic.Replication;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.planner.Plan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "topics",
        description = "Print a script with which an operator creates a deployment's topics and ACLs.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class TopicsCommand implements Callable<Integer> {
    private static final Set<String> MINIMAL =
            Set.of("cleanup.policy", "retention.ms", "retention.bytes", "max.message.bytes");

    @Mixin
    PipelineOptions pipeline;

    @Mixin
    TopicOptions topics;

    @Mixin
    KafkaOptions kafka;

    @Option(names = "--principal", paramLabel = "WHO", description = "For the ACLs (default: ${DEFAULT-VALUE}).")
    String principal = "User:freshet";

    @Option(names = "--minimal", description = "Only the topic settings that MSK Serverless allows, and your own.")
    boolean minimal;

    private final Output output = new Output();

    @Override
    public Integer call() {
        topics.check();
        Plan plan = Plan.of(pipeline.find());
        Deployment deployment = topics.toDeployment("", kafka.toSettings());
        // This refuses a source that the pipeline lacks.
        deployment.sourceTopics(plan);
        int partitions = Objects.requireNonNullElse(topics.partitions, Deployment.DEFAULT_PARTITIONS);
        List<OwnTopic> own = new ArrayList<>(List.of(OwnTopic.control(deployment)));
        own.addAll(OwnTopic.allOf(deployment, plan, partitions, partitions));
        output.line("# Run this with the options that reach your brokers, such as --bootstrap-server HOST:PORT.");
        output.line("set -e");
        if (!deployment.version().equals(Deployment.FIRST_VERSION)) {
            output.line("# Give a new inbox as many partitions as the deployment's others have.");
        }
        own.forEach(topic -> printTopic(topic, deployment));
        Set<String> theirs = new TreeSet<>(deployment.userTopics().keySet());
        TopicPolicy policy = topics.toPolicy(false);
        for (String topic : policy.archive() != null ? theirs : Set.<String>of()) {
            output.line("# Give this one as many partitions as the topic that it copies.");
            printTopic(OwnTopic.archive(deployment, plan, topic, partitions, policy), deployment);
        }

        // Kafka Streams purges the repartition records that it has used, which takes Delete.
        printAcl("topic", deployment.name() + "-", "prefixed", "Describe DescribeConfigs Read Write Delete");
        theirs.forEach(topic -> printAcl("topic", topic, "literal", "Describe Read"));
        printAcl("group", deployment.name(), "prefixed", "Describe Read Delete");
        printAcl("transactional-id", deployment.name() + "-", "prefixed", "Describe Write");
        new TreeSet<>(plan.feeds().keySet())
                .forEach(source -> output.line("# Add what the topology that feeds '" + source
                        + "' reads, and its internal topics. Its application id is " + deployment.feedOf(source)
                        + "."));
        output.finish();
        return 0;
    }

    private void printTopic(OwnTopic topic, Deployment deployment) {
        Replication replication = Replication.of(deployment.kafka());
        Map<String, String> chosen = topic.chosen(deployment.kafka());
        output.line("kafka-topics.sh \"$@\" --create --if-not-exists --topic " + quote(topic.name()) + " --partitions "
                + topic.partitions() + " --replication-factor "
                + replication.factor().orElseThrow()
                + topic.settings(replication, deployment.kafka()).entrySet().stream()
                        .filter(setting ->
                                !minimal || MINIMAL.contains(setting.getKey()) || chosen.containsKey(setting.getKey()))
                        .map(setting -> " --config " + quote(setting.getKey() + "=" + setting.getValue()))
                        .collect(Collectors.joining()));
    }

    private void printAcl(String kind, String name, String pattern, String operations) {
        output.line("kafka-acls.sh \"$@\" --add --allow-principal " + quote(principal) + " --" + kind + " "
                + quote(name) + " --resource-pattern-type " + pattern + " --operation "
                + operations.replace(" ", " --operation "));
    }

    /** As one word of the shell's. */
    private static String quote(String word) {
        return word.matches("[\\w.:=,-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
