package dev.freshet.store.state;

/** A key and its value. */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed, and a copy would cost on every event.
public record Entry(byte[] key, byte[] value) {}
