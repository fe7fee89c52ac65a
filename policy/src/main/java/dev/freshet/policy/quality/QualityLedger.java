package dev.freshet.policy.quality;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.labels.Label;
import dev.freshet.policy.labels.Label.Truth;
import dev.freshet.store.state.OrderedReader;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.RecordReader;
import dev.freshet.store.state.RecordStore;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Joins one scorer's decisions with their labels, in whichever order they come, and keeps tallies by day. An id's part in
 * those follows from its entry alone. So a correction takes the old part out and puts the new one in, and a report reads
 * only tallies. One thread writes.
 */
@SuppressWarnings("EnumOrdinal") // The order of the labels is stored.
public final class QualityLedger {
    private static final long DAY = Duration.ofDays(1).toMillis();
    private static final int PAGE = 1000;

    /** All that is known of an id. It has several events only if they differ in time. */
    private record Entry(@Nullable Label label, long labelledAt, List<Decided> events) {
        static final Entry NONE = new Entry(null, 0, List.of());

        Truth truth() {
            return label == null ? Truth.UNKNOWN : label.truth();
        }

        byte[] toBytes() {
            ByteWriter out = new ByteWriter(160).writeBoolean(label != null);
            if (label != null) {
                out.writeByte(label.truth().ordinal()).writeSigned(label.knownAt());
            }
            out.writeSigned(labelledAt).writeUnsigned(events.size());
            events.forEach(event -> event.writeTo(out));
            return out.toBytes();
        }

        static Entry read(byte @Nullable [] stored) {
            if (stored == null) {
                return NONE;
            }
            ByteReader in = new ByteReader(stored);
            return new Entry(
                    in.readBoolean() ? new Label("", Truth.values()[in.readByte()], in.readSigned()) : null,
                    in.readSigned(),
                    in.readList(() -> Decided.read(in)));
        }
    }

    /**
     * Labels that are in no tally.
     *
     * @param unmatched those for ids that no kept decision has
     * @param refused records of the topic that are no labels
     */
    public record Strays(long unmatched, long refused) {}

    private final String scorer;
    private final Amounts amounts;
    private final Map<Group, Tally> changes = new HashMap<>();
    private long unmatched;
    private long refused;

    public QualityLedger(ScorerPlan scorer) {
        this.scorer = scorer.name();
        amounts = new Amounts(scorer);
    }

    private ByteWriter key(char kind) {
        return new ByteWriter(48).writeByte(kind).writeString(scorer);
    }

    private byte[] entryKey(String id) {
        return key('E').writeRaw(id.getBytes(UTF_8)).toBytes();
    }

    /** Takes a record of the scores topic, or one that was returned. */
    public void add(RecordStore store, JsonNode score, long writtenAt, boolean returned) {
        Decided event = Decided.of(score, writtenAt, returned, amounts);
        change(store, entryKey(score.path("id").asText()), entry -> {
            Map<Long, Decided> byTime = new TreeMap<>();
            entry.events().forEach(known -> byTime.put(known.time(), known));
            byTime.merge(event.time(), event, Decided::with);
            return new Entry(entry.label(), entry.labelledAt(), List.copyOf(byTime.values()));
        });
    }

    public void add(RecordStore store, Label label, long writtenAt) {
        change(
                store,
                entryKey(label.id()),
                entry -> label.corrects(entry.label()) ? new Entry(label, writtenAt, entry.events()) : entry);
    }

    /** Counts a record that is no label. */
    public void refuse() {
        refused++;
    }

    /**
     * Forgets what was written before a time, in some entries after a key.
     *
     * @param after null for the first
     * @return where to go on, or null at the end
     */
    public byte @Nullable [] expire(OrderedStore store, long before, byte @Nullable [] after) {
        var page = store.scan(
                after == null ? entryKey("") : after, key('E').writeByte(0xFF).toBytes(), PAGE);
        for (var stored : page) {
            Entry entry = Entry.read(stored.value());
            List<Decided> kept = entry.events().stream()
                    .filter(event -> event.writtenAt() >= before)
                    .toList();
            if (kept.isEmpty() && (!entry.events().isEmpty() || entry.labelledAt() < before)) {
                change(store, stored.key(), any -> Entry.NONE);
            } else if (kept.size() < entry.events().size()) {
                change(store, stored.key(), any -> new Entry(entry.label(), entry.labelledAt(), kept));
            }
        }
        return page.size() < PAGE ? null : page.get(PAGE - 1).key();
    }

