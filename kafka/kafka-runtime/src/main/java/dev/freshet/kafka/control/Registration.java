package dev.freshet.kafka.control;

import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.Version;
import dev.freshet.error.StartupException;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.Futures;
import dev.freshet.kafka.topic.OwnTopic;
import dev.freshet.kafka.topic.Replication;
import dev.freshet.kafka.topic.TopicCheck;
import dev.freshet.kafka.topic.TopicCreator;
import dev.freshet.kafka.topic.TopicOffsets;
import dev.freshet.kafka.topic.TopicPolicy;
import dev.freshet.kafka.topic.TopicSetup;
import dev.freshet.planner.Difference;
import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What an instance does before it reads any event. It records a new version in the control topic, or checks the plan
 * against the manifest of an existing one, and creates and checks the topics.
 */
public final class Registration implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Registration.class);

    private final Admin admin;
    private final Replication replication;
    private final ControlLog control;
    private final Deployment deployment;
    private final Plan plan;
    private final long versionId;
    private final int partitions;
    private final String incarnation;
    private final boolean standbysAnswer;

    /**
     * Registers, or throws a {@link StartupException} with the cause.
     *
     * @param partitions the number asked for, if any
     */
    public Registration(Deployment given, Plan defined, @Nullable Integer partitions, TopicPolicy policy) {
        admin = TopicSetup.connect(given);
        ControlLog opened = null;
        try {
            Set<String> existing = TopicSetup.listTopics(admin, given);
            TopicSetup.requireUserTopics(existing, given, defined);
            replication = Replication.of(admin, given);
            TopicCreator creator = new TopicCreator(admin, replication, given);
            List<OwnTopic> own = new ArrayList<>(List.of(OwnTopic.control(given)));
            creator.create(own);
            new TopicCheck(admin, given.timing(), own).require();
            opened = new ControlLog(given);
            control = opened;
            if (control.state().versions().named(given.version()) == null) {
                createVersion(given, defined, partitions, existing);
            } else {
                requireState(given);
            }
            requirePartitions(given, partitions);
            plan = reconcile(given, defined);
            versionId = versionOf(given).id();
            this.partitions = versionOf(given).partitions();
            own.addAll(OwnTopic.allOf(given, plan, partitions(), sharedPartitions()));
            creator.create(own);
            standbysAnswer = hasCompactionLag(
                    new TopicCheck(admin, given.timing(), own).repairOrRequire().warn(replication, given.kafka()),
                    given);
            Deployment whole = given.reading(topicsOf(given, existing));
            new Subscriptions(admin, replication, control, whole).update(plan, policy);
            deployment = whole.withArchives(versionOf(given));
            incarnation = TopicSetup.incarnation(admin, given) + "-" + versionId;
        } catch (RuntimeException failure) {
            if (opened != null) {
                opened.close();
            }
            admin.close(Duration.ZERO);
            throw failure;
        }
    }

    private void createVersion(Deployment given, Plan defined, @Nullable Integer wanted, Set<String> existing) {
        Version publisher = control.state().versions().publisher();
        int shared = sharedPartitions() != 0
                ? sharedPartitions()
                : Objects.requireNonNullElse(wanted, Deployment.DEFAULT_PARTITIONS);
        int partitions = Objects.requireNonNullElse(wanted, publisher == null ? shared : publisher.partitions());
        // Topics that were made beforehand are checked while the number of partitions can still be chosen.
        new TopicCheck(
                        admin,
                        given.timing(),
                        OwnTopic.allOf(given, defined, partitions, shared).stream()
                                .filter(topic -> existing.contains(topic.name()))
                                .toList())
                .require();
        // Of two instances that start together, the first to write wins.
        control.append(new ControlRecord.Founded(
                given.version(),
                partitions,
                System.currentTimeMillis(),
                FormatOneManifest.of(defined),
                defined.topicSources().stream().map(given::inbox).toList(),
                given.sharedTopics(defined),
                defined.feeds().keySet().stream().map(given::feedOf).toList()));
    }

    /** A deleted changelog must not be recreated: the version would go on from its offsets with empty state. */
    private void requireState(Deployment given) {
        List<String> missing = new ArrayList<>(given.streamsTopics().toList());
        missing.removeAll(TopicSetup.listTopics(admin, given));
        if (!missing.isEmpty()
                && !Futures.get(admin.listConsumerGroupOffsets(given.applicationId())
                                .partitionsToOffsetAndMetadata())
                        .isEmpty()) {
            throw new StartupException("version " + given.version() + " of '" + given.name()
                    + "' has lost its state with the topics " + missing
                    + "; build it anew with another --pipeline-version, or after 'freshet reset'");
        }
    }

    private void requirePartitions(Deployment given, @Nullable Integer wanted) {
        int has = versionOf(given).partitions();
        if (wanted != null && wanted != has) {
            throw new StartupException("version " + given.version() + " of '" + given.name() + "' has " + has
                    + " partitions, which cannot change to " + wanted
                    + " since its keys are spread by that number; build another beside it with --pipeline-version NAME --partitions "
                    + wanted);
        }
    }

    /** Fits the plan to the version's stored state, and records its manifest in the control topic if that differs. */
    private Plan reconcile(Deployment given, Plan defined) {
        String subject = "the deployment '" + given.name() + "', version " + given.version();
        long deadline = System.nanoTime() + given.timing().departure().toNanos();
        while (true) {
            Version version = versionOf(given);
            Difference difference = Difference.between(version.manifest(), defined);
            if (!difference.rebuild().isEmpty()) {
                throw new StartupException(
                        "the pipeline does not fit the state of " + subject + ": it "
                                + String.join("; it ", difference.rebuild())
                                + "; build it beside that one with another --pipeline-version, or remove that one with 'freshet reset'");
            }
            Plan fitted = defined.over(version.manifest());
            if (FormatOneManifest.of(fitted).equals(version.manifest())) {
                return fitted;
            } else if (difference.restart().isEmpty() || !new TopicOffsets(admin, given).isRunning()) {
                control.append(
                        new ControlRecord.Revised(version.id(), version.manifestId(), FormatOneManifest.of(fitted)));
                FormatOneManifest stored = versionOf(given).manifest();
                // Another instance may have written definitions that can run beside these.
                if (stored.revision() == fitted.revision()
                        && stored.reads().equals(FormatOneManifest.of(fitted).reads())) {
                    return fitted;
                }
            } else if (System.nanoTime() > deadline) {
                throw new StartupException("the pipeline changes what is read for "
                        + String.join(" and ", difference.restart()) + ", so it cannot run beside the instances of "
                        + subject + "; stop them all first, or build it beside them with another --pipeline-version");
            } else {
                LockSupport.parkNanos(given.timing().departureRetry().toNanos());
                control.catchUp();
            }
        }
    }

    /**
     * The topics given with {@code --topic}, and those that the version reads already. A new version inherits the
     * topics of each source that it is given none for.
     */
    private Map<String, List<String>> topicsOf(Deployment given, Set<String> existing) {
        Collection<ControlRecord.Subscribed> own = versionOf(given).topics().values();
        Set<String> inheriting = plan.topicSources().stream()
                .map(SourcePlan::name)
                .filter(source -> !own.isEmpty()
                        || given.userTopics().values().stream().noneMatch(sources -> sources.contains(source)))
                .collect(Collectors.toSet());
        Map<String, List<String>> topics = new TreeMap<>(given.userTopics());
        for (ControlRecord.Subscribed known :
                own.isEmpty() ? control.state().versions().topicsToInherit() : own) {
            List<String> sources =
                    known.sources().stream().filter(inheriting::contains).toList();
            if (!sources.isEmpty() && existing.contains(known.topic())) {
                topics.merge(
                        known.topic(),
                        sources,
                        (named, more) -> Stream.concat(named.stream(), more.stream())
                                .distinct()
                                .toList());
            } else if (!sources.isEmpty()) {
                LOG.warn("The topic '{}' no longer exists, so {} no longer reads it", known.topic(), sources);
            }
        }
        return topics;
    }

    private static boolean hasCompactionLag(TopicCheck topics, Deployment given) {
        String setting = TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG;
        String needed = Objects.requireNonNull(OwnTopic.CHANGELOG.get(setting));
        String changelog = given.changelogOf("keep");
        boolean enough =
                OwnTopic.meets(setting, Objects.requireNonNullElse(topics.valueOf(changelog, setting), "0"), needed);
        if (!enough) {
            LOG.warn("Without {}={} on the topic '{}', standbys answer no reads", setting, needed, changelog);
        }
        return enough;
    }

    private Version versionOf(Deployment given) {
        Version version = control.state().versions().named(given.version());
        if (version == null) {
            throw new StartupException("version " + given.version() + " of '" + given.name() + "' has just been reset");
        }
        return version;
    }

    public Admin admin() {
        return admin;
    }

    public Replication replication() {
        return replication;
    }

    public ControlLog control() {
        return control;
    }

    /** The deployment, with every topic and archive that this version reads. */
    public Deployment deployment() {
        return deployment;
    }

    /** The plan, fitted to the stored state. */
    public Plan plan() {
        return plan;
    }

    /** Those of this version's stages. */
    public int partitions() {
        return partitions;
    }

    /** Those of the inboxes and the result topics, which all versions share. */
    public int sharedPartitions() {
        return control.state().versions().sharedPartitions();
    }

    public long versionId() {
        return versionId;
    }

    /** Whether a standby can tell that its store is whole, which depends on how the changelog is compacted. */
    public boolean standbysAnswer() {
        return standbysAnswer;
    }

    /** Whether its version publishes new events. */
    public boolean publishes() {
        return control.state().versions().lastHandover().version() == versionId;
    }

    /** An id of this version's state. It changes if the version or the deployment is reset and started again. */
    public String incarnation() {
        return incarnation;
    }

    @Override
    public void close() {
        control.close();
        admin.close(Duration.ZERO);
    }
}
