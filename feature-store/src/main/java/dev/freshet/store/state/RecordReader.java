package dev.freshet.store.state;

import org.jspecify.annotations.Nullable;

/** Reads one partition's records. Callers never change the arrays that they pass or get. */
public interface RecordReader {
    byte @Nullable [] get(byte[] key);

    /** Where its readers may keep what they work out, if anywhere. */
    default @Nullable Memo memo() {
        return null;
    }
}
