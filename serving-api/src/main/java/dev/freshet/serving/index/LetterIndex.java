package dev.freshet.serving.index;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.freshet.engine.event.DeadLetter;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.index.IndexStore;
import dev.freshet.kafka.index.TopicFollower;
import dev.freshet.serving.calls.DeadLetterJson;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The open dead letters, by reason and time, with their long fields cut short. One thread writes, and any may read. */
final class LetterIndex implements TopicFollower.Index, AutoCloseable {
    static final int PAGE = 50;
    private static final int LONGEST_SHOWN = 2000;
    private static final int REMOVED_AT_ONCE = 10_000;

    /** By reason, time and place: the letter's identity and the letter. */
    private static final byte[] OPEN = {'L'};

    /** By identity and that key, so that a replay finds its letters. */
    private static final byte[] OF_IDENTITY = {'I'};

    /** The identities that have been replayed. Partitions are read in any order, so a letter may follow its replay. */
    private static final byte[] REPLAYED = {'C'};

    private static final String COUNT = "open ";
    private static final String START = "start ";

    /** Some letters, the newest first, and where to go on if there are more. */
    record Page(List<RawValue> letters, @Nullable String next) {}

    private final IndexStore store;
    private volatile Map<String, Long> marks;

    LetterIndex(IndexStore store) {
        this.store = store;
        marks = store.marks();
    }

    @Override
    public Map<String, Long> marks() {
        return marks;
    }

    @Override
    public long since() {
        return 0;
    }

    /** By reason, for every reason. */
    Map<String, Long> counts() {
        Map<String, Long> now = marks;
        Map<String, Long> counts = new LinkedHashMap<>();
        Stream.of(DeadLetter.Reason.values())
                .filter(reason -> reason != DeadLetter.Reason.REPLAYED)
                .forEach(reason -> counts.put(reason.name(), now.getOrDefault(COUNT + reason, 0L)));
        return counts;
    }

    @Override
    public void take(List<ConsumerRecord<byte[], byte[]>> records, Map<String, Long> positions) {
        if (records.isEmpty()) {
            return;
        }
        IndexStore.Changes changes = new IndexStore.Changes();
        Map<String, Long> next = new HashMap<>(marks);
        next.putAll(positions);
        Map<ConsumerRecord<byte[], byte[]>, ObjectNode> letters = new LinkedHashMap<>();
        records.forEach(record -> parse(record).ifPresent(letter -> letters.put(record, letter)));
        Set<String> closed = letters.values().stream()
                .filter(letter -> letter.has("replays"))
                .map(DeadLetterJson::closedBy)
                .collect(Collectors.toSet());
        for (String identity : closed) {
            changes.put(keyOf(REPLAYED, identity), new byte[0]);
            store.scan(keyOf(OF_IDENTITY, identity), (key, value) -> {
                remove(key, identity, changes, next);
                return true;
            });
        }
        letters.forEach((record, letter) -> {
            String identity = DeadLetterJson.identityInSource(letter);
            if (!letter.has("replays") && !closed.contains(identity) && store.get(keyOf(REPLAYED, identity)) == null) {
                String reason = letter.path("reason").asText();
                byte[] key = new ByteWriter(40)
                        .writeString(reason)
                        .writeOrderedLong(record.timestamp())
                        .writeInt(record.partition())
                        .writeLong(record.offset())
                        .toBytes();
                changes.put(
                        IndexStore.join(OPEN, key),
                        new ByteWriter(512)
                                .writeString(identity)
                                .writeString(shortened(letter))
                                .toBytes());
                changes.put(IndexStore.join(keyOf(OF_IDENTITY, identity), key), new byte[0]);
                next.merge(COUNT + reason, 1L, Long::sum);
            }
        });
        write(changes, next);
    }

    private static Optional<ObjectNode> parse(ConsumerRecord<byte[], byte[]> record) {
        try {
            return Optional.ofNullable(record.value()).map(any -> DeadLetterJson.letterOf(record));
        } catch (RequestException foreign) {
            return Optional.empty();
        }
    }

    /** Lets go of the letters that the topic no longer has. */
    @Override
    public void beginAt(Map<TopicPartition, Long> starts) {
        Map<Integer, Long> moved = new HashMap<>();
        starts.forEach((partition, start) -> {
            if (start > marks.getOrDefault(START + partition.partition(), 0L)) {
                moved.put(partition.partition(), start);
            }
        });
        while (!moved.isEmpty()) {
            IndexStore.Changes changes = new IndexStore.Changes();
            Map<String, Long> next = new HashMap<>(marks);
            AtomicInteger removed = new AtomicInteger();
            store.scan(OPEN, (key, value) -> {
                ByteReader place = new ByteReader(key);
                place.skip(key.length - Integer.BYTES - Long.BYTES);
                if (moved.getOrDefault(place.readInt(), 0L) > place.readLong()) {
                    remove(key, new ByteReader(value).readString(), changes, next);
                    removed.incrementAndGet();
                }
                return removed.get() < REMOVED_AT_ONCE;
            });
            if (removed.get() < REMOVED_AT_ONCE) {
                moved.forEach((partition, start) -> next.put(START + partition, start));
                moved.clear();
            }
            write(changes, next);
        }
    }

    private static void remove(byte[] key, String identity, IndexStore.Changes changes, Map<String, Long> marks) {
        changes.delete(IndexStore.join(OPEN, key));
        changes.delete(IndexStore.join(keyOf(OF_IDENTITY, identity), key));
        marks.merge(COUNT + new ByteReader(key).readString(), -1L, Long::sum);
    }

    private void write(IndexStore.Changes changes, Map<String, Long> next) {
        store.write(changes, next);
        marks = next;
    }

    private static byte[] keyOf(byte[] kind, String text) {
        return new ByteWriter(48).writeRaw(kind).writeString(text).toBytes();
    }

    private static String shortened(ObjectNode letter) {
        letter.properties().forEach(field -> {
            String text = field.getValue().isTextual()
                    ? field.getValue().asText()
                    : field.getValue().toString();
            if (text.length() > LONGEST_SHOWN) {
                field.setValue(letter.textNode(text.substring(0, LONGEST_SHOWN) + "..."));
            }
        });
        return letter.toString();
    }

    /** Of one reason, or of all if it is empty. */
    Page page(String reason, @Nullable String before) {
        Set<String> reasons = counts().keySet();
        if (!reason.isEmpty() && !reasons.contains(reason)) {
            throw RequestException.badInput(Messages.unknown("reason", reason, reasons));
        }
        NavigableMap<byte[], RawValue> byPlace = new TreeMap<>(Arrays::compareUnsigned);
        for (String listed : reason.isEmpty() ? reasons : Set.of(reason)) {
            int most = byPlace.size() + PAGE + 1;
            store.scanBack(keyOf(OPEN, listed), Cursors.placeOf(before), (place, value) -> {
                ByteReader in = new ByteReader(value);
                in.skip(in.readCount());
                byPlace.put(place, new RawValue(in.readString()));
                return byPlace.size() < most;
            });
        }
        List<Map.Entry<byte[], RawValue>> newest =
                byPlace.descendingMap().entrySet().stream().limit(PAGE).toList();
        return new Page(
                newest.stream().map(Map.Entry::getValue).toList(),
                byPlace.size() > PAGE ? Cursors.textOf(newest.get(PAGE - 1).getKey()) : null);
    }

    @Override
    public void close() {
        store.close();
    }
}
