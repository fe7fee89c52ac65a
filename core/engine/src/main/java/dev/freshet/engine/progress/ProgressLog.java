package dev.freshet.engine.progress;

import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * One instance's reading of the progress log, for one thread. The log's start is deleted as it grows. So a checkpoint
 * sums it up now and then, and a reader that starts later than offset 0 trusts nothing until it has found one.
 */
public final class ProgressLog {
    private final ProgressTracker tracker;
    private final int checkpointEntries;
    private final NavigableSet<Long> checkpoints = new TreeSet<>();

    /** By offset, what has been read while no checkpoint had. */
    private final NavigableMap<Long, LogEntry> early = new TreeMap<>();

    private @Nullable ReportSum sum;
    private long start;
    private long position;
    private int sinceCheckpoint;

    /** A reading for a tracker, which wants a checkpoint after so many entries. Call {@link #startAt} first. */
    public ProgressLog(ProgressTracker tracker, int checkpointEntries) {
        this.tracker = tracker;
        this.checkpointEntries = checkpointEntries;
    }

    /** Begins at the log's first offset: at the start, or after falling behind its deletion. */
    public void startAt(long offset) {
        start = offset;
        position = offset;
        early.clear();
        sum = offset == 0 ? tracker.newSum() : null;
    }

    /** The offset after the last entry that it has taken. */
    public long position() {
        return position;
    }

    /** Takes the next committed entry. */
    public void accept(long offset, byte[] record) {
        LogEntry entry = LogEntry.read(record);
        position = offset + 1;
        sinceCheckpoint++;
        if (!entry.isCheckpoint()) {
            add(offset, entry);
            return;
        }
        sinceCheckpoint = 0;
        checkpoints.add(entry.sumsUpBelow());
        if (sum == null && entry.sumsUpBelow() >= start) {
            sum = tracker.newSum();
            entry.reports().forEach(sum::add);
            tracker.advance(sum, entry.sumsUpBelow());
            early.tailMap(entry.sumsUpBelow()).forEach(this::add);
            early.clear();
        }
    }

    private void add(long offset, LogEntry entry) {
        if (sum == null) {
            early.put(offset, entry);
        } else {
            entry.reports().forEach(sum::add);
        }
    }

    /** Lets the stages see what has been taken. Call it after each batch of entries. */
    public void publish() {
        if (sum != null) {
            tracker.advance(sum, position);
        }
    }

    /** A checkpoint to append, if one is due. Any instance may. */
    public Optional<LogEntry> checkpoint() {
        if (sum == null || sinceCheckpoint < checkpointEntries) {
            return Optional.empty();
        }
        sinceCheckpoint = 0;
        return Optional.of(new LogEntry(position, sum.toReports()));
    }

    /**
     * An offset below which the log may be deleted, each at most once. Entries stay until the stages have passed their
     * frontiers, so that an instance that starts during a backlog finds the way through it.
     */
    public OptionalLong deletableBelow() {
        Long offset = checkpoints.floor(tracker.neededFrom());
        if (offset == null) {
            return OptionalLong.empty();
        }
        checkpoints.headSet(offset, true).clear();
        return OptionalLong.of(offset);
    }
}
