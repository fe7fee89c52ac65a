package dev.freshet.engine.time;

import static java.util.Objects.requireNonNull;

import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.ByteWriter;
import dev.freshet.store.value.Format;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Stands for some appended events, so that a read can wait until they are visible.
 *
 * @param nextOffsets by inbox partition, the offset after the last of them
 */
public record Token(Map<SourcePartition, Long> nextOffsets) {
    public static final Token NOTHING = new Token(Map.of());

    /** The token of one record. */
    public static Token of(SourcePartition partition, long offset) {
        return new Token(Map.of(partition, offset + 1));
    }

    public boolean isEmpty() {
        return nextOffsets.isEmpty();
    }

    /** The token for the events of both. */
    public Token and(Token other) {
        Map<SourcePartition, Long> both = new HashMap<>(nextOffsets);
        other.nextOffsets.forEach((partition, offset) -> both.merge(partition, offset, Math::max));
        return new Token(both);
    }

    /** Reads what {@link #encode} wrote. */
    public static Token decode(String text) {
        try {
            ByteReader in = Format.reader(Base64.getUrlDecoder().decode(text));
            Map<SourcePartition, Long> offsets = new HashMap<>();
            for (int topics = in.readCount(); topics > 0; topics--) {
                String topic = in.readString();
                for (int partitions = in.readCount(); partitions > 0; partitions--) {
                    offsets.put(new SourcePartition(topic, in.readCount()), in.readUnsigned());
                }
            }
            if (!in.hasMore()) {
                return new Token(offsets);
            }
        } catch (IllegalArgumentException | IllegalStateException | IndexOutOfBoundsException malformed) {
            // Refused below.
        }
        throw RequestException.badInput(Messages.quote(text) + " is not a token from appending events");
    }

    public String encode() {
        Map<String, List<SourcePartition>> byTopic =
                nextOffsets.keySet().stream().collect(Collectors.groupingBy(SourcePartition::topic));
        ByteWriter out = Format.writer(64).writeUnsigned(byTopic.size());
        byTopic.forEach((topic, partitions) -> {
            out.writeString(topic).writeUnsigned(partitions.size());
            partitions.forEach(partition ->
                    out.writeUnsigned(partition.partition()).writeUnsigned(requireNonNull(nextOffsets.get(partition))));
        });
        return Base64.getUrlEncoder().withoutPadding().encodeToString(out.toBytes());
    }
}
