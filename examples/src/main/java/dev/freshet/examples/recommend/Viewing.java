package dev.freshet.examples.recommend;

import dev.freshet.examples.scenario.Message;
import dev.freshet.examples.scenario.Scenario;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Forty items of four genres, and viewers who mostly keep to the genre that their number gives, as an item's does. */
public final class Viewing implements Scenario {
    private static final int GENRES = 4;
    private static final int ITEMS = 40;
    private static final int VIEWERS = 30;

    private final Random random = new Random(1);
    private long watches;

    @Override
    public List<Message> history(Instant end) {
        List<Message> catalogue = IntStream.range(0, ITEMS)
                .mapToObj(item -> Message.of(
                        "items",
                        end.minus(Duration.ofDays(3)),
                        "\"item_id\":%d,\"embedding\":%s",
                        item,
                        Arrays.toString(IntStream.range(0, GENRES)
                                .mapToDouble(genre ->
                                        (genre == item % GENRES ? 100 + random.nextInt(20) : random.nextInt(30))
                                                / 100.0)
                                .toArray())))
                .toList();
        return replay(catalogue, 200, Duration.ofMinutes(10), end);
    }

    @Override
    public List<Message> live(Instant now) {
        int viewer = random.nextInt(VIEWERS);
        int item = random.nextInt(5) == 0
                ? random.nextInt(ITEMS)
                : random.nextInt(ITEMS / GENRES) * GENRES + viewer % GENRES;
        return List.of(
                Message.of("watches", now, "\"id\":\"w%d\",\"viewer_id\":%d,\"item_id\":%d", ++watches, viewer, item));
    }

    @Override
    public Call sample() {
        return new Call("/v1/rank/recommend", "{\"context\":{\"viewer_id\":2},\"top\":2}");
    }
}
