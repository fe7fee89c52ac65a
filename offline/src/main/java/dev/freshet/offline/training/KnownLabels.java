package dev.freshet.offline.training;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.error.RequestException;
import dev.freshet.files.ProgressListener;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.labels.Label;
import dev.freshet.policy.labels.LabelReader;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.ValueType;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A scorer's labels as they were known at some time, with their corrections up to then. */
public final class KnownLabels extends Labels {
    private final long asOf;

    public KnownLabels(long asOf) {
        this(asOf, Runtime.getRuntime().maxMemory());
    }

    public KnownLabels(long asOf, long heap) {
        super(heap);
        this.asOf = asOf;
    }

    /** Takes them in the order in which they were written. */
    public void add(Label label) {
        if (label.knownAt() <= asOf && label.corrects(find(label.id()))) {
            byId.put(
                    label.id().getBytes(UTF_8),
                    new ByteWriter(24)
                            .writeString(label.truth().name())
                            .writeSigned(label.knownAt())
                            .toBytes());
        }
    }

    /** Takes those of a deployment. */
    public void read(Deployment deployment, ScorerPlan scorer, ProgressListener progress, Consumer<String> warnings) {
        long refused = forEach(deployment, scorer, progress, this::add);
        if (refused > 0) {
            warnings.accept(refused + " records of the topic of labels are no labels.");
        }
    }

    /** Writes those that have been {@linkplain #read read} and stand, in the order in which they were given, and forgets them. */
    public void list(Deployment deployment, ScorerPlan scorer, ProgressListener progress, TableOutput out) {
        ValueType type = scorer.idColumn().type();
        out.begin(Stream.concat(Stream.of(new OutputColumn("id", type, 1)), columns())
                .toList());
        List<@Nullable Object[]> rows = new ArrayList<>();
        var unusedButReported = forEach(deployment, scorer, progress, label -> {
            if (label.truth() != Label.Truth.UNKNOWN && label.equals(find(label.id()))) {
                byId.delete(label.id().getBytes(UTF_8));
                rows.add(new Object[] {
                    type == ValueType.INT64 ? (Object) Long.valueOf(label.id()) : label.id(),
                    label.truth().number(),
                    Instant.ofEpochMilli(label.knownAt())
                });
            }
            if (rows.size() == TableOutput.ROWS_AT_ONCE) {
                out.write(rows);
                rows.clear();
            }
        });
        out.write(rows);
    }

    /** Returns how many records of the topic are no labels. */
    private static long forEach(
            Deployment deployment, ScorerPlan scorer, ProgressListener progress, Consumer<Label> receiver) {
        LabelReader reader = new LabelReader(scorer);
        LongAdder refused = new LongAdder();
        try (TopicReader topic = new TopicReader(deployment, deployment.labels(scorer.name()));
                ProgressListener.Meter meter = progress.begin("Reading", 0, "labels")) {
            topic.forEach(record -> {
                meter.advance(1);
                Label label;
                try {
                    label = reader.read(Objects.requireNonNullElse(record.value(), new byte[0]), record.timestamp());
                } catch (RequestException foreign) {
                    refused.increment();
                    return;
                }
                receiver.accept(label);
            });
        }
        return refused.sum();
    }

    public Label.Truth truthOf(@Nullable Object id) {
        Label label = find(String.valueOf(id));
        return label == null ? Label.Truth.UNKNOWN : label.truth();
    }

    private @Nullable Label find(String id) {
        byte[] stored = byId.get(id.getBytes(UTF_8));
        ByteReader in = stored == null ? null : new ByteReader(stored);
        return in == null ? null : new Label(id, Label.Truth.valueOf(in.readString()), in.readSigned());
    }

    @Override
    Stream<OutputColumn> columns() {
        return Stream.of(
                new OutputColumn("label", ValueType.INT64, 1), new OutputColumn("label_known_at", ValueType.TIME, 1));
    }

    @Override
    @Nullable
    Object[] of(@Nullable Object id) {
        Label label = find(String.valueOf(id));
        if (label == null || label.truth() == Label.Truth.UNKNOWN) {
            unlabelled++;
            return new Object[2];
        }
        return new Object[] {label.truth().number(), Instant.ofEpochMilli(label.knownAt())};
    }
}
