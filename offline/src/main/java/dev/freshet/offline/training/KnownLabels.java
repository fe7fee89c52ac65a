package dev.freshet.offline.training;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.freshet.error.RequestException;
import dev.freshet.kafka.topic.Deployment;
import dev.freshet.kafka.topic.TopicReader;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.policy.labels.Label;
import dev.freshet.policy.labels.LabelReader;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.ValueType;
import java.time.Instant;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A scorer's labels as they were known at some time, with their corrections up to then. */
public final class KnownLabels extends Labels {
    private final long asOf;
    private long refused;

    public KnownLabels(long asOf) {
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
    public void read(Deployment deployment, ScorerPlan scorer) {
        LabelReader reader = new LabelReader(scorer);
        try (TopicReader topic = new TopicReader(deployment, deployment.labels(scorer.name()))) {
            topic.forEach(record -> {
                try {
                    add(reader.read(Objects.requireNonNullElse(record.value(), new byte[0]), record.timestamp()));
                } catch (RequestException foreign) {
                    refused++;
                }
            });
        }
    }

    /** How many records of the topic are no labels. */
    public long refused() {
        return refused;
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
