package dev.freshet.engine.route;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Event;
import dev.freshet.decoding.Formats;
import dev.freshet.decoding.Headers;
import dev.freshet.decoding.Json;
import dev.freshet.definition.ColumnSpec;
import dev.freshet.engine.control.ControlView;
import dev.freshet.engine.control.InForce;
import dev.freshet.engine.control.OffsetRanges;
import dev.freshet.engine.control.TopicAssignment;
import dev.freshet.engine.decision.Policies;
import dev.freshet.engine.event.DeadLetter;
import dev.freshet.engine.event.EventTags;
import dev.freshet.engine.event.OffsetGap;
import dev.freshet.engine.event.OffsetReset;
import dev.freshet.engine.event.Partitions;
import dev.freshet.engine.event.ReplayHeader;
import dev.freshet.engine.event.SourceRecord;
import dev.freshet.engine.message.RouteMessage;
import dev.freshet.engine.progress.ProgressTracker;
import dev.freshet.engine.progress.Report;
import dev.freshet.engine.stage.EnvelopeBuffer;
import dev.freshet.engine.stage.StageContext;
import dev.freshet.engine.stage.StageOutput;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.engine.time.Progress;
import dev.freshet.engine.time.SourcePartition;
import dev.freshet.engine.time.SourceTopics;
import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Values;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The first stage. It decodes and checks the records of some source partitions, sends each event to the admit partition
 * of its id, and reports each partition's {@link Progress}. It stores nothing, so users may add partitions.
 */
public final class RouteStage {
    /** A record that is stamped further back than this was not being decided when the stage before this one ended. */
    private static final long LONGEST_HANDOVER = Duration.ofHours(1).toMillis();

    private final StageContext context;
    private final ControlView control;
    private final Formats formats;
    private final StageOutput output;
    private final ProgressTracker progress;
    private final PromptScoring prompt;
    private final Policies policies;
    private final long startedAt;
    private final List<ScorerPlan> prompted;
    private final int partition;
    private final Map<String, Input> inputs = new HashMap<>();
    private final Map<SourcePlan, List<SourcePartition>> listed = new HashMap<>();

    /** The stage for the partition of this number in every source topic. */
    public RouteStage(
            StageContext context,
            ControlView control,
            Formats formats,
            ProgressTracker progress,
            PromptScoring prompt,
            Policies policies,
            int partition,
            StageOutput output) {
        this.context = context;
        this.control = control;
        this.formats = formats;
        this.progress = progress;
        this.partition = partition;
        this.output = output;
        this.prompt = prompt;
        this.policies = policies;
        startedAt = context.now();
        prompted = context.plan().scorers().stream().filter(prompt::covers).toList();
    }

    public void accept(
            String topic,
            long offset,
            long timestamp,
            byte @Nullable [] key,
            byte @Nullable [] value,
            Headers headers) {
        inputOf(topic).accept(offset, timestamp, key, value, headers);
    }

    /** Takes the news that a topic's next record does not follow its last. */
    public void reset(String topic, OffsetReset reset) {
        inputOf(topic).reset(reset);
    }

    /**
     * Whether it needs a commit though it may have had no record: to report a new offset, or so that the runtime
     * commits one past aborted records and the markers of transactions.
     */
    public boolean isDue() {
        findInputs();
        return inputs.values().stream().anyMatch(Input::isDue);
    }

    /** Sends and reports all that is held. It must be called before each commit. */
    public void flush() {
        inputs.values().forEach(Input::flush);
    }

    @SuppressWarnings("ReferenceEquality") // A list is replaced when the topics are described again.
    private void findInputs() {
        for (SourcePlan source : context.plan().topicSources()) {
            List<SourcePartition> all = context.topics().partitionsOf(source);
            if (listed.put(source, all) != all) {
                all.stream().filter(one -> one.partition() == partition).forEach(one -> inputOf(one.topic()));
            }
        }
    }

    private Input inputOf(String topic) {
        return inputs.computeIfAbsent(topic, Input::new);
    }

    /** One source partition. */
    private final class Input {
        final SourcePartition name;
        final List<SourcePlan> sources;
        final boolean inbox;
        final @Nullable String userTopic;
        long topicId;
        Outbox outbox;
        long nextOffset;
        boolean wentBack;
        long eventTime = Progress.NEVER;
        long routedAt = Progress.NEVER;

        /**
         * What this instance had read of it in the progress log, with this task's own reports. It may be out of date.
         */
        Progress known;

        long reportedOffset;
        boolean unreported = true;
        boolean rewound;

        long firstTime = Long.MAX_VALUE;

        @Nullable
        TopicAssignment assignment;

        @Nullable
        InForce inForce;

        OffsetRanges ranges = OffsetRanges.ALL;

