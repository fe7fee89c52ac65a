package dev.freshet.engine.time;

/**
 * A place in the history of the policies and lists. An event is given one as it arrives, and whatever decides it, then or
 * later, decides as of that.
 *
 * @param lastChange the time of the last change that counts. No two changes have the same
 * @param clock the wall time by which a list's entries expire
 */
public record PolicyTime(long lastChange, long clock) {
    /** Before every change. */
    public static final PolicyTime START = new PolicyTime(0, 0);

    public boolean isStart() {
        return lastChange == 0;
    }
}