    private void change(RecordStore store, byte[] key, UnaryOperator<Entry> change) {
        Entry before = Entry.read(store.get(key));
        Entry after = change.apply(before);
        count(before, -1);
        count(after, 1);
        if (after.equals(Entry.NONE)) {
            store.delete(key);
        } else {
            store.put(key, after.toBytes());
        }
    }

    private void count(Entry entry, int sign) {
        Truth truth = entry.truth();
        unmatched += entry.events().isEmpty() && truth != Truth.UNKNOWN ? sign : 0;
        for (Decided event : entry.events()) {
            BiFunction<Group.Kind, String, Tally> tally = (kind, name) -> changes.computeIfAbsent(
                    new Group(Math.floorDiv(event.time(), DAY), kind, event.policy(), name), any -> new Tally());
            Decided.Answer answer = event.answer();
            Decided.Answer shadow = event.shadow();
            tally.apply(Group.Kind.MODEL, answer.model())
                    .add(answer.decision(), answer.score(), truth, event.amounts(), sign);
            if (shadow != null) {
                tally.apply(Group.Kind.SHADOW, shadow.model())
                        .add(shadow.decision(), shadow.score(), truth, event.amounts(), sign);
            }
            event.rules()
                    .forEach(rule -> tally.apply(Group.Kind.RULE, rule).add(null, null, truth, event.amounts(), sign));
            event.shadowRules()
                    .forEach(rule ->
                            tally.apply(Group.Kind.SHADOW_RULE, rule).add(null, null, truth, event.amounts(), sign));
        }
    }

    /** Brings the tallies in line with the entries. Both must be stored together. */
    public void flush(RecordStore store) {
        changes.forEach((group, change) -> {
            byte[] key = group.writeTo(key('T')).toBytes();
            Tally sum = Optional.ofNullable(store.get(key)).map(change::plus).orElse(change);
            if (sum.isEmpty()) {
                store.delete(key);
            } else {
                store.put(key, sum.toBytes());
            }
        });
        if (unmatched != 0 || refused != 0) {
            Strays before = strays(store);
            store.put(
                    key('S').toBytes(),
                    new ByteWriter(16)
                            .writeSigned(before.unmatched() + unmatched)
                            .writeSigned(before.refused() + refused)
                            .toBytes());
        }
        discard();
    }

    /** Forgets what has not been flushed. */
    public void discard() {
        changes.clear();
        unmatched = 0;
        refused = 0;
    }

    /** This and the rest are for any thread. */
    public Strays strays(RecordReader store) {
        ByteReader in = new ByteReader(Objects.requireNonNullElse(store.get(key('S').toBytes()), new byte[2]));
        return new Strays(in.readSigned(), in.readSigned());
    }

    public Truth truthOf(RecordReader store, String id) {
        return Entry.read(store.get(entryKey(id))).truth();
    }

    public Amounts amounts() {
        return amounts;
    }

    /** Gives a report the tallies from one day up to another. */
    public void addTo(QualityReport report, OrderedReader store, long fromDay, long toDay) {
        int prefix = key('T').size();
        byte[] end = key('T').writeOrderedLong(toDay).toBytes();
        // In one scan, so that a batch which is written meanwhile is in all of them or none.
        for (var stored : store.scan(key('T').writeOrderedLong(fromDay).toBytes(), end, Integer.MAX_VALUE)) {
            report.add(
                    Group.read(new ByteReader(stored.key()).moveTo(stored.key(), prefix)),
                    new Tally().plus(stored.value()));
        }
    }
}
