package dev.freshet.serving.index;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.freshet.decoding.Json;
import dev.freshet.error.RequestException;
import dev.freshet.kafka.index.IndexStore;
import dev.freshet.kafka.index.TopicFollower;
import dev.freshet.kafka.streams.IndexLimits;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.labels.Label;
import dev.freshet.policy.labels.LabelReader;
import dev.freshet.policy.quality.QualityLedger;
import dev.freshet.store.state.Entry;
import dev.freshet.store.state.OrderedReader;
import dev.freshet.store.state.OrderedStore;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The ledgers of all scorers, in one store that follows their scores, decisions and labels. One thread writes, and any may read. */
public final class QualityIndex implements TopicFollower.Index, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(QualityIndex.class);
    private static final ObjectMapper JSON = new ObjectMapper(Json.FACTORY.copy());
    private static final String KEPT_SINCE = "kept since";
    private static final String FIRST = "first";
    private static final String SWEPT_AT = "swept at";
    private static final long DAY = Duration.ofDays(1).toMillis();
    private static final long HOUR = Duration.ofHours(1).toMillis();

    /** What a topic holds. */
    enum Kind {
        SCORES,
        DECISIONS,
        LABELS
    }

    /** One of a scorer's topics. */
    record Topic(ScorerPlan scorer, Kind kind) {}

    /** A pass over every entry that removes the old ones, a page at a time. */
    private final class Sweep {
        final Deque<QualityLedger> left = new ArrayDeque<>(ledgers.values());
        byte @Nullable [] after;

        boolean step(OrderedStore batch) {
            after = left.element().expire(batch, since(), after);
            if (after == null) {
                left.remove();
            }
            return left.isEmpty();
        }
    }

    private final IndexStore store;
    private final Map<String, Topic> topics;
    private final IndexLimits limits;
    private final LongSupplier clock;
    private final Map<String, QualityLedger> ledgers = new HashMap<>();
    private final Map<String, LabelReader> readers = new HashMap<>();
    private final Map<String, Long> marks;
    private @Nullable Sweep sweep;
    private long warnedAt;

    QualityIndex(IndexStore store, Map<String, Topic> topics, IndexLimits limits, LongSupplier clock) {
        this.store = store;
        this.topics = topics;
        this.limits = limits;
        this.clock = clock;
        for (Topic topic : topics.values()) {
            ledgers.putIfAbsent(topic.scorer().name(), new QualityLedger(topic.scorer()));
            readers.putIfAbsent(topic.scorer().name(), new LabelReader(topic.scorer()));
        }
        marks = new ConcurrentHashMap<>(store.marks());
        marks.putIfAbsent(KEPT_SINCE, clock.getAsLong() - limits.qualityDays() * DAY);
        marks.putIfAbsent(SWEPT_AT, clock.getAsLong());
    }

    @Override
    public Map<String, Long> marks() {
        return Map.copyOf(marks);
    }

    /** It has all that was written from this time on. */
    @Override
    public long since() {
        return requireNonNull(marks.get(KEPT_SINCE));
    }

    @Override
    public void take(List<ConsumerRecord<byte[], byte[]>> records, Map<String, Long> positions) {
        startSweepIfDue();
        if (records.isEmpty() && sweep == null) {
            return;
        }
        IndexStore.Changes changes = new IndexStore.Changes();
        OrderedStore batch = over(changes);
        try {
            // It scans the store alone, so it goes before this batch's changes.
            if (sweep != null && sweep.step(batch)) {
                sweep = null;
                marks.put(SWEPT_AT, clock.getAsLong());
            }
            records.forEach(record -> add(record, batch));
            ledgers.values().forEach(ledger -> ledger.flush(batch));
        } finally {
            ledgers.values().forEach(QualityLedger::discard);
        }
        Map<String, Long> reached = new HashMap<>(marks);
        reached.putAll(positions);
        store.write(changes, reached);
        marks.putAll(positions);
    }

    /** Once a day, or each hour while it is too large, when it gives up a quarter of its time. */
    private void startSweepIfDue() {
        long now = clock.getAsLong();
        long idle = now - requireNonNull(marks.get(SWEPT_AT));
        boolean full = sweep == null && idle > HOUR && store.bytes() > limits.bytes();
        if (full || (sweep == null && idle > DAY)) {
            long oldest = Math.max(since(), now - limits.qualityDays() * DAY);
            long used = Math.max(oldest, marks.getOrDefault(FIRST, oldest));
            marks.put(KEPT_SINCE, full ? used + (now - used) / 4 : oldest);
            sweep = new Sweep();
        }
    }

    private void add(ConsumerRecord<byte[], byte[]> record, OrderedStore batch) {
        Topic topic = requireNonNull(topics.get(record.topic()));
        QualityLedger ledger = ledgerOf(topic.scorer().name());
        byte[] json = Objects.requireNonNullElse(record.value(), new byte[0]);
        marks.merge(FIRST, record.timestamp(), Math::min);
        try {
            if (topic.kind() == Kind.LABELS) {
                ledger.add(
                        batch,
                        requireNonNull(readers.get(topic.scorer().name())).read(json, record.timestamp()),
                        record.timestamp());
            } else {
                ledger.add(
                        batch,
                        Json.<JsonNode>readObject(json, JSON::readTree),
                        record.timestamp(),
                        topic.kind() == Kind.DECISIONS);
            }
        } catch (RequestException foreign) {
            if (topic.kind() == Kind.LABELS) {
                ledger.refuse();
            }
            if (clock.getAsLong() - warnedAt > HOUR) {
                warnedAt = clock.getAsLong();
                LOG.warn(
                        "Quality leaves out the record at {}-{}@{}, and any like it: {}",
                        record.topic(),
                        record.partition(),
                        record.offset(),
                        foreign.getMessage());
            }
        }
    }

    private OrderedStore over(IndexStore.Changes changes) {
        return new OrderedStore() {
            @Override
            public byte @Nullable [] get(byte[] key) {
                return changes.over(store, key);
            }

            @Override
            public void put(byte[] key, byte[] value) {
                changes.put(key, value);
            }

            @Override
            public void delete(byte[] key) {
                changes.delete(key);
            }

            @Override
            public List<Entry> scan(byte[] from, byte[] to, int limit) {
                return store.scan(from, to, limit);
            }
        };
    }

    public QualityLedger ledgerOf(String scorer) {
        return requireNonNull(ledgers.get(scorer));
    }

    public OrderedReader store() {
        return store;
    }

    public Label.Truth truthOf(String scorer, String id) {
        return ledgerOf(scorer).truthOf(store, id);
    }

    @Override
    public void close() {
        store.close();
    }
}
