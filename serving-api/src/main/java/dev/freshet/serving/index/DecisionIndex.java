package dev.freshet.serving.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.util.RawValue;
import dev.freshet.decoding.Times;
import dev.freshet.engine.control.ControlRecord;
import dev.freshet.engine.control.Erasures;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.index.Generations;
import dev.freshet.kafka.index.IndexStore;
import dev.freshet.kafka.index.TopicFollower;
import dev.freshet.policy.labels.Label;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The records of all scorers' topics, by id, key, outcome and time. One thread writes, and any may search. */
final class DecisionIndex implements TopicFollower.Index, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DecisionIndex.class);
    private static final String ERASURES = "erasures";
    private static final byte[] NOTHING = {};
    private static final int MOST_SEEKS = 50_000;
    private static final int LARGEST_PAGE_BYTES = 8 << 20;
    private static final int ERASED_AT_ONCE = 10_000;
    private static final long IDLE_WRITE_MILLIS = 60_000;

    /** What a topic holds. */
    record Topic(String scorer, byte kind) {}

    /** Some decisions, the newest first, and where to go on if there may be more. */
    record Page(List<Decision> decisions, @Nullable String next) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Stored(byte[] place, long writtenAt, byte[] json) {
        byte kind() {
            return place[0];
        }
    }

    private final Generations generations;
    private final Map<String, Topic> topics;
    private final Erasures erasures;
    private long writtenAt;
    private boolean warned;

    DecisionIndex(Generations generations, Map<String, Topic> topics, Erasures erasures) {
        this.generations = generations;
        this.topics = topics;
        this.erasures = erasures;
    }

    @Override
    public Map<String, Long> marks() {
        return generations.marks();
    }

    @Override
    public long since() {
        return generations.keptSince();
    }

    @Override
    public void take(List<ConsumerRecord<byte[], byte[]>> records, Map<String, Long> positions) {
        int erased = erasures.count();
        // An empty index has nothing to erase.
        long done = marks().getOrDefault(ERASURES, (long) erased);
        erase((int) done, erased);
        IndexStore.Changes changes = new IndexStore.Changes();
        long newest = 0;
        for (ConsumerRecord<byte[], byte[]> record : records) {
            add(record, changes);
            newest = Math.max(newest, record.timestamp());
        }
        if (!records.isEmpty() || done != erased || System.currentTimeMillis() - writtenAt > IDLE_WRITE_MILLIS) {
            Map<String, Long> reached = new HashMap<>(positions);
            reached.put(ERASURES, (long) erased);
            generations.write(changes, reached, newest);
            writtenAt = System.currentTimeMillis();
        }
    }

    private void add(ConsumerRecord<byte[], byte[]> record, IndexStore.Changes changes) {
        Topic topic = requireNonNull(topics.get(record.topic()));
        Logged logged;
        try {
            logged = Logged.of(Objects.requireNonNullElse(record.value(), NOTHING));
        } catch (RequestException foreign) {
            if (!warned) {
                LOG.warn(
                        "The index leaves out records that are no scores, the first at {}-{}@{}",
                        record.topic(),
                        record.partition(),
                        record.offset());
            }
            warned = true;
            return;
        }
        byte[] event = DecisionKeys.event(logged.time(), logged.id());
        if (erasures.covers(logged.keys(), logged.time())) {
            remove(topic.scorer(), event, changes);
            return;
        }
        changes.put(
                keyOf(
                        topic.scorer(),
                        event,
                        new ByteWriter(16)
                                .writeByte(topic.kind())
                                .writeInt(record.partition())
                                .writeLong(record.offset())
                                .toBytes()),
                new ByteWriter(record.value().length + Long.BYTES)
                        .writeLong(record.timestamp())
                        .writeRaw(record.value())
                        .toBytes());
        DecisionKeys.listsOf(topic.scorer(), logged)
                .forEach(list -> changes.put(IndexStore.join(list, event), NOTHING));
    }

    private static byte[] keyOf(String scorer, byte[] event, byte[] place) {
        return IndexStore.join(IndexStore.join(DecisionKeys.records(scorer), event), place);
    }

    private void erase(int from, int to) {
        IndexStore.Changes changes = new IndexStore.Changes();
        List<String> scorers =
                topics.values().stream().map(Topic::scorer).distinct().toList();
        int removed = 0;
        for (int number = from; number < to; number++) {
            ControlRecord.Erased erased = erasures.get(number);
            Object key = requireNonNull(Values.read(new ByteReader(erased.key())));
            for (String scorer : scorers) {
                EventList list = new EventList(generations.stores(), DecisionKeys.byKey(scorer, erased.entity(), key));
                for (byte[] event = list.lastBelow(DecisionKeys.before(erased.at() + 1));
                        event != null;
                        event = list.lastBelow(event)) {
                    remove(scorer, event, changes);
                    if (++removed % ERASED_AT_ONCE == 0) {
                        generations.writeEverywhere(changes);
                        changes = new IndexStore.Changes();
                    }
                }
            }
        }
        if (!changes.isEmpty()) {
            generations.writeEverywhere(changes);
        }
    }

    /** It leaves a mark, since a call's record lacks the keys that are looked up, and may come later. */
    private void remove(String scorer, byte[] event, IndexStore.Changes changes) {
        for (Stored stored : recordsOf(scorer, event)) {
            if (stored.kind() != DecisionKeys.ERASED) {
                changes.delete(keyOf(scorer, event, stored.place()));
                DecisionKeys.listsOf(scorer, Logged.of(stored.json()))
                        .forEach(list -> changes.delete(IndexStore.join(list, event)));
            }
        }
        changes.put(keyOf(scorer, event, new byte[] {DecisionKeys.ERASED}), new byte[Long.BYTES]);
    }

    /** It is given the label of each id. */
    Page search(DecisionQuery query, Function<String, Label.Truth> labels) {
        List<EventList> lists = query.lists().stream()
                .map(prefix -> new EventList(generations.stores(), prefix))
                .toList();
        byte[] floor = query.from() == null ? NOTHING : DecisionKeys.before(query.from());
        byte[] bound = Cursors.placeOf(query.before());
        if (query.to() != null && Arrays.compareUnsigned(DecisionKeys.before(query.to()), bound) < 0) {
            bound = DecisionKeys.before(query.to());
        }
        List<Decision> found = new ArrayList<>();
        long bytes = 0;
        // The lists take turns, and each skips to the last event that the one before has.
        byte[] candidate = null;
        for (int seeks = 0, agreeing = 0; seeks < MOST_SEEKS; seeks++) {
            byte[] event = lists.get(seeks % lists.size()).lastBelow(bound);
            if (event == null || Arrays.compareUnsigned(event, floor) < 0) {
                return new Page(found, null);
            }
            agreeing = Arrays.equals(event, candidate) ? agreeing + 1 : 1;
            candidate = event;
            bound = IndexStore.after(event);
            if (agreeing == lists.size()) {
                if (found.size() == query.limit() || bytes > LARGEST_PAGE_BYTES) {
                    break;
                }
                Label.Truth truth = labels.apply(DecisionKeys.idOf(event));
                boolean wanted = query.labelled() == null || query.labelled() == (truth != Label.Truth.UNKNOWN);
                List<Stored> records = wanted ? recordsOf(query.scorer(), event) : List.of();
                bytes += records.stream()
                        .mapToLong(stored -> stored.json().length)
                        .sum();
                decisionOf(records, truth).ifPresent(found::add);
                bound = event;
            }
        }
        return new Page(found, Cursors.textOf(bound));
    }

    /** Gives out each event's score in the stream, from the newest before one time down to another. */
    void forEachScore(String scorer, long from, long to, Consumer<byte[]> receiver) {
        byte[] floor = DecisionKeys.before(from);
        long since = since();
        List<IndexStore> stores = new ArrayList<>(generations.stores());
        Collections.reverse(stores);
        for (IndexStore store : stores) {
            byte[][] last = {NOTHING};
            store.scanBack(DecisionKeys.records(scorer), DecisionKeys.before(to), (rest, value) -> {
                byte[] event = DecisionKeys.eventIn(rest);
                boolean within = Arrays.compareUnsigned(event, floor) >= 0;
                if (within
                        && rest[event.length] == DecisionKeys.IN_STREAM
                        && !Arrays.equals(event, last[0])
                        && new ByteReader(value).readLong() >= since) {
                    last[0] = event;
                    receiver.accept(Arrays.copyOfRange(value, Long.BYTES, value.length));
                }
                return within;
            });
        }
    }

    private Optional<Decision> decisionOf(List<Stored> records, Label.Truth truth) {
        long since = since();
        if (records.stream().allMatch(stored -> stored.writtenAt() < since)
                || records.get(0).kind() == DecisionKeys.ERASED) {
            return Optional.empty();
        }
        List<Logged> all =
                records.stream().map(stored -> Logged.of(stored.json())).toList();
        Map<String, Object> keys = new TreeMap<>();
        all.forEach(logged -> keys.putAll(logged.keys()));
        Logged first = all.get(0);
        // An erasure holds at once, also before the writer has come to it.
        return erasures.covers(keys, first.time())
                ? Optional.empty()
                : Optional.of(new Decision(
                        first.id(),
                        Times.format(first.time()),
                        keys,
                        first.decision(),
                        truth.number(),
                        ofKind(records, DecisionKeys.RETURNED),
                        ofKind(records, DecisionKeys.IN_STREAM)));
    }

    private static List<RawValue> ofKind(List<Stored> records, byte kind) {
        return records.stream()
                .filter(stored -> stored.kind() == kind)
                .map(stored -> new RawValue(new String(stored.json(), UTF_8)))
                .toList();
    }

    private List<Stored> recordsOf(String scorer, byte[] event) {
        Map<byte[], Stored> byPlace = new TreeMap<>(Arrays::compareUnsigned);
        byte[] prefix = keyOf(scorer, event, NOTHING);
        generations
                .stores()
                .forEach(store -> store.scan(prefix, (place, value) -> {
                    byPlace.put(
                            place,
                            new Stored(
                                    place,
                                    new ByteReader(value).readLong(),
                                    Arrays.copyOfRange(value, Long.BYTES, value.length)));
                    return true;
                }));
        return List.copyOf(byPlace.values());
    }

    @Override
    public void close() {
        generations.close();
    }
}
