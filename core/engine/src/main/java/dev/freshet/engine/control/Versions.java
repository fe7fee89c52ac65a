package dev.freshet.engine.control;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** A deployment's versions, and which of them publishes each record. It is safe for many threads. */
public final class Versions {
    private static final long NOBODY = -1;

    /**
     * From some offsets on, a version publishes.
     *
     * @param id the offset of the control record that led to it
     */
    public record Handover(long id, long version, Map<String, Offsets> from) {}

    private final Map<Long, Version> byId = new LinkedHashMap<>();
    private final Map<Long, Revisions> revisions = new HashMap<>();
    private final List<Handover> handovers = new ArrayList<>();
    private final Map<Long, Handover> unfinished = new HashMap<>();
    private final Map<String, Offsets> scoredFrom = new HashMap<>();
    private final Set<String> archived = new HashSet<>();
    private final Set<String> sourceTopics = new TreeSet<>();
    private final Set<String> sharedTopics = new TreeSet<>();
    private final Set<String> feeds = new TreeSet<>();
    private @Nullable Handover announced;
    private int partitions;
    private Map<String, ControlRecord.Subscribed> ofRemovedPublisher = Map.of();

    synchronized void apply(long offset, ControlRecord.Revised revised) {
        byId.computeIfPresent(
                revised.version(),
                (id, version) -> version.manifestId() == revised.replaces()
                        ? version.revised(offset, revised.manifest())
                        : version);
    }

    synchronized void apply(long offset, RevisionRecord record) {
        if (revisionsOf(record.version()).apply(offset, record) && record instanceof RevisionRecord.Defined defined) {
            sourceTopics.addAll(defined.inboxes());
            sharedTopics.addAll(defined.shared());
            feeds.addAll(defined.feeds());
        }
    }

    public synchronized Revisions revisionsOf(long version) {
        return revisions.computeIfAbsent(version, any -> new Revisions());
    }

    synchronized void apply(long offset, ControlRecord.Subscribed subscribed) {
        Version before = byId.get(subscribed.version());
        ControlRecord.Subscribed known = before == null ? null : before.topics().get(subscribed.topic());
        if (known == null || !Set.copyOf(known.sources()).equals(Set.copyOf(subscribed.sources()))) {
            revisionsOf(subscribed.version()).subscribed(offset, subscribed.topic(), known == null);
        }
        byId.computeIfPresent(subscribed.version(), (id, version) -> version.subscribed(subscribed));
        scoredFrom.putIfAbsent(subscribed.topic(), subscribed.scoredFrom());
        sourceTopics.add(subscribed.topic());
    }

    synchronized void apply(ControlRecord.Archiving archiving) {
        archived.add(archiving.topic());
        sharedTopics.add(archiving.archive());
    }

    /** One cut-over is under way at a time. */
    synchronized void apply(long offset, ControlRecord.Announced next) {
        if (announced == null
                && byId.containsKey(next.version())
                && next.version() != lastHandover().version()) {
            announced = new Handover(offset, next.version(), Map.of());
        }
    }

    synchronized void apply(ControlRecord.Finished finished) {
        unfinished.computeIfPresent(
                finished.version(), (id, next) -> next.id() == finished.announcement() ? null : next);
    }

    /** Of two with one name, the first stands. */
    synchronized void apply(long id, ControlRecord.Founded founded) {
        if (named(founded.name()) != null) {
            return;
        }
        byId.put(
                id,
                new Version(id, founded.name(), founded.partitions(), founded.at(), id, founded.manifest(), Map.of()));
        partitions = partitions == 0 ? founded.partitions() : partitions;
        sourceTopics.addAll(founded.inboxes());
        sharedTopics.addAll(founded.shared());
        feeds.addAll(founded.feeds());
        if (handovers.isEmpty()) {
            handovers.add(new Handover(id, id, Map.of()));
        } else if (lastHandover().version() == NOBODY) {
            handovers.set(
                    handovers.size() - 1, new Handover(id, id, lastHandover().from()));
        }
    }

    /** Any instance may fix an announcement's offsets, and the first to do so wins. */
    synchronized void apply(ControlRecord.CutOver cut) {
        if (announced == null || announced.id() != cut.announcement()) {
            return;
        }
        Handover next = new Handover(announced.id(), announced.version(), cut.from());
        if (byId.containsKey(lastHandover().version())) {
            unfinished.put(lastHandover().version(), next);
        }
        handovers.add(next);
        announced = null;
    }

    synchronized void apply(long offset, ControlRecord.Removed removed) {
        Version gone = byId.remove(removed.version());
        if (gone == null) {
            return;
        }
        unfinished.remove(removed.version());
        announced = announced != null && announced.version() == removed.version() ? null : announced;
        if (lastHandover().version() == removed.version()) {
            handovers.add(new Handover(offset, NOBODY, removed.read()));
            ofRemovedPublisher = gone.topics();
        }
    }

    public synchronized List<Version> all() {
        return List.copyOf(byId.values());
    }

    public synchronized @Nullable Version named(String name) {
        return byId.values().stream()
                .filter(version -> version.name().equals(name))
                .findAny()
                .orElse(null);
    }

    /** The one that publishes new events, if any does. */
    public synchronized @Nullable Version publisher() {
        return handovers.isEmpty() ? null : byId.get(lastHandover().version());
    }

    /** The users' topics that a new version takes over: those of the publisher, or of the one that it replaces. */
    public synchronized Collection<ControlRecord.Subscribed> topicsToInherit() {
        Version publisher = publisher();
        return (publisher == null || publisher.topics().isEmpty() ? ofRemovedPublisher : publisher.topics()).values();
    }

    /** The latest change of publisher. There is one once a version has been founded. */
    public synchronized Handover lastHandover() {
        return handovers.get(handovers.size() - 1);
    }

    /** A cut-over that still lacks its offsets. */
    public synchronized @Nullable Handover announced() {
        return announced;
    }

    /** The turn that has ended a version's own, as long as it has records left to publish below that. */
    public synchronized @Nullable Handover stillPublishingBefore(Version version) {
        return unfinished.get(version.id());
    }

    /** Those of the inboxes and the result topics, which the first version has set; or 0. */
    public synchronized int sharedPartitions() {
        return partitions;
    }

    public synchronized boolean isArchived(String topic) {
        return archived.contains(topic);
    }

    /** The inboxes and users' topics that any version has read. */
    public synchronized Set<String> sourceTopics() {
        return Set.copyOf(sourceTopics);
    }

    /** The topics of ours that belong to no one version. */
    public synchronized Set<String> sharedTopics() {
        return Set.copyOf(sharedTopics);
    }

    /** The application ids of the users' own topologies. */
    public synchronized Set<String> feeds() {
        return Set.copyOf(feeds);
    }

    synchronized @Nullable TopicAssignment assignmentOf(long version, ModelRegistry models) {
        Version own = byId.get(version);
        return own == null
                ? null
                : new TopicAssignment(
                        own,
                        List.copyOf(handovers),
                        Map.copyOf(scoredFrom),
                        Set.copyOf(archived),
                        revisionsOf(version).standing(models));
    }
}
