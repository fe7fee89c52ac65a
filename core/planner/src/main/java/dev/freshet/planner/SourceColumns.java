package dev.freshet.planner;

import com.fasterxml.jackson.databind.JsonNode;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Signature;
import dev.freshet.definition.SourceSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The columns of the sources that read topics, over all of a version's revisions. A column keeps its place for good, and new ones
 * go last. So an event that an older instance has decoded is the start of what a newer one would make of it.
 */
final class SourceColumns {
    private final Map<String, List<ColumnSpec>> columns = new HashMap<>();
    private final Map<String, Set<Integer>> widths = new HashMap<>();
    private final Map<String, Set<String>> retired = new HashMap<>();
    private final Map<String, SourceSpec> latest = new HashMap<>();

    /** Takes a revision's sources, and returns them with all the columns so far. Those that it does not declare are optional. */
    List<SourceSpec> add(JsonNode pipeline) {
        return PipelineJson.sourcesIn(pipeline).stream()
                .map(source -> {
                    SourceSpec whole = PipelineJson.readsTopics(pipeline, source) ? widened(source) : source;
                    latest.put(source.name(), whole);
                    return whole;
                })
                .toList();
    }

    private SourceSpec widened(SourceSpec source) {
        Map<String, ColumnSpec> all = new LinkedHashMap<>();
        columns.getOrDefault(source.name(), List.of()).forEach(column -> all.put(column.name(), column.optional()));
        source.columns().forEach(column -> all.put(column.name(), column));
        columns.put(source.name(), List.copyOf(all.values()));
        widths.computeIfAbsent(source.name(), any -> new TreeSet<>()).add(all.size());
        Set<String> undeclared = new HashSet<>(all.keySet());
        source.columns().forEach(column -> undeclared.remove(column.name()));
        retired.put(source.name(), undeclared);
        return source.withColumns(List.copyOf(all.values()));
    }

    /** The columns of a source in use that only other revisions declare. */
    Set<String> retiredOf(SourceSpec source) {
        return retired.getOrDefault(source.name(), Set.of());
    }

    /** A source as this instance reads it: as its own pipeline says, or else as the last revision that had it. */
    SourceSpec inUse(SourceSpec source) {
        return latest.getOrDefault(source.name(), source);
    }

    /** How many columns a source has had, in rising order. */
    List<Integer> widthsOf(SourceSpec source) {
        return List.copyOf(
                widths.getOrDefault(source.name(), Set.of(source.columns().size())));
    }

    /** By source, why it cannot share state with that of an earlier revision, each as the end of a sentence about its pipeline. */
    static Map<String, List<String>> misfits(JsonNode earlier, JsonNode pipeline) {
        Map<String, List<String>> misfits = new TreeMap<>();
        for (SourceSpec before : PipelineJson.sourcesIn(earlier)) {
            PipelineJson.sourcesIn(pipeline).stream()
                    .filter(source -> source.name().equals(before.name()))
                    .flatMap(source -> Difference.changes(fixedOf(earlier, before), fixedOf(pipeline, source)).stream())
                    .filter(change -> change.before() != null && change.after() != null)
                    .forEach(change -> misfits.computeIfAbsent(before.name(), any -> new ArrayList<>())
                            .add(change.describe()));
        }
        return misfits;
    }

    private static Map<String, String> fixedOf(JsonNode pipeline, SourceSpec source) {
        String of = " of source " + source.name();
        Map<String, String> fixed = new HashMap<>();
        source.columns()
                .forEach(column -> fixed.put("the type of column " + column.name() + of, Signature.typeOf(column)));
        fixed.put(
                "the kind" + of, PipelineJson.readsTopics(pipeline, source) ? "read from topics" : "made from others");
        if (PipelineJson.readsTopics(pipeline, source)) {
            fixed.put("the events" + of, StoredIds.meaningOf(source).substring(2));
        }
        return fixed;
    }
}
