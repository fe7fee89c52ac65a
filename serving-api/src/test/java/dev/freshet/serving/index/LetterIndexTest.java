package dev.freshet.serving.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.kafka.index.IndexStore;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LetterIndexTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void countsAndListsTheOpenOnesInWhateverOrderReplaysComeAndAsTheTopicLosesSome(long seed) {
        Random random = new Random(seed);
        List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
        Map<Integer, String> open = new TreeMap<>();
        for (int number = 0; number < 400; number++) {
            String reason = random.nextInt(4) == 0 ? "CONFLICT" : "INVALID";
            records.add(record(0, number, "\"reason\":\"" + reason + "\",\"detail\":\"#" + number + "#\""));
            if (random.nextBoolean()) {
                records.add(record(1, number, "\"reason\":\"REPLAYED\",\"replays\":\"0@" + number + "\""));
            } else if (number >= 100) {
                open.put(number, reason);
            }
        }
        Collections.shuffle(records, random);
        try (LetterIndex index = new LetterIndex(new IndexStore(folder))) {
            for (int from = 0; from < records.size(); from += 40) {
                index.take(records.subList(from, Math.min(records.size(), from + 40)), Map.of());
            }
            index.beginAt(Map.of(new TopicPartition("letters", 0), 100L));
        }
        try (LetterIndex index = new LetterIndex(new IndexStore(folder))) {
            for (String reason : List.of("", "INVALID", "CONFLICT", "TOO_OLD")) {
                List<Integer> expected = open.keySet().stream()
                        .filter(number -> open.get(number).startsWith(reason))
                        .sorted(Comparator.reverseOrder())
                        .toList();
                List<Integer> listed = new ArrayList<>();
                String before = null;
                do {
                    LetterIndex.Page page = index.page(reason, before);
                    page.letters()
                            .forEach(letter -> listed.add(
                                    Integer.valueOf(letter.rawValue().toString().split("#", -1)[1])));
                    before = page.next();
                } while (before != null);
                assertThat(listed).isEqualTo(expected);
                assertThat(index.counts().entrySet().stream()
                                .filter(count -> count.getKey().startsWith(reason))
                                .mapToLong(Map.Entry::getValue)
                                .sum())
                        .isEqualTo(expected.size());
            }
        }
    }

    private static ConsumerRecord<byte[], byte[]> record(int partition, long offset, String fields) {
        return new ConsumerRecord<>(
                "letters",
                partition,
                offset,
                offset / 3,
                TimestampType.CREATE_TIME,
                0,
                0,
                null,
                ("{\"source\":\"payments\"," + fields + "}").getBytes(UTF_8),
                new RecordHeaders(),
                Optional.empty());
    }
}
