package dev.freshet.engine.progress;

import static java.util.Objects.requireNonNull;

import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** What the progress log's reports add up to. It is for the log's one reading thread. */
final class ReportSum {
    private final Map<SourcePartition, Progress> routed = new HashMap<>();
    private final Map<Hop, long[]> sent = new EnumMap<>(Hop.class);
    private final Map<Hop, long[]> read = new EnumMap<>(Hop.class);
    private final Report.Kept[] kept;
    private final BitSet admitting = new BitSet();
    private boolean routedChanged;

    ReportSum(int partitions, int triggers) {
        for (Hop hop : Hop.values()) {
            sent.put(hop, new long[partitions]);
            read.put(hop, new long[partitions]);
        }
        List<Report.Answered> nothing = Collections.nCopies(triggers, new Report.Answered(0, Progress.NEVER));
        kept = new Report.Kept[partitions];
        Arrays.setAll(kept, partition -> new Report.Kept(partition, 0, nothing));
    }

    void add(Report report) {
        if (report instanceof Report.Routed next) {
            routed.compute(next.partition(), (partition, known) -> merge(known, next));
            routedChanged = true;
        } else if (report instanceof Report.CaughtUp idle) {
            idle.partitions().stream()
                    .forEach(number -> routed.compute(
                            new SourcePartition(idle.topic(), number),
                            (partition, known) -> Objects.requireNonNullElse(known, Progress.SILENT)
                                    .alsoCaughtUpAt(idle.time())));
            routedChanged = true;
        } else if (report instanceof Report.Sent next) {
            raise(sent.get(next.hop()), next.partition(), next.offset());
        } else if (report instanceof Report.Read next) {
            raise(read.get(next.hop()), next.partition(), next.offset());
            if (next.hop() == Hop.ADMIT) {
                admitting.set(next.partition());
            }
        } else if (report instanceof Report.Kept next) {
            kept[next.partition()] = next;
        }
    }

    private static Progress merge(@Nullable Progress known, Report.Routed next) {
        Progress told = next.progress();
        if (known == null) {
            return told;
        }
        return switch (next.kind()) {
            case ADVANCED -> known.advancedBy(told);
            case REWOUND -> known.advancedBy(told).withNextOffset(told.nextOffset());
            // A heartbeat names no topic id.
            case INHERITED -> known.topicId() == SourceTopics.NO_ID ? known.advancedBy(told) : told.advancedBy(known);
        };
    }

    private static void raise(long @Nullable [] offsets, int partition, long offset) {
        requireNonNull(offsets)[partition] = Math.max(offsets[partition], offset);
    }

    /** Whether a source partition has moved since this was last asked. */
    boolean takeChange() {
        boolean changed = routedChanged;
        routedChanged = false;
        return changed;
    }

    /** Whether every admit partition has reported. */
    boolean hasEveryAdmit() {
        return admitting.cardinality() == kept.length;
    }

    Map<SourcePartition, Progress> routed() {
        return routed;
    }

    /** A copy of how far each of a stage's partitions must read to have all that has been sent to it. */
    long[] sentTo(Hop hop) {
        return requireNonNull(sent.get(hop)).clone();
    }

    IntToLongFunction readBy(Hop hop) {
        long[] offsets = requireNonNull(read.get(hop));
        return partition -> offsets[partition];
    }

    Report.Kept keptBy(int partition) {
        return kept[partition];
    }

    /** Reports that add up to the same. */
    List<Report> toReports() {
        List<Report> reports = new ArrayList<>(List.of(kept));
        routed.forEach((partition, progress) ->
                reports.add(new Report.Routed(partition, progress, Report.Routed.Kind.ADVANCED)));
        for (Hop hop : Hop.values()) {
            long[] offsets = sentTo(hop);
            for (int partition = 0; partition < kept.length; partition++) {
                reports.add(new Report.Sent(hop, partition, offsets[partition]));
                if (hop != Hop.ADMIT || admitting.get(partition)) {
                    reports.add(new Report.Read(hop, partition, readBy(hop).applyAsLong(partition)));
                }
            }
        }
        return reports;
    }
}
