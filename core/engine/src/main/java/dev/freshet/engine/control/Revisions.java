package dev.freshet.engine.control;

import static java.util.Objects.requireNonNull;

import dev.freshet.planner.FormatOneManifest;
import dev.freshet.planner.Lineage;
import dev.freshet.planner.Manifest;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The pipelines that one version has been given, and how far each has come. It is safe for many threads.
 *
 * <p>A revision is <i>defined</i> by the first instance that starts with it. Its new pieces <i>start</i> at a {@link Cut}, once every
 * instance knows them, and are <i>whole</i> once their backfill has reached that cut. The revision that all instances run is the
 * <i>target</i>, whose scorers and publications take over as they can.
 */
public final class Revisions {
    /** @param knowsThrough the offset of the last definition or subscription that it has seen */
    private record Member(int revision, long knowsThrough) {}

    private record Announcement(long id, int target, int revisions, Set<String> topics) {}

    private final List<Manifest> manifests = new ArrayList<>();
    private final Map<String, Member> members = new HashMap<>();
    private final Map<String, String> addresses = new HashMap<>();
    private final List<Integer> targets = new ArrayList<>(List.of(0));
    private final List<Cut> cuts = new ArrayList<>();
    private final Set<Integer> backfilled = new HashSet<>();
    private final Map<String, Integer> droppedAmong = new HashMap<>();
    private final Map<String, Long> goneAt = new HashMap<>();
    private final Map<String, Long> unusedSince = new HashMap<>();
    private final Set<String> inboxes = new HashSet<>();

    /** The offset at which each was added, as {@code definedAt} has it for each revision. */
    private final Map<String, Long> unreadTopics = new HashMap<>();

    private final List<Long> definedAt = new ArrayList<>();
    private @Nullable FormatOneManifest first;
    private @Nullable Announcement announced;
    private long addedAt;
    private long changedAt;

    /** Tells whether the record counts. */
    synchronized boolean apply(long offset, RevisionRecord record) {
        if (record instanceof RevisionRecord.Defined defined && defined.after() == changedAt) {
            first = manifests.isEmpty() ? defined.first() : first;
            defined.inboxes().stream()
                    .filter(inbox -> inboxes.add(inbox) && !manifests.isEmpty())
                    .forEach(inbox -> unreadTopics.put(inbox, offset));
            manifests.add(defined.manifest());
            definedAt.add(offset);
            addedAt = offset;
        } else if (record instanceof RevisionRecord.Joined joined
                && joined.after() >= addedAt
                && isKept(joined.revision())) {
            members.put(joined.instance(), new Member(joined.revision(), addedAt));
            addresses.compute(joined.instance(), (instance, before) -> joined.address());
            manifests.get(joined.revision()).uses().forEach(unusedSince::remove);
        } else if (record instanceof RevisionRecord.Settling settling
                && settling.after() == changedAt
                && announced == null) {
            long known = settling.knownThrough();
            if (awaitsCut(known)) {
                announced = new Announcement(offset, settling.revision(), definedThrough(known), unreadThrough(known));
            } else {
                aimAt(settling.revision());
            }
        } else if (record instanceof RevisionRecord.Settled settled
                && announced != null
                && announced.id() == settled.announcement()) {
            settle(announced, settled);
        } else if (record instanceof RevisionRecord.Backfilled whole) {
            return backfilled.add(whole.revision());
        } else if (record instanceof RevisionRecord.Unused unused && unused.after() == changedAt) {
            unusedSince.keySet().retainAll(Set.copyOf(unused.pieces()));
            unused.pieces().forEach(piece -> unusedSince.putIfAbsent(piece, unused.at()));
        } else if (record instanceof RevisionRecord.Dropped dropped && dropped.after() == changedAt) {
            dropped.pieces().forEach(piece -> {
                droppedAmong.putIfAbsent(piece, manifests.size());
                goneAt.putIfAbsent(piece, dropped.goneAt());
                unusedSince.remove(piece);
            });
        } else {
            return false;
        }
        changedAt = offset;
        return true;
    }

