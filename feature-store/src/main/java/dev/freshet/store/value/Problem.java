package dev.freshet.store.value;

/**
 * Stands where a read has no value for a reason: it has expired, or computing it failed.
 *
 * @param failure the cause, or empty for a value past its time to live
 */
public record Problem(String failure) {
    public static final Problem EXPIRED = new Problem("");

    public boolean isExpiry() {
        return failure.isEmpty();
    }
}
