package dev.freshet.benchmarks.serving;

import com.google.common.collect.Lists;
import dev.freshet.benchmarks.load.GrpcLoad;
import dev.freshet.benchmarks.load.HttpLoad;
import dev.freshet.v1.FreshetGrpc;
import dev.freshet.v1.ReadFeaturesRequest;
import dev.freshet.v1.ReadFeaturesResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Payments of many cards, at the same ages for each card. No age is within an hour of a window's edge, so the right
 * answers hold for that long.
 *
 * @param ages in hours, from the oldest
 */
record CardHistory(int cards, List<Integer> ages, Instant now) {
    int size() {
        return cards * ages.size();
    }

    byte[] event(int number) {
        int age = ages.get(number / cards);
        int card = number % cards;
        return new Cards.Payment(number, now.minus(Duration.ofHours(age)), card, amount(card, age)).toJson();
    }

    /** The values of {@link Cards#FEATURES}. */
    List<Double> featuresOf(int card) {
        List<DoubleSummaryStatistics> windows = Cards.HOURS.stream()
                .map(hours -> ages.stream()
                        .filter(age -> age < hours)
                        .mapToDouble(age -> amount(card, age))
                        .summaryStatistics())
                .toList();
        return Stream.concat(
                        windows.stream().map(window -> (double) window.getCount()),
                        windows.stream().map(DoubleSummaryStatistics::getSum))
                .toList();
    }

    /** Some cards in a seeded order. */
    List<Integer> sample(int count) {
        return new Random(1).ints(count, 0, cards).boxed().toList();
    }

    /** Reads of such cards, whose answers are checked unless the server is one that reads nothing. */
    GrpcLoad<ReadFeaturesResponse> reads(String address, int count, boolean checked) {
        List<Integer> asked = sample(count);
        return new GrpcLoad<>(
                address,
                FreshetGrpc.getReadFeaturesMethod(),
                asked.stream()
                        .map(card -> ReadFeaturesRequest.newBuilder()
                                .setService("cards")
                                .addEntities(Protobufs.integers(Map.of("card", (long) card)))
                                .build())
                        .toList(),
                (index, answer) -> Protobufs.numbers(answer.getRows(0).getValuesList())
                        .equals(featuresOf(checked ? asked.get(index) : 0)));
    }

    /** Reads of such cards over HTTP, so many rows to a call. */
    HttpLoad httpReads(int port, int count, int rows) {
        List<List<Integer>> asked = Lists.partition(sample(count), rows);
        return new HttpLoad(
                port,
                "/v1/features",
                asked.stream()
                        .map(cards -> cards.stream()
                                .map(card -> "{\"card\":" + card + "}")
                                .collect(Collectors.joining(",", "{\"service\":\"cards\",\"entities\":[", "]}")))
                        .toList(),
                (index, answer) -> Cards.FEATURES.stream()
                        .map(name -> answer.path("rows")
                                .path(rows - 1)
                                .path("values")
                                .path(name)
                                .asDouble(Double.NaN))
                        .toList()
                        .equals(featuresOf(asked.get(index).get(rows - 1))));
    }

    /** In quarters, so that sums are exact in any order. */
    private static double amount(int card, int age) {
        return (card % 1000 * 31 + age * 17) % 997 / 4.0;
    }
}
