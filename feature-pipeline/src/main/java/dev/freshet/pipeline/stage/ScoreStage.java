package dev.freshet.pipeline.stage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.pipeline.decoding.Json;
import dev.freshet.pipeline.kafka.Deployment;
import dev.freshet.pipeline.model.Candidate;
import dev.freshet.pipeline.model.Outcome;
import dev.freshet.pipeline.plan.ScorerPlan;
import dev.freshet.pipeline.time.ProgressTable;
import dev.freshet.pipeline.time.Senders;
import dev.freshet.pipeline.time.Timekeeping;
import dev.freshet.store.state.KeySpace;
import dev.freshet.store.state.OrderedStore;
import dev.freshet.store.state.PagedMap;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * The last stage. It gathers the answers to an event's lookups, runs the model on batches, and publishes the scores.
 */
public final class ScoreStage extends Stage {
    private static final int BATCH = 256;
    private static final int LARGEST_RESULT = Deployment.LARGEST_RECORD / 8 * 7;

    private record Ready(Candidate candidate, long load) {}

    private final StageContext context;
    private final Outlet outlet;
    private final PagedMap gathered;
    private final Senders senders;
    private final List<List<Ready>> batches = new ArrayList<>();
    private ProgressTable flushed;
    private volatile ProgressTable scored;

    public ScoreStage(StageContext context, OrderedStore store, Outlet outlet) {
        super(store);
        this.context = context;
        this.outlet = outlet;
        gathered = new PagedMap(store, KeySpace.GATHERED.key().toBytes(), context.cacheBytes() / 2);
        context.plan().scorers().forEach(scorer -> batches.add(new ArrayList<>()));
        flushed = saved == null ? ProgressTable.EMPTY : ProgressTable.read(saved);
        scored = flushed;
        senders = new Senders(context.partitions(), new Timekeeping(flushed, List.of()));
    }

    /** The progress for which this partition's scores are all committed. */
    public ProgressTable scored() {
        return scored;
    }

    @Override
    void read(ByteReader in) {
        int sender = in.readCount();
        while (in.hasMore()) {
            int kind = in.readByte();
            switch (kind) {
                case Envelope.PART -> gather(Ticket.read(in), in.readSized());
                case Envelope.TIMEKEEPING -> senders.hear(sender, Timekeeping.read(in));
                default -> throw Envelope.unexpected(kind);
            }
        }
    }

    private void gather(Ticket ticket, byte[] part) {
        byte[] key = new ByteWriter(16 + ticket.tie().length)
                .writeOrderedLong(ticket.time())
                .writeUnsigned(ticket.scorer())
                .writeRaw(ticket.tie())
                .toBytes();
        byte[] held = ticket.parts() == 1 ? null : gathered.remove(key);
        int parts = 1;
        byte[] segments = part;
        if (held != null) {
            ByteReader in = new ByteReader(held);
            parts += in.readCount();
            segments = new ByteWriter(held.length + part.length)
                    .writeRaw(held, in.position(), held.length)
                    .writeRaw(part)
                    .toBytes();
        }
        if (parts < ticket.parts()) {
            gathered.putIfAbsent(
                    key,
                    new ByteWriter(10 + segments.length)
                            .writeUnsigned(parts)
                            .writeRaw(segments)
                            .toBytes());
            return;
        }
        ScorerPlan scorer = context.plan().scorers().get(ticket.scorer());
        Inputs inputs = new Inputs(scorer.selection(), segments);
        List<Ready> batch = batches.get(scorer.index());
        batch.add(new Ready(
                new Candidate(
                        inputs.id,
                        ticket.time(),
                        ticket.late(),
                        inputs.timedOut,
                        scorer.selection().evaluate(inputs.values),
                        inputs.warnings),
                inputs.load));
        if (batch.size() == BATCH) {
            score(scorer);
        }
    }

    private void score(ScorerPlan scorer) {
        List<Ready> batch = batches.get(scorer.index());
        List<Outcome> outcomes = context.models()
                .score(scorer, batch.stream().map(Ready::candidate).toList());
        for (int i = 0; i < outcomes.size(); i++) {
            publish(scorer, batch.get(i), outcomes.get(i));
        }
        batch.clear();
    }

    private void publish(ScorerPlan scorer, Ready ready, Outcome outcome) {
        byte[] json = outcome instanceof Outcome.Score score
                ? score.toJson(out -> {})
                : letter(scorer, ready, ((Outcome.Unscored) outcome).reason(), true);
        if (json.length > LARGEST_RESULT) {
            outlet.publishDeadLetter(letter(
                    scorer, ready, "its features take " + json.length + " bytes, more than a record can hold", false));
        } else if (outcome instanceof Outcome.Score) {
            outlet.publishScore(scorer, String.valueOf(ready.candidate().id()).getBytes(UTF_8), json);
        } else {
            outlet.publishDeadLetter(json);
        }
    }

    private byte[] letter(ScorerPlan scorer, Ready ready, String reason, boolean withFeatures) {
        String detail = "it counts, but has no score from '" + scorer.name() + "': " + reason;
        DeadLetter letter = new DeadLetter(scorer.source().name(), DeadLetter.Reason.UNSCORED, detail, ready.load());
        return letter.toJson(context.clock().getAsLong(), out -> {
            out.writeFieldName("id");
            Json.writeValue(out, ready.candidate().id());
            out.writeStringField(
                    "event_time", Instant.ofEpochMilli(ready.candidate().time()).toString());
            if (withFeatures) {
                Json.writeValues(
                        out,
                        "features",
                        scorer.selection().names(),
                        ready.candidate().features());
            }
        });
    }

    @Override
    void save(ByteWriter out) {
        context.plan().scorers().forEach(this::score);
        gathered.flush();
        flushed = senders.agreed().progress();
        flushed.writeTo(out);
    }

    @Override
    public void committed() {
        scored = flushed;
    }
}
