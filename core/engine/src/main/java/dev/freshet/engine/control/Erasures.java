package dev.freshet.engine.control;

import dev.freshet.definition.Names;
import dev.freshet.engine.time.Progress;
import dev.freshet.planner.EventKeys;
import dev.freshet.planner.TimelinePlan;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * The entity keys that have been erased, numbered in the order of their control records. It is safe for many threads.
 *
 * <p>They are kept for good, so they are packed into arrays: about 25 bytes each and the key's own, where objects in a
 * map take over 200.
 */
public final class Erasures {
    private final List<String> entityNames = new ArrayList<>();

    /** The keys, one after another. */
    private byte[] keys = new byte[64];

    // By number: where the key starts, the place of its entity's name, and the latest time that it was erased at.
    private int[] starts = new int[8];
    private short[] entities = new short[8];
    private long[] times = new long[8];

    /** A hash table with linear probing, of one more than the number of each key's last erasure. */
    private int[] slots = new int[16];

    private volatile int count;

    public synchronized void add(ControlRecord.Erased erased) {
        int number = count;
        byte[] key = erased.key();
        if (!entityNames.contains(erased.entity())) {
            entityNames.add(erased.entity());
        }
        makeRoom(key.length);
        System.arraycopy(key, 0, keys, starts[number], key.length);
        starts[number + 1] = starts[number] + key.length;
        entities[number] = (short) entityNames.indexOf(erased.entity());
        int slot = slotOf(entities[number], key);
        times[number] = slots[slot] == 0 ? erased.at() : Math.max(erased.at(), times[slots[slot] - 1]);
        slots[slot] = number + 1;
        count = number + 1;
    }

    public int count() {
        return count;
    }

    /** The erasure of some number. */
    public synchronized ControlRecord.Erased get(int number) {
        return new ControlRecord.Erased(entityNames.get(entities[number]), keyOf(number), times[number]);
    }

    /** The earliest time of the erasures from some number on, or the greatest long. */
    public synchronized long earliestFrom(int first) {
        return Arrays.stream(times, first, count).min().orElse(Long.MAX_VALUE);
    }

    /** When any part of a key was last erased, or {@link Progress#NEVER}. */
    public long timeOf(List<String> keyEntities, byte[] key) {
        return timeOf(keyEntities, key, 0);
    }

    /** The same, for the parts that have an erasure from some number on. */
    public synchronized long timeOf(List<String> keyEntities, byte[] key, int first) {
        long latest = Progress.NEVER;
        Cells parts = new Cells().moveTo(key, 0);
        for (int part = 0; part < keyEntities.size(); part++) {
            int entity = entityNames.indexOf(keyEntities.get(part));
            int number = entity < 0 ? -1 : slots[slotOf(entity, parts.select(new int[] {part}))] - 1;
            latest = number < first ? latest : Math.max(latest, times[number]);
        }
        return latest;
    }

    /** Whether a row of this time must stay out of a key's timeline. */
    public boolean covers(TimelinePlan timeline, byte[] key, long time) {
        return count > 0 && time <= timeline.layout().erasedThrough(timeOf(timeline.entities(), key));
    }

    /** The key's slot, or the free one where it belongs. */
    private int slotOf(int entity, byte[] key) {
        for (int slot = Math.floorMod(Names.hash(key), slots.length); ; slot = (slot + 1) % slots.length) {
            int number = slots[slot] - 1;
            if (number < 0
                    || (entities[number] == entity
                            && Arrays.equals(keys, starts[number], starts[number + 1], key, 0, key.length))) {
                return slot;
            }
        }
    }

    private byte[] keyOf(int number) {
        return Arrays.copyOfRange(keys, starts[number], starts[number + 1]);
    }

    private void makeRoom(int keyBytes) {
        if (starts[count] + keyBytes > keys.length) {
            keys = Arrays.copyOf(keys, keys.length + keys.length / 4 + keyBytes);
        }
        if (count + 1 == starts.length) {
            int room = count + count / 4 + 2;
            starts = Arrays.copyOf(starts, room);
            entities = Arrays.copyOf(entities, room);
            times = Arrays.copyOf(times, room);
            slots = new int[2 * room];
            for (int number = 0; number < count; number++) {
                slots[slotOf(entities[number], keyOf(number))] = number + 1;
            }
        }
    }

    /** Whether a score with these keys, by the names of {@link EventKeys}, is of an event that has been erased. */
    public boolean covers(Map<String, Object> eventKeys, long time) {
        return count > 0
                && eventKeys.entrySet().stream()
                        .anyMatch(key -> time
                                <= timeOf(
                                        List.of(EventKeys.entityOf(key.getKey())),
                                        Values.encode(new Object[] {key.getValue()})));
    }
}
