package dev.freshet.store.timeline;

import dev.freshet.store.aggregate.Place;

/**
 * One event as a timeline holds it.
 *
 * @param tie orders events of the same time; see {@link Ties}
 * @param cells the columns in use, encoded
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed, and a copy would cost on every event.
public record Row(long time, byte[] tie, byte[] cells) implements Place {}
