package dev.freshet.serving.index;

import dev.freshet.planner.EventKeys;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The keys of the index of decisions. Each is the prefix of a list and then an event, so every list is in the order of event time, and lists can be intersected by seeking.
 */
final class DecisionKeys {
    /** What follows the event in the list of records, before the record's place in its topic. */
    static final byte ERASED = 0;

    static final byte RETURNED = 1;
    static final byte IN_STREAM = 2;

    private DecisionKeys() {}

    /** All events. Its values are the records, each after the time at which it was written. */
    static byte[] records(String scorer) {
        return list('R', scorer).toBytes();
    }

    static byte[] byId(String scorer, String id) {
        return list('I', scorer).writeString(id).toBytes();
    }

    static byte[] byKey(String scorer, String entity, Object key) {
        return list('K', scorer).writeString(entity).writeString(key.toString()).toBytes();
    }

    static byte[] byOutcome(String scorer, String outcome) {
        return list('O', scorer).writeString(outcome).toBytes();
    }

    static byte[] byRule(String scorer, String rule) {
        return list('U', scorer).writeString(rule).toBytes();
    }

    static String idOf(byte[] event) {
        return new ByteReader(event).moveTo(event, Long.BYTES).readString();
    }

    /** The lists that a record's event is in, besides that of all. */
    static List<byte[]> listsOf(String scorer, Logged logged) {
        List<byte[]> lists = new ArrayList<>();
        lists.add(byId(scorer, logged.id()));
        logged.keys().forEach((name, key) -> lists.add(byKey(scorer, EventKeys.entityOf(name), key)));
        logged.rules().forEach(rule -> lists.add(byRule(scorer, rule)));
        if (logged.decision() != null) {
            lists.add(byOutcome(scorer, logged.decision()));
        }
        return lists;
    }

    private static ByteWriter list(char kind, String scorer) {
        return new ByteWriter(48).writeByte(kind).writeString(scorer);
    }

    static byte[] event(long time, String id) {
        return new ByteWriter(24).writeOrderedLong(time).writeString(id).toBytes();
    }

    /** Below every event of that time. */
    static byte[] before(long time) {
        return new ByteWriter(Long.BYTES).writeOrderedLong(time).toBytes();
    }

    /** The event that follows a list's prefix in a key. */
    static byte[] eventIn(byte[] rest) {
        ByteReader in = new ByteReader(rest);
        in.skip(Long.BYTES);
        in.skip(in.readCount());
        return Arrays.copyOf(rest, in.position());
    }
}
