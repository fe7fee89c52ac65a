package dev.freshet.kafka.control;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.backfill.Definer;
import dev.freshet.engine.backfill.Settler;
import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.Cut;
import dev.freshet.engine.control.RevisionRecord;
import dev.freshet.engine.control.Revisions;
import dev.freshet.engine.control.Version;
import dev.freshet.engine.control.Versions;
import dev.freshet.engine.time.Timing;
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
import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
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
 * What an instance does before it reads any event. It records a new version in the control topic, makes its pipeline one of the version's revisions, and creates and checks the topics.
 */
public final class Registration implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Registration.class);

    private final Admin admin;
    private final Replication replication;
    private final ControlLog control;
    private final String instance;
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
     * @param instance its id in the consumer group
     * @param address of its gRPC server
     */
    public Registration(
            Deployment given,
            Plan defined,
            @Nullable Integer partitions,
            TopicPolicy policy,
            String instance,
            @Nullable String address) {
        this.instance = instance;
        admin = TopicSetup.connect(given);
        ControlLog opened = null;
        try {
            Set<String> existing = TopicSetup.listTopics(admin, given);
            TopicSetup.requireUserTopics(existing, given, defined);
            replication = Replication.of(admin, given);
            TopicCreator creator = new TopicCreator(admin, replication, given);
            List<OwnTopic> own = List.of(OwnTopic.control(given));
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
            versionId = versionOf(given).id();
            this.partitions = versionOf(given).partitions();
            Plan fitted;
            Deployment whole;
            TopicCheck topics;
            // Another instance may add a revision or a topic meanwhile, which this one must know too.
            do {
                fitted = define(given, defined);
                List<OwnTopic> all = Stream.concat(
                                own.stream(), OwnTopic.allOf(given, fitted, partitions(), sharedPartitions()).stream())
                        .toList();
                creator.create(all);
                topics = new TopicCheck(admin, given.timing(), all).repairOrRequire();
                whole = given.reading(topicsOf(given, fitted, TopicSetup.listTopics(admin, given)));
                new Subscriptions(admin, replication, control, whole).update(fitted, policy);
            } while (!join(fitted, whole, address));
            plan = fitted;
            standbysAnswer = hasCompactionLag(topics.warn(replication, given.kafka()), given);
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

    private Plan define(Deployment given, Plan defined) {
        Definer.Defining defining = (after, manifest, first) -> {
            List<String> sources = defined.topicSources().stream()
                    .filter(source -> manifest.definitions().containsKey("source " + source.name()))
                    .map(given::inbox)
                    .toList();
            return new RevisionRecord.Defined(
                    versionId,
                    after,
                    manifest,
                    first,
                    sources,
                    given.sharedTopics(defined),
                    defined.feeds().keySet().stream().map(given::feedOf).toList());
        };
        return new Definer(
                        control.state(),
                        versionOf(given),
                        control::append,
                        defining,
                        () -> othersRun(given),
                        System::currentTimeMillis,
                        given.timing().engine())
                .define(defined);
    }

    /** Those that have died a moment ago are waited out. */
    private boolean othersRun(Deployment given) {
        long deadline = System.nanoTime() + given.timing().departure().toNanos();
        while (!Set.of(instance).containsAll(new TopicOffsets(admin, given).instances())) {
            if (System.nanoTime() > deadline) {
                return true;
            }
            LockSupport.parkNanos(given.timing().departureRetry().toNanos());
        }
        return false;
    }

    private boolean join(Plan fitted, Deployment whole, @Nullable String address) {
        Revisions revisions = control.state().versions().revisionsOf(versionId);
        long after = revisions.changedAt();
        if (requireNonNull(revisions.lineage()).manifests().size() > fitted.revisions()
                || !whole.userTopics().equals(topicsOf(whole, fitted, TopicSetup.listTopics(admin, whole)))) {
            return false;
        }
        control.append(new RevisionRecord.Joined(versionId, after, instance, fitted.revision(), address));
        return revisions.hasJoined(instance, fitted.revision());
    }

    /**
     * Brings its revision into force if no other instance runs, so that what needs no backfill is whole from its first answer on. It
     * also waits while pieces are still fed that it may lack the code for.
     */
    public void settle() {
        if (Set.of(instance).containsAll(new TopicOffsets(admin, deployment).instances())) {
            // Pieces that it lacks the code for may have to be dropped first.
            Stream.generate(() -> Settler.settling(control.state(), versionId, plan, () -> Set.of(instance)))
                    .takeWhile(Optional::isPresent)
                    .limit(2)
                    .forEachOrdered(step -> control.append(step.orElseThrow()));
            control.state().versions().revisionsOf(versionId).announced().ifPresent(announcement -> {
                Timing timing = deployment.timing().engine();
                pauseUntil(System.currentTimeMillis()
                        + timing.lease().plus(timing.leaseMargin()).toMillis());
                control.append(cutFor(announcement));
            });
        }
        pauseUntil(Math.min(
                requireNonNull(control.state().assignmentOf(versionId))
                        .standing()
                        .allGoneAt(),
                System.currentTimeMillis()
                        + deployment.timing().engine().drain().toMillis()));
    }

    private static void pauseUntil(long time) {
        while (System.currentTimeMillis() < time) {
            LockSupport.parkUntil(time);
        }
    }

    /** The record that fixes the offsets for an announcement of either kind. */
    ControlRecord cutFor(long announcement) {
        Versions versions = control.state().versions();
        Versions.Handover handover = versions.announced();
        if (handover != null && handover.id() == announcement) {
            return new ControlRecord.CutOver(
                    announcement, new TopicOffsets(admin, deployment).ends(versions.sourceTopics()));
        }
        Map<String, Cut.Topic> topics = new Subscriptions(admin, replication, control, deployment).cut(plan);
        return new RevisionRecord.Settled(versionId, announcement, System.currentTimeMillis(), topics);
    }

    /**
     * The topics given with {@code --topic}, and those that the version reads already. A new version inherits the
     * topics of each source that it is given none for.
     */
    private Map<String, List<String>> topicsOf(Deployment given, Plan fitted, Set<String> existing) {
        Collection<ControlRecord.Subscribed> own = versionOf(given).topics().values();
        Set<String> inheriting = fitted.topicSources().stream()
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

    /** The same for another version of the deployment. */
    public String incarnationOf(Version version) {
        return incarnation.substring(0, incarnation.lastIndexOf('-') + 1) + version.id();
    }

    @Override
    public void close() {
        control.close();
        admin.close(Duration.ZERO);
    }
}
