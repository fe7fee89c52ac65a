package dev.freshet.store.timeline;

/**
 * The place in a timeline that a read is made from.
 *
 * @param tie rows of that time count up to and including this one
 * @param own the tie of the event that is being scored, for the windows that leave it out
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record Position(long time, byte[] tie, byte[] own) {
    /** At an event. */
    public static Position of(long time, byte[] tie) {
        return new Position(time, tie, tie);
    }

    /** After every event of a time. */
    public static Position after(long time) {
        return of(time, Ties.last());
    }
}
