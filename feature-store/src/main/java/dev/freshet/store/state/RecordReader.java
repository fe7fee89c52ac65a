package dev.freshet.store.state;

import org.jspecify.annotations.Nullable;

/** Reads one partition's records. Callers never change the arrays that they pass or get. */
public interface RecordReader {
    byte @Nullable [] get(byte[] key);
}
