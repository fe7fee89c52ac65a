package dev.freshet.pipeline.definition;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stream of events. Durations are in milliseconds.
 *
 * @param idColumn null if events have no id
 * @param zone of times that name none
 * @param history null for the default
 * @param futureLimit how far past the wall clock an event's time may be
 * @param maxLag how far behind its features may be before they are marked */
public record SourceSpec(
        String name,
        List<ColumnSpec> columns,
        int timeColumn,
        @Nullable Integer idColumn,
        String zone,
        long grace,
        @Nullable Long history,
        long futureLimit,
        long maxLag) {}