    private void settle(Announcement announcement, RevisionRecord.Settled settled) {
        unreadTopics.keySet().removeAll(announcement.topics());
        Map<String, Cut.Topic> topics = new HashMap<>(settled.topics());
        topics.keySet().removeAll(unreadTopics.keySet());
        cuts.add(new Cut(announcement.revisions(), settled.at(), topics));
        aimAt(announcement.target());
        announced = null;
    }

    private void aimAt(int revision) {
        targets.remove(Integer.valueOf(revision));
        targets.add(0, revision);
    }

    /** A topic that is new to the version is not read until every instance knows it. */
    synchronized void subscribed(long offset, String topic, boolean isNew) {
        if (isNew && !members.isEmpty()) {
            unreadTopics.put(topic, offset);
        }
        addedAt = offset;
        changedAt = offset;
    }

    /** What a new record gives as its {@code after}. Take it before anything else. */
    public synchronized long changedAt() {
        return changedAt;
    }

    /** Null until a first revision is defined. */
    public synchronized @Nullable Lineage lineage() {
        return first == null ? null : new Lineage(first, List.copyOf(manifests), starting(), Map.copyOf(droppedAmong));
    }

    /** Whether an instance has joined with a revision, and with all that there is to know. */
    public synchronized boolean hasJoined(String instance, int revision) {
        return new Member(revision, addedAt).equals(members.get(instance)) && isKept(revision);
    }

    private boolean isKept(int revision) {
        return manifests.get(revision).uses().stream().noneMatch(goneAt::containsKey);
    }

    /** The revision that an instance last started with, or null if it never has. */
    public synchronized @Nullable Integer revisionOf(String instance) {
        Member member = members.get(instance);
        return member == null ? null : member.revision();
    }

    /** Those of some instances that have one. */
    public synchronized List<String> addressesOf(Collection<String> instances) {
        return instances.stream()
                .flatMap(instance -> Stream.ofNullable(addresses.get(instance)))
                .sorted()
                .toList();
    }

    /** The offset of a {@link RevisionRecord.Settling} that still lacks its cut. */
    public synchronized OptionalLong announced() {
        return announced == null ? OptionalLong.empty() : OptionalLong.of(announced.id());
    }

    private int starting() {
        return announced != null
                ? announced.revisions()
                : cuts.isEmpty() ? 1 : cuts.get(cuts.size() - 1).revisions();
    }

    /** The offset up to which all of some instances that have joined know the definitions and the topics. */
    public synchronized long knownBy(Collection<String> instances) {
        return instances.stream()
                .mapToLong(instance -> requireNonNull(members.get(instance)).knowsThrough())
                .min()
                .orElseThrow();
    }

    private int definedThrough(long offset) {
        return (int) Math.max(
                starting(), definedAt.stream().filter(at -> at <= offset).count());
    }

    private Set<String> unreadThrough(long offset) {
        return unreadTopics.entrySet().stream()
                .filter(topic -> topic.getValue() <= offset)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    /** Whether pieces or topics that were added up to an offset have yet to start. */
    public synchronized boolean awaitsCut(long known) {
        return !unreadThrough(known).isEmpty()
                || manifests.stream()
                        .limit(definedThrough(known))
                        .skip(starting())
                        .flatMap(manifest -> manifest.adds().stream())
                        .anyMatch(piece -> !goneAt.containsKey(piece.name()));
    }

    /** By piece, the wall time since which nothing has used it. */
    public synchronized Map<String, Long> unusedSince() {
        return Map.copyOf(unusedSince);
    }

    synchronized Standing standing(ModelRegistry models) {
        Map<String, ModelRegistry.Choice> choices = new HashMap<>();
        manifests.forEach(manifest -> manifest.scorers()
                .forEach((name, scorer) -> choices.put(scorer.piece(), models.choiceOf(name, scorer.inputs()))));
        return new Standing(
                List.copyOf(manifests),
                List.copyOf(targets),
                List.copyOf(cuts),
                Set.copyOf(backfilled),
                Map.copyOf(goneAt),
                Set.copyOf(unreadTopics.keySet()),
                choices);
    }
}
