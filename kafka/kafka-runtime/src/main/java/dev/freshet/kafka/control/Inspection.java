package dev.freshet.kafka.control;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.ControlState;
import dev.freshet.engine.control.Version;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.Futures;
import dev.freshet.kafka.topic.TopicOffsets;
import dev.freshet.kafka.topic.TopicSetup;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.jspecify.annotations.Nullable;

/** An existing deployment, for a command that works without any of its instances. */
public final class Inspection implements AutoCloseable {
    private final Admin admin;
    private final ControlLog control;
    private final Deployment deployment;

    /**
     * Opens one, or throws a {@link StartupException} with the cause.
     *
     * @param version null for the one that publishes
     */
    public Inspection(Deployment any, @Nullable String version) {
        admin = TopicSetup.connect(any);
        try {
            if (!TopicSetup.listTopics(admin, any).contains(any.control())) {
                throw new StartupException("there is no deployment '" + any.name() + "' at " + any.bootstrapServers());
            }
            control = new ControlLog(any);
        } catch (RuntimeException failure) {
            admin.close(Duration.ZERO);
            throw failure;
        }
        Version publisher = state().versions().publisher();
        deployment = any.inVersion(version != null ? version : publisher != null ? publisher.name() : any.version());
    }

    public Deployment deployment() {
        return deployment;
    }

    public ControlState state() {
        return control.state();
    }

    /** The version that was asked for. */
    public Version version() {
        Version version = state().versions().named(deployment.version());
        if (version == null) {
            throw new StartupException("the deployment '" + deployment.name() + "' has no version "
                    + deployment.version() + ", but "
                    + state().versions().all().stream().map(Version::name).toList());
        }
        return version;
    }

    public boolean exists(String topic) {
        return TopicSetup.listTopics(admin, deployment).contains(topic);
    }

    /** The topic's id, which changes if it is deleted and recreated. */
    public long idOf(String topic) {
        return requireNonNull(new TopicOffsets(admin, deployment)
                        .starts(Set.of(topic))
                        .get(topic))
                .topicId();
    }

    /** What a backfill would find in a topic. */
    public History historyOf(String topic) {
        return History.of(
                topic,
                new TopicOffsets(admin, deployment),
                state().versions().isArchived(topic)
                        ? Subscriptions.firstArchived(deployment, topic, idOf(topic))
                        : Map.of());
    }

    public boolean isRunning(Version version) {
        return new TopicOffsets(admin, deployment.inVersion(version.name())).isRunning();
    }

    /** The name of the folder in which an instance keeps the version's state. */
    public String folderOf(Version version) {
        return TopicSetup.incarnation(admin, deployment) + "-" + version.id();
    }

    /** The topics that only this version uses. */
    public List<String> topicsOf(Version version) {
        Deployment own = deployment.inVersion(version.name());
        return Stream.concat(own.streamsTopics(), Stream.of(own.deadLetters(), own.progress()))
                .filter(TopicSetup.listTopics(admin, deployment)::contains)
                .sorted()
                .toList();
    }

    /** The topics that belong to no one version, those of the users' own topologies included. */
    public List<String> sharedTopics() {
        Set<String> shared = state().versions().sharedTopics();
        return TopicSetup.listTopics(admin, deployment).stream()
                .filter(topic -> shared.contains(topic)
                        || topic.startsWith(deployment.scoresForConnect(""))
                        || topic.startsWith(deployment.publishedForConnect(""))
                        || topic.startsWith(deployment.labels(""))
                        || topic.equals(deployment.policies())
                        || topic.equals(deployment.models())
                        || topic.equals(deployment.control())
                        || (topic.matches(".*-(changelog|repartition)")
                                && state().versions().feeds().stream().anyMatch(feed -> topic.startsWith(feed + "-"))))
                .sorted()
                .toList();
    }

    /**
     * Removes a version that does not run. If it was the one that publishes, the next new version goes on where
     * it stopped.
     */
    public void remove(Version version) {
        Deployment own = deployment.inVersion(version.name());
        TopicOffsets offsets = new TopicOffsets(admin, own);
        // Where its offsets have expired, the topics' ends stand in, so that no event is scored twice.
        ControlRecord.Removed removed = new ControlRecord.Removed(
                version.id(), offsets.committed(offsets.ends(state().versions().sourceTopics())));
        delete(topicsOf(version), Set.of(own.applicationId()));
        control.append(removed);
    }

    /** Removes all that is left once every version has gone. */
    public void removeShared() {
        delete(sharedTopics(), state().versions().feeds());
    }

    private void delete(List<String> topics, Set<String> groups) {
        for (String group : groups) {
            try {
                Futures.get(admin.deleteConsumerGroups(List.of(group)).all());
            } catch (GroupIdNotFoundException gone) {
                // It is already gone.
            }
        }
        Futures.get(admin.deleteTopics(topics).all());
    }

    @Override
    public void close() {
        control.close();
        admin.close(Duration.ZERO);
    }
}
