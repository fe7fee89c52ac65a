package dev.freshet.store.state;

import dev.freshet.store.value.ByteWriter;

/** The kinds of record in a store. The first byte of a key tells which it is. */
public enum KeySpace {
    /** A stage's own progress. */
    STAGE('s'),
    /** The root of one key's timeline. */
    HEAD('h'),
    /** A sealed part of a timeline. */
    CHUNK('c'),
    /** Rows that have been added to timelines since those were last stored. */
    JOURNAL('j'),
    /** Pages of the ids and times of admitted events. */
    DEDUPLICATION('i'),
    /** How far one source partition's records have been admitted. */
    SOURCE_OFFSET('o'),
    /** Pages of lookups that wait, in the order of event time. */
    LOOKUPS_BY_TIME('t'),
    /** Pages of lookups that wait, in the order of arrival. */
    LOOKUPS_BY_ARRIVAL('a'),
    /** Pages of the event times of the lookups that wait in the order of arrival. */
    LOOKUP_TIMES('w'),
    /** Pages of the lookups that wait in the order of event time, and for a limited time, in the order of arrival. */
    LOOKUPS_BY_DEADLINE('d'),
    /** Pages of the lookups that wait for the sources to pass an instant. */
    TIMERS('m'),
    /** Pages of features that wait for the rest of their event's. */
    GATHERED('g');

    private final char tag;

    KeySpace(char tag) {
        this.tag = tag;
    }

    /** A writer that has begun a key of this kind. */
    public ByteWriter key() {
        return new ByteWriter(32).writeByte(tag);
    }
}
