package dev.freshet.examples.surge;

import static dev.freshet.api.Windows.last;
import static dev.freshet.api.Windows.minutes;
import static dev.freshet.api.Windows.tumbling;

import dev.freshet.api.Definitions;
import dev.freshet.api.Pipeline;
import java.time.Instant;

/** Demand over supply for each zone: ride requests in five minutes, for each driver who is free. */
public final class Surge implements Pipeline {
    record Request(String id, Instant at, String zone) {}

    record Driver(Instant at, long driverId, String zone, boolean available) {}

    @Override
    public void define(Definitions define) {
        var zone = define.entity("zone", String.class);
        var driver = define.entity("driver_id", Long.class);
        var requests = define.source("requests", Request.class).at(Request::at).id(Request::id);
        var drivers = define.source("drivers", Driver.class).at(Driver::at).deletable();

        // A driver who has not reported for ten minutes no longer counts.
        var fleet = drivers.by(driver, Driver::driverId).latest().expiringAfter(minutes(10));
        var free = fleet.by(zone, Driver::zone)
                .where(drivers.field(Driver::available).asCondition())
                .count("free_drivers");

        var perZone = requests.by(zone, Request::zone);
        var recent = perZone.count("requests", last(minutes(5)));
        define.service("surge", recent, free, recent.dividedBy(free).named("surge"));

        var inWindow = perZone.count("window_requests", tumbling(minutes(5)));
        define.publishUpdates("running", inWindow, free);
        define.publishFinals("windows", inWindow, free, inWindow.dividedBy(free).named("window_surge"));
    }
}
