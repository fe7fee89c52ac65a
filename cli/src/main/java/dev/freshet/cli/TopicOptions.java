package dev.freshet.cli;

import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.KafkaSettings;
import dev.freshet.kafka.topic.TopicPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options that decide which topics a deployment reads and owns. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class TopicOptions {
    @Spec(Spec.Target.MIXEE)
    CommandSpec command;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "The prefix of the consumer group and of Freshet's topics (default: freshet).")
    @Nullable
    String name;

    @Option(
            names = "--topic",
            paramLabel = "SOURCE=TOPIC",
            converter = Assignment.Converter.class,
            description = "A topic of yours for a source to read.")
    List<Assignment> given = new ArrayList<>();

    @Option(
            names = "--partitions",
            paramLabel = "N",
            description = "Fixed at a version's first start (default: the publishing version's, or 4).")
    @Nullable
    Integer partitions;

    @Option(
            names = "--pipeline-version",
            paramLabel = "V",
            description = "Another one builds its own state beside the serving one (default: ${DEFAULT-VALUE}).")
    String version = Deployment.FIRST_VERSION;

    @Option(
            names = "--archive",
            arity = "0..1",
            fallbackValue = "0",
            paramLabel = "DAYS",
            description =
                    "From now on keep a copy of your topics for rebuilds: as long as the windows need, or this many days if that is longer.")
    @Nullable
    Integer archiveDays;

    void check() {
        require(partitions == null || (partitions >= 1 && partitions <= 256), "--partitions must be from 1 to 256");
        require(archiveDays == null || archiveDays >= 0, "--archive must be 0 or more days");
        require(Set.copyOf(given).size() == given.size(), "--topic gives a source the same topic twice");
    }

    Deployment toDeployment(String brokers, KafkaSettings kafka) {
        return new Deployment(
                brokers, Objects.requireNonNullElse(name, "freshet"), Assignment.namesByValue(given), kafka, version);
    }

    TopicPolicy toPolicy(boolean scoreBacklog) {
        return new TopicPolicy(scoreBacklog, archiveDays == null ? null : Duration.ofDays(archiveDays));
    }

    private void require(boolean condition, String message) {
        if (!condition) {
            throw new ParameterException(command.commandLine(), message);
        }
    }
}
