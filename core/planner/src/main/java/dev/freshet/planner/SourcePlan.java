package dev.freshet.planner;

import dev.freshet.api.DefinitionException;
import dev.freshet.decoding.EventDecoder;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.definition.Origin;
import dev.freshet.definition.SourceSpec;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A stream of events, and the timelines that they go to. Durations are in milliseconds. It is one of three kinds:
 *
 * <ul>
 *   <li>it reads topics;
 *   <li>it is made from its parents' events as they are admitted, by a user's function or as their union (see {@link MappedEvents});
 *   <li>triggers produce it: the pairs of a join, the changes of a table, or a <i>level</i>, which is another source's events
 *       with looked-up values as more columns.
 * </ul>
 *
 * <p>The pieces of a later revision do not take events from a source that reads topics, but from its <i>backfill</i>. That has the
 * same events and a watermark of its own, which passes through their history first.
 */
public final class SourcePlan {
    /** The least time that events still in a producer are given to arrive. */
    public static final long LEAST_QUIET_PERIOD = 1000;

    private final int revision;
    private final List<Integer> widths;
    private final List<EventDecoder> recordDecoders;
    private final SourceSpec spec;
    private final int level;
    private final SourcePlan declared;
    private final @Nullable Origin origin;
    private final EventDecoder decoder;
    private final int deletedColumn;

    // The planner fills these in, and then calls finish.
    final List<TimelinePlan> timelines = new ArrayList<>();
    final List<SourcePlan> children = new ArrayList<>();
    final List<SourcePlan> levels = new ArrayList<>();
    final List<Trigger> producers = new ArrayList<>();

    final List<SourcePlan> parents = new ArrayList<>();

    final List<SourcePlan> backfills = new ArrayList<>();
    SourcePlan live = this;
    int index = -1;
    boolean feedsOthers;

    /** What a scorer of a later revision needs to be the same, to take these events. */
    String meaning = "";

    private Retention retention = Retention.NONE;
    private long grace;
    private long maxLag;

    /** A source as it was declared, or with {@code base}, that one's events with the columns of a level. */
    SourcePlan(
            int revision,
            SourceSpec spec,
            SourceColumns columns,
            @Nullable Origin origin,
            @Nullable SourcePlan base,
            int level) {
        this.revision = revision;
        widths = columns.widthsOf(spec);
        Set<String> retired = columns.retiredOf(spec);
        this.spec = spec;
        this.origin = origin;
        this.level = level;
        declared = base == null ? this : base;
        decoder = new EventDecoder(spec, retired);
        recordDecoders = widths.size() == 1
                ? List.of(decoder)
                : widths.stream()
                        .sorted(Comparator.reverseOrder())
                        .map(width -> new EventDecoder(withAddedColumnsTo(width), retired))
                        .toList();
        deletedColumn = spec.deletes() == null ? -1 : spec.deletes().column();
        declared.levels.add(this);
    }

    /** With the added columns optional, and those from some place on left out. */
    private SourceSpec withAddedColumnsTo(int width) {
        List<ColumnSpec> all = spec.columns();
        return spec.withColumns(IntStream.range(0, all.size())
                .mapToObj(place -> place < widths.get(0)
                        ? all.get(place)
                        : place < width
                                ? all.get(place).optional()
                                : all.get(place).leftOut())
                .toList());
    }

    void finish(Retention kept) {
        if (deletedColumn >= 0
                && withChildren()
                        .flatMap(source -> source.timelines.stream())
                        .anyMatch(timeline ->
                                timeline.source() != this && timeline.layout().keepsLatest())) {
            throw new DefinitionException(
                    "source '" + name() + "'",
                    "its deletes cannot reach the table of a source that is mapped from it; use where(...) on its own table");
        }
        retention = kept;
        grace = topicSources().mapToLong(source -> source.spec.grace()).max().orElseThrow();
        maxLag = topicSources().mapToLong(source -> source.spec.maxLag()).max().orElseThrow()
                + (isMadeByTriggers() ? 4 * quietPeriod() : 0);
    }

    /** Its place in {@link Plan#sources}. */
    public int index() {
        return index;
    }

    public String name() {
        return spec.name();
    }

    /** The revision that added it. */
    public int revision() {
        return revision;
    }

    public String piece() {
        return "source " + storedName();
    }

    String storedName() {
        return StoredIds.inRevision(isBackfill() ? name() + " backfilled" : name(), revision);
    }

    /** Whether it is another source's events from the start of their topics, for the pieces of a later revision. */
    public boolean isBackfill() {
        return live != this;
    }

    /** That other source, or else this one. */
    public SourcePlan live() {
        return live;
    }

    /** The sources of which this is the live one. */
    public List<SourcePlan> backfills() {
        return backfills;
    }