        Input(String topic) {
            name = new SourcePartition(topic, partition);
            sources = context.topics().sourcesOf(topic);
            inbox = context.topics().isInbox(topic);
            userTopic = inbox ? null : control.assignment().originalOf(topic);
            topicId = context.topics().idOf(topic, false);
            outbox = newOutbox();
            known = progress.routed().of(name);
        }

        Outbox newOutbox() {
            return new Outbox(
                    new EnvelopeBuffer<>(context, output, new RouteMessage.Header(name, topicId, 0).toBytes()));
        }

        void accept(long offset, long timestamp, byte @Nullable [] key, byte @Nullable [] value, Headers headers) {
            if (offset < nextOffset || (nextOffset == 0 && !inbox)) {
                // The topic may have been deleted and created again.
                useId(context.topics().idOf(name.topic(), true));
            }
            SourceRecord record =
                    new SourceRecord(topicId, partition, offset, timestamp, context.now(), key, value, headers);
            confirmRanges();
            if (ranges.isArchive()) {
                SourceRecord original = SourceRecord.read(requireNonNull(value));
                if (ranges.takesFromArchive(original.topicId(), original.partition(), original.offset())) {
                    route(offset, original, false);
                }
            } else if (offset >= ranges.readFrom()) {
                route(offset, record, ranges.publishes(offset));
            }
            if (ranges.archives(offset) && record.fitsArchive()) {
                outbox.add(partition % context.partitions(), new RouteMessage.ForArchive(offset, record.toBytes()));
            }
            nextOffset = offset + 1;
            unreported = true;
        }

        void useId(long id) {
            flush();
            unreported = true;
            topicId = id;
            outbox = newOutbox();
            assignment = null;
        }

        void reset(OffsetReset reset) {
            useId(context.topics().idOf(name.topic(), false));
            nextOffset = reset.to();
            wentBack = true;
            // Every empty partition begins so, and admit has nothing to check then.
            if (reset.cause() != OffsetReset.Cause.UNREAD || reset.end() > 0 || topicId == SourceTopics.NO_ID) {
                if (known.nextOffset() > 0) {
                    outbox.broadcast(resumed());
                }
                outbox.broadcast(new RouteMessage.Reset(reset));
                long seen = known.topicId() == topicId ? known.nextOffset() : 0;
                OffsetGap gap = OffsetGap.at(reset, name, topicId, seen);
                if (gap != null && gap.firstNew() < seen) {
                    known = known.withNextOffset(gap.firstNew());
                    rewound = true;
                }
                rewound |= reset.to() < reset.from();
            }
        }

        RouteMessage resumed() {
            return new RouteMessage.Resumed(known.topicId(), known.nextOffset());
        }

        @SuppressWarnings("ReferenceEquality") // It is asked for each record.
        void confirmRanges() {
            TopicAssignment now = control.confirmedAssignment();
            if (now != assignment) {
                assignment = now;
                ranges = now.rangesOf(name, topicId);
                inForce = now.standing().inForce(context.plan());
            }
        }

        void route(long offset, SourceRecord record, boolean emitsResults) {
            for (SourcePlan source : sources) {
                // Below its cut, a new source's records are its backfill's.
                if (source.revision() <= ranges.revisionAt(offset)
                        && !requireNonNull(inForce).isGone(source, context.clock())) {
                    route(source, offset, record, emitsResults);
                }
            }
        }

        void route(SourcePlan source, long offset, SourceRecord record, boolean emitsResults) {
            long now = ranges.isArchive() ? context.now() : record.readAt();
            EventTags tags = EventTags.NONE;
            try {
                tags = inbox ? EventTags.of(record.headers()) : tags;
                ReplayHeader replay = inbox ? ReplayHeader.in(record.headers()) : null;
                Event event = replay != null && !counts(replay, source, offset)
                        ? null
                        : record.eventOf(
                                source,
                                userTopic,
                                formats,
                                (counted, complaint) -> reportLeftOut(source, offset, counted, complaint));
                if (event == null) {
                    return;
                }
                byte[] originalTie =
                        replay != null ? replay.original().tie() : ranges.isArchive() ? record.tie() : null;
                RouteMessage.Event message = new RouteMessage.Event(
                        originalTie,
                        offset,
                        source,
                        now,
                        event.time(),
                        (emitsResults ? withPolicyTime(tags, record, now) : tags.withoutResults())
                                .in(ranges.revisionAt(offset), List.of()),
                        event.cells());
                if (prompted.isEmpty() || inbox || !emitsResults) {
                    outbox.add(Partitions.of(event, context.partitions()), message);
                } else {
                    outbox.addLater(Partitions.of(event, context.partitions()), decide(event, message));
                }
                firstTime = Math.min(firstTime, event.time());
                eventTime = Math.max(eventTime, Math.min(event.time(), now));
                routedAt = now;
            } catch (RequestException refused) {
                byte[] letter = new DeadLetter(
                                source.name(), DeadLetter.Reason.INVALID, refused.getMessage(), tags.load())
                        .toJson(now, out -> {
                            DeadLetter.writeOrigin(out, name, offset);
                            record.writeEvidence(out, source);
                        });
                report(offset, letter);
            }
        }

