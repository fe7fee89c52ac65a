package dev.freshet.examples.feed;

import static dev.freshet.api.Windows.days;
import static dev.freshet.api.Windows.last;
import static dev.freshet.api.Windows.minutes;
import static dev.freshet.api.Windows.seconds;
import static dev.freshet.api.Windows.session;

import dev.freshet.api.Column;
import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A social feed: posts with their authors' profiles, impressions labelled by clicks, and how long visits last. */
public final class Feed implements Pipeline {
    record Profile(Instant at, long userId, String name, long followers) {}

    record Post(long postId, Instant at, long userId) {}

    record Impression(String id, Instant at, long userId, long postId) {}

    record Click(Instant at, long userId, long postId) {}

    record Shown(Impression impression, @Nullable Click click) {}

    @Override
    public void define(Definitions define) {
        var user = define.entity("user_id", Long.class);
        var post = define.entity("post_id", Long.class);
        var profile = define.source("profiles", Profile.class)
                .at(Profile::at)
                .by(user, Profile::userId)
                .latest();
        var posts = define.source("posts", Post.class).at(Post::at).id(Post::postId);
        define.publish(
                "posts", define.service("posts", posts, profile.get(Profile::name), profile.get(Profile::followers)));

        var perUser = define.source("impressions", Impression.class)
                .at(Impression::at)
                .id(Impression::id)
                .by(user, Impression::userId);
        var clicks = define.source("clicks", Click.class).at(Click::at).by(user, Click::userId);
        var shown = define.join(
                        "shown", Shown.class, perUser.and(post, Impression::postId), clicks.and(post, Click::postId))
                .within(seconds(10))
                .left();

        // An impression without a click is a model's negative.
        var clicked = shown.field(Column.of(Shown::click).then(Click::at))
                .isMissing()
                .not()
                .asNumber()
                .named("clicked");
        var rate = shown.by(post, Column.of(Shown::impression).then(Impression::postId))
                .of(clicked)
                .mean("click_rate", last(days(1)).withoutScoredEvent());
        define.publish("labels", define.service("labels", shown, clicked, rate));

        var visits = perUser.sessions(minutes(30));
        define.service(
                "user", visits.count("visits", last(days(30))), visits.meanSeconds("visit_length", last(days(30))));
        define.publishFinals(
                "visits",
                perUser.count("posts_seen", session(minutes(30))),
                visits.longestSeconds("seconds", session(minutes(30))));
    }
}