    /** Whether two have the same events, at whatever level and for whatever revision. */
    public boolean hasEventsOf(SourcePlan other) {
        return declared == other.declared || declared.name().equals(other.declared.name());
    }

    /** Whether its events go only to sliding and fixed windows, so that old ones matter to nothing. */
    public boolean feedsOnlyWindows() {
        return children.isEmpty()
                && !feedsOthers
                && timelines.stream().allMatch(timeline -> timeline.layout().keepsOnlyWindows());
    }

    /** How many columns its events have had, in rising order. */
    public List<Integer> widths() {
        return widths;
    }

    /**
     * Those to try in turn on a record of a topic. A column that a revision has added never makes a record invalid, since the
     * features that were there before must go on counting it. So each after the first leaves more of those columns out.
     */
    public List<EventDecoder> recordDecoders() {
        return recordDecoders;
    }

    public SourceSpec spec() {
        return spec;
    }

    /** The source whose events these are, without added columns. */
    public SourcePlan declared() {
        return declared;
    }

    /** As another has them. A level has the columns that its source had in its revision, and then its own. */
    public List<ColumnSpec> columnsSharedWith(SourcePlan other) {
        List<ColumnSpec> own = spec.columns();
        List<ColumnSpec> all = other.spec.columns();
        return IntStream.range(0, Math.min(own.size(), all.size()))
                .takeWhile(index -> own.get(index).name().equals(all.get(index).name()))
                .mapToObj(all::get)
                .toList();
    }

    public EventDecoder decoder() {
        return decoder;
    }

    public List<TimelinePlan> timelines() {
        return timelines;
    }

    /** The sources of which it is a parent. */
    public List<SourcePlan> children() {
        return children;
    }

    /** The trigger that adds this level's columns, if it has any. */
    public @Nullable Trigger enricher() {
        return level == 0 ? null : producers.get(0);
    }

    public boolean readsTopics() {
        return origin == null && level == 0;
    }

    /** Whether its events come from triggers, whose progress has allowed for disorder already. */
    public boolean isMadeByTriggers() {
        return parents.isEmpty() ? !readsTopics() : parents.stream().anyMatch(SourcePlan::isMadeByTriggers);
    }

    public Retention retention() {
        return retention;
    }

    /** The greatest of the sources that it comes from. */
    public long grace() {
        return grace;
    }

    /** How long after an event a partition must still have nothing to read, for nothing earlier to be expected from it. */
    public long quietPeriod() {
        return Math.max(grace, LEAST_QUIET_PERIOD);
    }

    public long maxLag() {
        return maxLag;
    }

    public boolean isDelete(Cells event) {
        return deletedColumn >= 0 && Boolean.TRUE.equals(Values.read(event.at(deletedColumn)));
    }

    /** The triggers that make its events, if it has no parent and reads no topics. */
    public List<Trigger> producers() {
        return producers;
    }

    /** The source that a user's function makes it from, or the members of a union, or none. */
    public List<SourcePlan> parents() {
        return parents;
    }

    public boolean isUnion() {
        return origin instanceof Origin.Union;
    }

    int level() {
        return level;
    }

    @Nullable
    Origin origin() {
        return origin;
    }

    /** The optional columns that its timelines are keyed by. */
    public List<Integer> optionalKeys() {
        return timelines.stream()
                .flatMap(TimelinePlan::keyColumns)
                .distinct()
                .filter(column -> !spec.columns().get(column).required())
                .toList();
    }

    /** The sources with topics whose events its own are made from. */
    public Stream<SourcePlan> roots() {
        return declared.readsTopics()
                ? Stream.of(declared)
                : !declared.parents.isEmpty()
                        ? declared.parents.stream().flatMap(SourcePlan::roots)
                        : declared.producers.stream()
                                .flatMap(producer -> producer.triggeringSources().stream())
                                .flatMap(SourcePlan::roots)
                                .distinct();
    }

    /** The sources that this one waits for. */
    Stream<SourcePlan> upstream() {
        return !parents.isEmpty()
                ? parents.stream()
                : producers.stream()
                        .flatMap(producer -> producer.awaitedSources().stream())
                        .distinct();
    }

    /** The sources with topics that it depends on, for its events or for what is looked up for them. */
    public Stream<SourcePlan> topicSources() {
        return readsTopics() ? Stream.of(this) : upstream().flatMap(SourcePlan::topicSources);
    }

    /** It, and all that users' functions make from it. */
    Stream<SourcePlan> withChildren() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(SourcePlan::withChildren));
    }

    boolean descendsFrom(SourcePlan other) {
        return hasEventsOf(other) || parents.stream().anyMatch(parent -> parent.descendsFrom(other));
    }
}
