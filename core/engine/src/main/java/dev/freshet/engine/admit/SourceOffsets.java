package dev.freshet.engine.admit;

import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.RecordStore;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.Format;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * How far one admit partition has been sent each source partition, so that it drops what route reads a second time.
 * Each has a record of its own, so a commit writes only those that it had envelopes from.
 */
final class SourceOffsets {
    /** @param topicId tells a topic from an earlier one of the same name, whose offsets mean nothing for it */
    record Place(long topicId, long nextOffset) {
        Place advancedTo(long id, long offset) {
            return new Place(id, id == topicId ? Math.max(nextOffset, offset) : offset);
        }
    }

    private final RecordStore store;
    private final Map<SourcePartition, Place> places = new HashMap<>();
    private final Set<SourcePartition> changed = new HashSet<>();

    SourceOffsets(RecordStore store) {
        this.store = store;
    }

    Place of(SourcePartition partition) {
        return places.computeIfAbsent(partition, any -> {
            byte[] record = store.get(keyOf(partition));
            ByteReader in = record == null ? null : Format.reader(record);
            return in == null ? new Place(SourceTopics.NO_ID, 0) : new Place(in.readLong(), in.readUnsigned());
        });
    }

    void put(SourcePartition partition, Place place) {
        places.put(partition, place);
        changed.add(partition);
    }

    void flush() {
        for (SourcePartition partition : changed) {
            Place place = of(partition);
            store.put(
                    keyOf(partition),
                    Format.writer(20)
                            .writeLong(place.topicId())
                            .writeUnsigned(place.nextOffset())
                            .toBytes());
        }
        changed.clear();
    }

    private static byte[] keyOf(SourcePartition partition) {
        return partition.writeTo(KeySpace.SOURCE_OFFSET.key()).toBytes();
    }
}
