package dev.freshet.benchmarks.serving;

import dev.freshet.api.Column;
import dev.freshet.api.Definitions;
import dev.freshet.api.Features;
import dev.freshet.api.Pipeline;
import dev.freshet.api.Windows;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Sixty features: a count and a sum over five windows, for each of six entities. */
public final class Wide implements Pipeline {
    static final List<String> ENTITIES = List.of("card", "merchant", "device", "address", "email", "bank");
    static final List<Duration> WINDOWS =
            List.of(Windows.hours(1), Windows.days(1), Windows.days(7), Windows.days(30), Windows.days(90));

    /** The same, with one more timeline: a card's payments for 120 days. */
    public static final class Wider implements Pipeline {
        @Override
        public void define(Definitions define) {
            Wide.define(define, true);
        }
    }

    record Payment(
            long id,
            Instant at,
            long card,
            long merchant,
            long device,
            long address,
            long email,
            long bank,
            double amount) {}

    @Override
    public void define(Definitions define) {
        define(define, false);
    }

    private static void define(Definitions define, boolean wider) {
        var payments = define.source("payments", Payment.class).at(Payment::at).id(Payment::id);
        List<Column<Payment, Long>> keys = List.of(
                Payment::card, Payment::merchant, Payment::device, Payment::address, Payment::email, Payment::bank);
        List<Features> features = new ArrayList<>();
        for (String entity : ENTITIES) {
            var keyed = payments.by(define.entity(entity, Long.class), keys.get(ENTITIES.indexOf(entity)));
            if (wider && entity.equals("card")) {
                keyed.count("card_count", Windows.last(Windows.days(120)));
            }
            for (Duration size : WINDOWS) {
                features.add(keyed.count(entity + "_count", Windows.last(size)));
                features.add(keyed.sum(entity + "_sum", Payment::amount, Windows.last(size)));
            }
        }
        define.scorer("wide", define.service("wide", payments, Features.of(features)));
    }
}
