package dev.freshet.pipeline.plan;

import dev.freshet.pipeline.decoding.EventDecoder;
import dev.freshet.pipeline.definition.ColumnSpec;
import dev.freshet.pipeline.definition.SourceSpec;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/** A source, and the timelines that its events go to. Durations are in milliseconds. */
public final class SourcePlan {
    private static final long LONGEST_DEFAULT_HISTORY = Duration.ofDays(7).toMillis();

    private final int index;
    private final SourceSpec spec;
    private final EventDecoder decoder;
    private final List<TimelinePlan> timelines;
    private final long reach;
    private final long history;

    /** A plan whose {@code longestWindow} is 0 if the source has none. */
    SourcePlan(int index, SourceSpec spec, List<TimelinePlan> timelines, long longestWindow) {
        this.index = index;
        this.spec = spec;
        this.timelines = timelines;
        decoder = new EventDecoder(spec);
        reach = timelines.stream().mapToLong(TimelinePlan::reach).max().orElse(0);
        long usual = longestWindow == 0 ? LONGEST_DEFAULT_HISTORY : Math.min(longestWindow, LONGEST_DEFAULT_HISTORY);
        history = Objects.requireNonNullElse(spec.history(), usual);
    }

    /** Its place in {@link Plan#sources}. */
    public int index() {
        return index;
    }

    public String name() {
        return spec.name();
    }

    public SourceSpec spec() {
        return spec;
    }

    public EventDecoder decoder() {
        return decoder;
    }

    public List<TimelinePlan> timelines() {
        return timelines;
    }

    /** How far before the time of a read any of its windows goes. */
    public long reach() {
        return reach;
    }

    public long history() {
        return history;
    }

    /** Whether it feeds a table, for which no event is too old. */
    public boolean hasTable() {
        return timelines.stream().anyMatch(timeline -> timeline.layout().keepsLatest());
    }

    /** All that events between stages depend on. */
    String describe() {
        List<ColumnSpec> columns = spec.columns();
        Integer id = spec.idColumn();
        return "source " + name() + ": "
                + columns.stream().map(ColumnSpec::describe).toList() + ", timed by "
                + columns.get(spec.timeColumn()).name()
                + (id == null ? "" : ", identified by " + columns.get(id).name());
    }
}
