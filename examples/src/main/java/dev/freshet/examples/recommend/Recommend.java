package dev.freshet.examples.recommend;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static dev.freshet.api.Windows.lifetime;

import dev.freshet.api.Definitions;
import dev.freshet.api.Dimension;
import dev.freshet.api.Pipeline;
import java.time.Instant;

/** Finds and ranks items for a viewer, whose taste is the mean of the embeddings of what they have watched lately. */
public final class Recommend implements Pipeline {
    @SuppressWarnings("ArrayRecordComponent") // The record only describes the JSON.
    record Item(Instant at, long itemId, @Dimension(4) float[] embedding) {}

    record Watch(String id, Instant at, long viewerId, long itemId) {}

    @Override
    public void define(Definitions define) {
        var viewer = define.entity("viewer_id", Long.class);
        var item = define.entity("item_id", Long.class);
        var items = define.source("items", Item.class).at(Item::at);
        var watches = define.source("watches", Watch.class).at(Watch::at).id(Watch::id);

        var embedding = items.by(item, Item::itemId).latest().replicated().get(Item::embedding);
        var perViewer = watches.by(viewer, Watch::viewerId);
        var taste = perViewer.of(embedding).decayedMeanEmbedding("taste", days(7), last(days(90)));
        define.service("viewer", taste, perViewer.of(Watch::itemId).lastDistinct("recent", 5, last(days(90))));

        var match = taste.cosine(embedding).orElse(0).named("match");
        var views = watches.by(item, Watch::itemId).count("views", last(days(1)));
        var watched = perViewer.and(item, Watch::itemId).seenBefore("watched", lifetime());
        define.ranker("recommend", match, views.plus(1).log().named("popularity"), watched)
                .candidatesFrom(define.index("items", embedding), taste, 100)
                .onnx("recommend.onnx");
    }
}
