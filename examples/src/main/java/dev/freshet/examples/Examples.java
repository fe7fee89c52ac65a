package dev.freshet.examples;

import dev.freshet.api.Pipeline;
import dev.freshet.examples.feed.Feed;
import dev.freshet.examples.feed.Scrolling;
import dev.freshet.examples.fraud.Fraud;
import dev.freshet.examples.fraud.GiftCardAttack;
import dev.freshet.examples.handbook.Handbook;
import dev.freshet.examples.laundering.Laundering;
import dev.freshet.examples.laundering.Transfers;
import dev.freshet.examples.recommend.Recommend;
import dev.freshet.examples.recommend.Viewing;
import dev.freshet.examples.retail.Retail;
import dev.freshet.examples.scenario.Scenario;
import dev.freshet.examples.surge.Rides;
import dev.freshet.examples.surge.Surge;
import java.util.Map;
import java.util.function.Supplier;

/** The pipelines that {@code --pipeline} knows by name. */
public final class Examples {
    public static final Map<String, Supplier<Pipeline>> BY_NAME = Map.of(
            "fraud",
            Fraud::new,
            "handbook",
            Handbook::new,
            "surge",
            Surge::new,
            "recommend",
            Recommend::new,
            "feed",
            Feed::new,
            "retail",
            Retail::new,
            "laundering",
            Laundering::new);

    /** Made-up traffic for those that have a demo. */
    public static final Map<String, Supplier<Scenario>> DEMOS = Map.of(
            "fraud",
            () -> new GiftCardAttack(42),
            "surge",
            Rides::new,
            "recommend",
            Viewing::new,
            "feed",
            Scrolling::new,
            "laundering",
            Transfers::new);

    private Examples() {}
}
