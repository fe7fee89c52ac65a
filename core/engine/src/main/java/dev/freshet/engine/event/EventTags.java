package dev.freshet.engine.event;

import static java.util.Objects.requireNonNull;

import dev.freshet.decoding.Headers;
import dev.freshet.engine.time.PolicyTime;
import dev.freshet.error.RequestException;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.StoredIds;
import dev.freshet.planner.Trigger;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Format;
import java.util.Collection;
import java.util.List;

/**
 * What an inbox record's header says about its event: who wrote it, and whether to score it.
 *
 * @param load the id of the load that wrote it, or 0
 * @param emitsResults whether it is scored and published, and not only counted
 * @param call the stamp of the Score call that recorded it, or 0: a hash of the scorer's name above the wall time
 * @param undecided the stored ids of the scorers whose prompt decisions have failed, and are left to the score stage
 * @param policyTime what it is decided as of
 * @param revision the last whose pieces it is for
 * @param switched the indexes of the scorers' and publications' triggers that fire for it though they are not of the first revision,
 *     or do not though they are. Admit says so once, so that the event has one result however often it passes
 */
public record EventTags(
        long load,
        boolean emitsResults,
        long call,
        List<Integer> undecided,
        PolicyTime policyTime,
        int revision,
        List<Integer> switched) {
    public static final EventTags NONE = new EventTags(0, true);

    private static final String HEADER = "freshet";
    private static final int TIME_BITS = 44;
    private static final int EMITS_RESULTS = 1;
    private static final int HAS_UNDECIDED = 2;
    private static final int IS_REVISED = 4;
    private static final int HAS_POLICY_TIME = 8;

    /** A stamp is written in the place of a load's id, above all of those. */
    private static final long CALL = 1L << 62;

    public EventTags(long load, boolean emitsResults) {
        this(load, emitsResults, 0, List.of(), PolicyTime.START, 0, List.of());
    }

    /** Those of an event that a call to a scorer records at a wall time. */
    public static EventTags ofCall(ScorerPlan scorer, long now) {
        return new EventTags(
                0,
                true,
                CALL | (StoredIds.of(scorer) & 0x3FFFFL) << TIME_BITS | now,
                List.of(),
                PolicyTime.START,
                0,
                List.of());
    }

    public boolean isRecordedCall() {
        return call != 0;
    }

    /** The part of a call's stamp that stands for its scorer. */
    public static long scorerOf(long stamp) {
        return stamp >> TIME_BITS;
    }

    public static long timeOf(long stamp) {
        return stamp & ((1L << TIME_BITS) - 1);
    }

    public EventTags withoutResults() {
        return new EventTags(load, false, call, undecided, PolicyTime.START, revision, switched);
    }

    public EventTags asOf(PolicyTime time) {
        return !emitsResults || time.equals(policyTime)
                ? this
                : new EventTags(load, true, call, undecided, time, revision, switched);
    }

    public EventTags in(int last, List<Integer> outputs) {
        return last == revision && outputs.equals(switched)
                ? this
                : new EventTags(load, emitsResults, call, undecided, policyTime, last, outputs);
    }

    /** Whether the trigger of a scorer or a publication is the one for this event. */
    public boolean fires(Trigger output) {
        return (output.revision() == 0) != switched.contains(output.index());
    }

    /** These, leaving the decisions of some scorers to the score stage. */
    public EventTags leaving(Collection<ScorerPlan> scorers) {
        return new EventTags(
                load, emitsResults, call, scorers.stream().map(StoredIds::of).toList(), policyTime, revision, switched);
    }

    public boolean leaves(ScorerPlan scorer) {
        return !undecided.isEmpty() && undecided.contains(StoredIds.of(scorer));
    }

    public Headers toHeaders() {
        return equals(NONE)
                ? Headers.NONE
                : Headers.of(
                        new Headers.Header(HEADER, writeTo(Format.writer(16)).toBytes()));
    }

    public static EventTags of(Headers headers) {
        Headers.Header header = headers.last(HEADER);
        if (header == null) {
            return NONE;
        }
        try {
            return read(Format.reader(requireNonNull(header.value())));
        } catch (RuntimeException foreign) {
            throw RequestException.badInput("the header '" + HEADER + "' is not one that Freshet wrote");
        }
    }

    public ByteWriter writeTo(ByteWriter out) {
        boolean revised = revision > 0 || !switched.isEmpty();
        out.writeUnsigned(isRecordedCall() ? call : load)
                .writeByte((emitsResults ? EMITS_RESULTS : 0)
                        | (undecided.isEmpty() ? 0 : HAS_UNDECIDED)
                        | (revised ? IS_REVISED : 0)
                        | (policyTime.isStart() ? 0 : HAS_POLICY_TIME));
        if (!undecided.isEmpty()) {
            out.writeUnsigned(undecided.size());
            undecided.forEach(out::writeInt);
        }
        if (!policyTime.isStart()) {
            out.writeUnsigned(policyTime.lastChange()).writeUnsigned(policyTime.clock());
        }
        if (revised) {
            out.writeUnsigned(revision).writeUnsigned(switched.size());
            switched.forEach(out::writeUnsigned);
        }
        return out;
    }

    public static EventTags read(ByteReader in) {
        long writer = in.readUnsigned();
        int flags = in.readByte();
        return new EventTags(
                writer >= CALL ? 0 : writer,
                (flags & EMITS_RESULTS) != 0,
                writer >= CALL ? writer : 0,
                (flags & HAS_UNDECIDED) == 0 ? List.of() : in.readList(in::readInt),
                (flags & HAS_POLICY_TIME) == 0
                        ? PolicyTime.START
                        : new PolicyTime(in.readUnsigned(), in.readUnsigned()),
                (flags & IS_REVISED) == 0 ? 0 : in.readCount(),
                (flags & IS_REVISED) == 0 ? List.of() : in.readList(in::readCount));
    }
}
