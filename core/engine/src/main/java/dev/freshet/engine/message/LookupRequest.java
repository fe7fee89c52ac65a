package dev.freshet.engine.message;

import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;

/**
 * Asks the owner of a key for its features as of a firing's event: a point-in-time read.
 *
 * @param routedAt the wall time at which route read the event
 * @param lookup its index in the trigger's selection, unless it {@link #readsNothing}
 * @param carried segments of {@link FiringInputs} that travel on to score with the result
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record LookupRequest(Firing firing, long routedAt, int lookup, byte[] key, byte[] carried)
        implements KeepMessage {
    private static final int NOTHING = -1;

    /** For an event with no key to look up. It takes the same way as the others, so that progress covers it. */
    public static LookupRequest withoutKey(Firing firing, long routedAt, byte[] carried) {
        return new LookupRequest(firing, routedAt, NOTHING, new byte[0], carried);
    }

    public LookupRequest asLate() {
        return new LookupRequest(firing.asLate(), routedAt, lookup, key, carried);
    }

    public boolean readsNothing() {
        return lookup == NOTHING;
    }

    @Override
    public void writeTo(ByteWriter out) {
        writeFields(Tag.LOOKUP.writeTo(out));
    }

    /** The form in which it waits in a store. */
    public ByteWriter writeFields(ByteWriter out) {
        return firing.writeTo(out)
                .writeLong(routedAt)
                .writeSigned(lookup)
                .writeSized(key)
                .writeSized(carried);
    }

    public static LookupRequest readFields(ByteReader in) {
        return new LookupRequest(Firing.read(in), in.readLong(), (int) in.readSigned(), in.readSized(), in.readSized());
    }
}
