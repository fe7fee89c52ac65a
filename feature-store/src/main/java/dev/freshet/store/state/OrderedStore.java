package dev.freshet.store.state;

import java.util.List;

/** Records in the unsigned order of their keys. */
public interface OrderedStore extends RecordStore {
    /** Up to {@code limit} records with {@code from <= key <= to}. */
    List<Entry> scan(byte[] from, byte[] to, int limit);
}