        /**
         * The API has given its events their time. A record that was in its topic before this stage began may have had a
         * prompt decision just after it was written, so its repeat is decided as of then.
         */
        EventTags withPolicyTime(EventTags tags, SourceRecord record, long now) {
            if (tags.isRecordedCall() || !tags.policyTime().isStart()) {
                return tags;
            }
            PolicyTime time = policies.at(now);
            long written = record.timestamp();
            boolean mayRepeat =
                    !inbox && !prompted.isEmpty() && written < startedAt && written > startedAt - LONGEST_HANDOVER;
            return tags.asOf(
                    mayRepeat && !time.isStart()
                            ? new PolicyTime(Math.min(time.lastChange(), written), written)
                            : time);
        }

        /**
         * Starts an event's prompt decisions. The result waits for them, and names those that failed in the message.
         */
        Supplier<RouteMessage> decide(Event event, RouteMessage.Event message) {
            Map<ScorerPlan, BooleanSupplier> decisions = new LinkedHashMap<>(2);
            for (ScorerPlan scorer : prompted) {
                if (scorer.source().hasEventsOf(message.source())
                        && !message.source().isDelete(new Cells().moveTo(event.cells(), 0))) {
                    decisions.put(
                            scorer, prompt.decide(scorer, event, message.tags().policyTime(), name, message.offset()));
                }
            }
            return () -> {
                decisions.values().removeIf(BooleanSupplier::getAsBoolean);
                return decisions.isEmpty()
                        ? message
                        : message.with(message.tags().leaving(decisions.keySet()));
            };
        }

        /** Another version's replay counts here only if the original does not, and then closes the letter about that.
         */
        boolean counts(ReplayHeader replay, SourcePlan source, long offset) {
            if (replay.version() == control.assignment().version().id()) {
                return true;
            } else if (replay.isNeedless(source, formats)) {
                return false;
            }
            report(offset, DeadLetter.ofReplay(source.name(), replay.original().origin(), context.now()));
            return true;
        }

        /** Its letter has the event as it counts and not the record, so it cannot be replayed. */
        void reportLeftOut(SourcePlan source, long offset, Event event, RequestException complaint) {
            List<ColumnSpec> columns = source.spec().columns();
            report(
                    offset,
                    new DeadLetter(
                                    source.name(),
                                    DeadLetter.Reason.INVALID,
                                    "it counts, but without the columns that were added later: "
                                            + complaint.getMessage(),
                                    0)
                            .toJson(context.now(), out -> {
                                DeadLetter.writeOrigin(out, name, offset);
                                Json.writeValues(
                                        out,
                                        "event",
                                        columns.stream().map(ColumnSpec::label).toList(),
                                        Values.decode(event.cells(), columns.size()));
                            }));
        }

        void report(long offset, byte[] letter) {
            outbox.add(partition % context.partitions(), new RouteMessage.Refused(offset, letter));
        }

        /** The committed offset, or 0 if it is from before a reset or of an earlier topic of this name. */
        long readBelow() {
            long offset = context.topics().readBelow(name);
            wentBack &= offset > nextOffset;
            return !wentBack && context.topics().idOf(name.topic(), false) == topicId ? offset : 0;
        }

        boolean hasNews() {
            return unreported || readBelow() > reportedOffset;
        }

        boolean isDue() {
            return hasNews() || context.topics().hasUnread(name, nextOffset);
        }

        void flush() {
            if (!hasNews()) {
                return;
            }
            if (known.topicId() != topicId && known.topicId() != SourceTopics.NO_ID) {
                // This partition of admit reports that the topic was made again.
                outbox.add(partition % context.partitions(), resumed());
            }
            reportedOffset = Math.max(nextOffset, readBelow());
            Progress own = new Progress(
                    topicId,
                    reportedOffset,
                    eventTime,
                    routedAt,
                    context.topics().caughtUpAt(name, nextOffset),
                    firstTime);
            known = known.advancedBy(own);
            outbox.flush(new RouteMessage.ReadBelow(reportedOffset));
            output.report(
                    new Report.Routed(name, own, rewound ? Report.Routed.Kind.REWOUND : Report.Routed.Kind.ADVANCED));
            unreported = false;
            rewound = false;
        }
    }
}
